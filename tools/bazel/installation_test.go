// Package bazel tests the installation that Bazel builds.
package bazel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bazelbuild/rules_go/go/runfiles"
)

func TestAnInstallationHasOnlyTheChosenPacksAndRunsACall(t *testing.T) {
	built, err := runfiles.Rlocation(os.Getenv("INSTALLATION"))
	if err != nil {
		t.Fatal(err)
	}
	prefix, project, home := filepath.Join(t.TempDir(), "ael"), t.TempDir(), t.TempDir()
	if output, err := exec.Command("sh", "-c", `cp -RL "$1" "$2" && chmod -R u+w "$2"`, "sh", built, prefix).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	declaration := `calls: greet: {pack: "execution/process", program: "echo", args: ["hello"]}`
	if err := os.WriteFile(filepath.Join(project, "ael.cue"), []byte(declaration), 0o644); err != nil {
		t.Fatal(err)
	}
	ael := func(args ...string) (string, error) {
		command := exec.Command(filepath.Join(prefix, "bin", "ael"), args...)
		command.Dir, command.Env = project, append(os.Environ(), "AEL_HOME="+home)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := ael("pack", "add", "execution/process"); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if output, err := ael("call", "greet"); err != nil || !strings.HasPrefix(output, "hello\n") {
		t.Fatalf("%v: %s", err, output)
	}
	if output, err := ael("pack", "add", "execution/python"); err == nil {
		t.Fatalf("a pack that was not chosen was added: %s", output)
	}
}
