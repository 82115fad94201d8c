// Package runtimes tests the runtime packs, and their plans, on real runtimes.
package runtimes

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/sdk"
)

// scratch holds what several tests share.
var scratch string

func TestMain(m *testing.M) {
	if os.Getenv(sdk.Handshake.MagicCookieKey) != "" {
		sdk.ServeRuntime(faulty{})
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "runtimes"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func TestScripts(t *testing.T) {
	t.Parallel()
	rig.Scripts(t, "testdata")
}

func testBinary(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// installedProgram is the program of the one pack in a project's store.
func installedProgram(t *testing.T, p *rig.Project) string {
	var found string
	err := filepath.WalkDir(filepath.Join(p.Home, "data"), func(path string, _ os.DirEntry, _ error) error {
		if _, err := exec.LookPath(path); err == nil {
			found = path
		}
		return nil
	})
	if err != nil || found == "" {
		t.Fatal("no program was installed")
	}
	return found
}

var buildDotnet = sync.OnceValue(func() error {
	source := filepath.Join(scratch, "dotnet")
	if err := os.CopyFS(source, os.DirFS(filepath.Join("testdata", "dotnet"))); err != nil {
		return err
	}
	build := exec.Command("dotnet", "build", source, "-o", filepath.Join(scratch, "out"), "--disable-build-servers")
	build.Env = append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_NOLOGO=1", "DOTNET_CLI_HOME="+scratch, "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func dotnetProgram(t *testing.T) string {
	rig.Need(t, "dotnet")
	if err := buildDotnet(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(scratch, "out", "Args.dll")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
