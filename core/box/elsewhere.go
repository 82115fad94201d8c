//go:build !linux || !(amd64 || arm64)

package box

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
)

// A Box on this system confines nothing. It gives a program its own
// environment and folders, and stops it.
type Box struct {
	policy Policy
	root   string
	remove func()
}

// Open refuses all but an unconfined or trusted policy with no limits.
func Open(policy Policy) (*Box, error) {
	if policy.Isolate {
		return nil, notIsolated("it has no Linux namespaces")
	}
	system := runtime.GOOS + "/" + runtime.GOARCH
	if names := policy.limitNames(); len(names) > 0 {
		return nil, run.Problemf(run.Unavailable, "the limit on %s cannot be enforced on %s", strings.Join(names, " and "), system).
			Hintf("run the call on a Linux worker, or remove the limit")
	}
	if policy.Unconfined = policy.Unconfined || policy.Trusted; !policy.Unconfined {
		return nil, run.Problemf(run.Unavailable, "a program cannot be confined on %s", system).Hintf("run the call on a Linux worker; or, %s", lastWay)
	}
	root, remove, err := scratch.Make(os.TempDir())
	return &Box{policy, root, remove}, err
}

// StartAhead has nothing to start here.
func StartAhead() {}

// Temp is the private temporary folder.
func (b *Box) Temp() string { return filepath.Join(b.root, "tmp") }

// Home is the private home folder.
func (b *Box) Home() string { return filepath.Join(b.root, "home") }

// Enforced says that nothing is.
func (b *Box) Enforced() []string { return b.policy.enforced() }

// Isolated is never so here.
func (b *Box) Isolated() bool { return false }

// Usable is always so here.
func (b *Box) Usable() bool { return true }

// Replaced is empty, since nothing is granted.
func (b *Box) Replaced() []string { return nil }

// Close removes the private folders.
func (b *Box) Close() { b.remove() }

// Run starts a program and waits for it. A child that leaves its process group is not found.
func (b *Box) Run(ctx context.Context, c Command) (Exit, error) {
	if c.Window != nil || c.Reply != nil && runtime.GOOS == "windows" {
		return Exit{}, run.Problemf(run.Unavailable, "this kind of call cannot run on %s", runtime.GOOS).Hintf("run it on a Linux worker")
	}
	if err := errors.Join(os.RemoveAll(b.Temp()), os.RemoveAll(b.Home()), os.Mkdir(b.Temp(), 0o700), os.Mkdir(b.Home(), 0o700)); err != nil {
		return Exit{}, err
	}
	ctx, cutOff := context.WithCancel(ctx)
	defer cutOff()
	command := exec.Command(c.Path, c.Args...)
	command.Dir, command.Env, command.WaitDelay = c.Dir, environment(c.Env, b.Temp(), b.Home()), time.Second
	command.Stdin, command.Stdout, command.Stderr = c.Stdin, guarded{c.Stdout, cutOff}, guarded{c.Stderr, cutOff}
	ownGroup(command)
	replied, err := connectReply(command, c.Reply, cutOff)
	if err != nil {
		return Exit{}, err
	}
	defer replied()
	if err := command.Start(); err != nil {
		return Exit{}, whyNotStarted(&c, wire.StepExec, err)
	}
	over := make(chan struct{})
	untouched := context.AfterFunc(ctx, func() {
		stopGroup(command.Process, false)
		select {
		case <-over:
		case <-time.After(c.Grace):
			stopGroup(command.Process, true)
		}
	})
	_ = command.Wait() // Its state says how it ended.
	close(over)
	stopGroup(command.Process, true)
	state := command.ProcessState
	exit := Exit{Code: state.ExitCode(), Signal: signalOf(state), Stopped: !untouched(), CPU: state.UserTime() + state.SystemTime()}
	if info, err := os.Lstat(filepath.Join(b.Temp(), c.Keep)); err == nil && info.Mode().IsRegular() {
		exit.Kept, _ = os.Open(filepath.Join(b.Temp(), c.Keep))
	}
	return exit, nil
}

// connectReply returns what to call once the program is gone.
func connectReply(command *exec.Cmd, to io.Writer, cutOff func()) (replied func(), err error) {
	if to == nil {
		return func() {}, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command.ExtraFiles = []*os.File{writer}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(guarded{to, cutOff}, reader)
		_ = reader.Close()
	}()
	return func() {
		_ = errors.Join(writer.Close(), reader.SetReadDeadline(time.Now().Add(time.Second)))
		<-copied
	}, nil
}

// guarded ends the run when its writer fails.
type guarded struct {
	to     io.Writer
	cutOff func()
}

func (g guarded) Write(data []byte) (int, error) {
	if g.to == nil {
		return len(data), nil
	}
	n, err := g.to.Write(data)
	if err != nil {
		g.cutOff()
	}
	return n, err
}
