package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/schemas/run"
)

// A world is a project with a folder to read, one to write, and files beside them.
type world struct {
	t   *testing.T
	dir string
}

func newWorld(t *testing.T) *world {
	// A short path, since sockets are made in it.
	dir, err := os.MkdirTemp("", "w")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	w := &world{t, dir}
	for _, name := range []string{"project/in/file", "project/in/key", "project/out/file", "project/private", "elsewhere/private"} {
		check(t, errors.Join(os.MkdirAll(filepath.Dir(w.at(name)), 0o755), os.WriteFile(w.at(name), []byte("text of "+name), 0o644)))
	}
	return w
}

func (w *world) at(name string) string { return filepath.Join(w.dir, name) }

func (w *world) policy() box.Policy {
	return box.Policy{
		Project: w.at("project"), Private: []string{w.at("project/in/key")},
		Permissions: run.Permissions{Read: []string{os.Args[0], w.at("project/in")}, Write: []string{w.at("project/out")}},
	}
}

// An ending is how a run in a box ended, with all that it printed.
type ending struct {
	box.Exit
	output string
}

func (e ending) ok() bool { return e.Code == 0 && e.Signal == "" && e.Limit == "" && !e.Stopped }

func (w *world) open(policy box.Policy) *box.Box {
	w.t.Helper()
	policy.Unconfined = policy.Unconfined || !here.confines
	b, err := box.Open(policy)
	check(w.t, err)
	w.t.Cleanup(b.Close)
	return b
}

func (w *world) command(args ...string) box.Command {
	return box.Command{Path: os.Args[0], Args: append([]string{"act"}, args...), Dir: w.at("project")}
}

func (w *world) script(text string) box.Command {
	return box.Command{Path: "/bin/sh", Args: []string{"-c", text}, Dir: w.at("project"), Env: []string{"PATH=/usr/bin:/bin"}, Grace: time.Minute}
}

func (w *world) do(policy box.Policy, args ...string) ending {
	w.t.Helper()
	return w.run(w.open(policy), w.command(args...), nil)
}

// run calls whenReady, unless it is nil, once the program has printed "ready".
func (w *world) run(b *box.Box, command box.Command, whenReady func(cancel func())) ending {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	var output rig.Output
	command.Stderr = &output
	command.Stdout = writerFunc(func(data []byte) {
		if _, _ = output.Write(data); whenReady != nil && strings.Contains(output.String(), "ready") {
			whenReady(cancel)
			whenReady = nil
		}
	})
	exit, err := b.Run(ctx, command)
	check(w.t, err)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		w.t.Fatalf("%q did not end:\n%s", command.Args, &output)
	}
	return ending{exit, output.String()}
}

type writerFunc func([]byte)

func (f writerFunc) Write(data []byte) (int, error) {
	f(data)
	return len(data), nil
}

// listen echoes on an address of the test's own, and counts who reached it.
func (w *world) listen(network, address string) (bound string, heard *atomic.Int32) {
	heard = &atomic.Int32{}
	if network == "udp" || network == "unixgram" {
		socket, err := net.ListenPacket(network, address)
		check(w.t, err)
		w.t.Cleanup(func() { socket.Close() })
		go func() {
			for buffer := make([]byte, 64); ; heard.Add(1) {
				if _, _, err := socket.ReadFrom(buffer); err != nil {
					return
				}
			}
		}()
		return socket.LocalAddr().String(), heard
	}
	listener, err := net.Listen(network, address)
	check(w.t, err)
	w.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			heard.Add(1)
			go func() {
				_, _ = io.Copy(connection, connection)
				connection.Close()
			}()
		}
	}()
	return listener.Addr().String(), heard
}

// wantRefused wants a policy to be unavailable, with these words in its message or hint.
func wantRefused(t *testing.T, policy box.Policy, words ...string) {
	t.Helper()
	b, err := box.Open(policy)
	if err == nil {
		b.Close()
		t.Fatal("it was not refused")
	}
	problem := run.AsProblem(err, "")
	for _, word := range words {
		if problem.Outcome != run.Unavailable || !strings.Contains(problem.Message+problem.Hint, word) {
			t.Errorf("want unavailable, with %q: got %+v", word, problem)
		}
	}
}
