// Package packs tests packs and registries through the built binaries.
package packs

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/packs/registryrig"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	rig.Scripts(t, "testdata")
}

const greet = `calls: greet: {pack: "acme/exec", program: "echo", args: ["hello"]}` + "\n"

const takesProgram = "program!: string"

// execPack is execution/process under another name.
func execPack(version string) packtest.Pack {
	return packtest.Pack{Name: "acme/exec", Version: version, Options: takesProgram, Program: registryrig.BundledProgram("process")}
}

// user is a new project, with a new store, that takes acme's packs from a location.
func user(t *testing.T, location, key string) *rig.Project {
	return rig.New(t, map[string]string{"ael.cue": registryrig.Declare(location, key) + greet})
}

func wantGreeting(t *testing.T, p *rig.Project) {
	t.Helper()
	if got := p.Must("call", "greet").Stdout; got != "hello\n" {
		t.Errorf("the call printed %q", got)
	}
}

func wantRefusal(t *testing.T, result rig.Result, outcome run.Outcome, want string) {
	t.Helper()
	if result.Code != outcome.ExitCode() || !strings.Contains(result.Stderr, want) {
		t.Errorf("want %s and %q, got exit code %d:\n%s%s", outcome, want, result.Code, result.Stdout, result.Stderr)
	}
}

// tool runs another program in a folder, and returns its standard output.
func tool(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), rig.Need(t, program), args...)
	command.Dir, command.Stderr = dir, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &stderr)
	}
	return string(output)
}

func stored(p *rig.Project, folder string) []string {
	return packtest.Must(filepath.Glob(filepath.Join(p.Home, "data", "packs", folder, "*")))
}

func wantNothingAdded(t *testing.T, p *rig.Project) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(p.Dir, "ael.lock")); err == nil || len(stored(p, "programs"))+len(stored(p, "records")) > 0 {
		t.Error("something was pinned or installed")
	}
}
