package rig

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

const howToGetPrograms = "install it, or run make test as root with micromamba on PATH"

// Need returns the path of a program that the test cannot do without.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacking(t, program, howToGetPrograms)
	}
	return path
}

// Lacking ends a test that this machine cannot run. In CI that is a failure.
// Elsewhere it is a skip, which "make test" lists at its end.
func Lacking(t testing.TB, what, howToGet string) {
	t.Helper()
	if err := leaveOut(what, howToGet); err != nil {
		t.Fatal(err)
	}
	t.Skipf("needs %s: %s", what, howToGet)
}

func leaveOut(what, howToGet string) error {
	if os.Getenv("CI") != "" {
		return fmt.Errorf("this test needs %s: %s", what, howToGet)
	}
	list := os.Getenv("AEL_LEFT_OUT")
	if list == "" {
		return nil
	}
	file, err := os.OpenFile(list, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprintf(file, "tests that need %s: %s\n", what, howToGet)
	return err
}
