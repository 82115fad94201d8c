// Package rig runs the built binaries for black-box tests.
//
// It uses the installation in $AEL_PREFIX, or else the one that "make build"
// leaves in build/.
package rig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
)

// Checkout is the root of the source tree.
var Checkout = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "MODULE.bazel")); err == nil {
			break
		}
	}
	return dir
})

// Prefix is the installation under test.
func Prefix() string {
	if prefix := os.Getenv("AEL_PREFIX"); prefix != "" {
		return prefix
	}
	return filepath.Join(Checkout(), "build")
}

// Binary is the path of the ael under test.
func Binary() string { return filepath.Join(Prefix(), "bin", "ael") }

// A Project is a folder with its own $AEL_HOME, removed when the test ends.
type Project struct {
	Dir, Home string
	// Env is added to the environment of each command.
	Env []string
	// Life is how long a command may run, if not five minutes.
	Life time.Duration
	t    testing.TB
}

// New makes a project of these files and adds these packs to it.
func New(t testing.TB, files map[string]string, packs ...string) *Project {
	t.Helper()
	root := t.TempDir()
	p := &Project{Dir: filepath.Join(root, "project"), Home: filepath.Join(root, "home"), t: t}
	for name, text := range files {
		p.Write(name, text)
	}
	if len(packs) > 0 {
		p.Must(append([]string{"pack", "add"}, packs...)...)
	}
	return p
}

// Write makes or replaces a file. One that starts with "#!" is executable.
func (p *Project) Write(name, text string) {
	p.t.Helper()
	path, mode := filepath.Join(p.Dir, name), os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)); err != nil {
		p.t.Fatal(err)
	}
}

// Has reports whether a file or folder of that name is in the project.
func (p *Project) Has(name string) bool {
	_, err := os.Lstat(filepath.Join(p.Dir, name))
	return err == nil
}

// Command prepares ael to run in the project. It is killed when the test ends,
// or its Life does.
func (p *Project) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(p.Life, 5*time.Minute))
	p.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, Binary(), args...)
	command.Dir = p.Dir
	command.Env = append(append(os.Environ(), "AEL_HOME="+p.Home), p.Env...)
	command.WaitDelay = 5 * time.Second
	return command
}

// A Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs ael to its end.
func (p *Project) Run(args ...string) Result {
	p.t.Helper()
	return p.Pipe("", args...)
}

// Pipe runs ael to its end with this standard input.
func (p *Project) Pipe(stdin string, args ...string) Result {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	command := p.Command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		p.t.Fatal(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode()}
}

// Must runs ael, and fails the test unless it exits with 0.
func (p *Project) Must(args ...string) Result {
	p.t.Helper()
	result := p.Run(args...)
	if result.Code != 0 {
		p.t.Fatalf("ael %q exited with %d:\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result
}

// Call runs "ael call --json", and fails the test unless it ends in that
// outcome, with that outcome's exit code.
func (p *Project) Call(want run.Outcome, args ...string) *run.Envelope {
	p.t.Helper()
	result := p.Run(append([]string{"call", "--json"}, args...)...)
	var envelope run.Envelope
	err := json.Unmarshal([]byte(result.Stdout), &envelope)
	if err != nil || envelope.Outcome != want || result.Code != want.ExitCode() {
		p.t.Fatalf("ael call %.200q: want %s, got exit code %d:\n%.2000s%.2000s", args, want, result.Code, result.Stdout, result.Stderr)
	}
	return &envelope
}

// Eventually waits for something that gives no signal of its own, and fails
// the test if it has not come about in a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
