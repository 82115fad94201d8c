package sandbox

import (
	"context"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/schemas/run"
)

func isLocked(t *testing.T, path string) bool {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil
}

func TestHereNothingOutlivesARun(t *testing.T) {
	w := newWorld(t)
	lock := w.at("project/in/file")
	b := w.open(w.policy())
	// The daemon keeps standard output open, too.
	got := w.run(b, w.command("daemon", lock), nil)
	if !got.ok() || isLocked(t, lock) {
		t.Errorf("after a normal exit: %+v", got)
	}
	got = w.run(b, w.command("daemon", lock, "and wait"), func(cancel func()) {
		if !isLocked(t, lock) {
			t.Error("the daemon holds no lock")
		}
		cancel()
	})
	if !got.Stopped || isLocked(t, lock) {
		t.Errorf("after a cancellation: %+v", got)
	}
}

func TestHereStoppingAsksFirst(t *testing.T) {
	w := newWorld(t)
	b := w.open(w.policy())
	cancel := func(cancel func()) { cancel() }
	// With a grace period of a minute, only a program that was asked ends without SIGKILL.
	for script, want := range map[string]string{
		`echo ready; exec sleep 600`: "ready\nSIGTERM",
		`trap 'echo bye; exit' TERM; (until grep -q '(stopped)' /proc/$$/status; do :; done; echo ready) & kill -STOP $$`: "ready\nbye\n",
		`(trap 'echo child; exit' TERM; echo ready; while :; do :; done) & wait`:                                          "ready\nchild\nSIGTERM",
	} {
		if got := w.run(b, w.script(script), cancel); !got.Stopped || got.output+got.Signal != want {
			t.Errorf("%s: %+v", script, got)
		}
	}

	const startsAnother = `trap 'touch out/late; exit' TERM; echo ready; while :; do :; done`
	w.run(b, w.script(startsAnother), cancel)
	if _, err := os.Stat(w.at("project/out/late")); err == nil {
		t.Error("a program that was asked to stop started another")
	}
	if got := w.run(b, w.script(`touch out/late`), nil); !got.ok() {
		t.Errorf("%+v", got)
	}

	deaf, asked := w.script(`trap '' TERM; echo ready; while :; do :; done`), time.Time{}
	deaf.Grace = 300 * time.Millisecond
	got := w.run(b, deaf, func(cancel func()) { asked = time.Now(); cancel() })
	if got.Signal != "SIGKILL" || time.Since(asked) < deaf.Grace {
		t.Errorf("after %v: %+v", time.Since(asked), got)
	}
}

func TestHereStatusesSignalsAndStreams(t *testing.T) {
	w := newWorld(t)
	b := w.open(w.policy())
	for script, want := range map[string]ending{
		`exit 127`:                    {Exit: box.Exit{Code: 127}},
		`kill -9 $$`:                  {Exit: box.Exit{Signal: "SIGKILL"}},
		`echo a; echo b >/dev/stdout`: {output: "a\nb\n"},
		`exec 2>&1; echo a >&2; echo b >/dev/stderr`: {output: "a\nb\n"},
	} {
		if got := w.run(b, w.script(script), nil); got.Code != want.Code || got.Signal != want.Signal || got.Limit != "" || got.output != want.output {
			t.Errorf("%s: %+v", script, got)
		}
	}
	onTerminal := w.script(`test -t 0 && stty size >/dev/stdout && head -n 1 | wc -c`)
	onTerminal.Window, onTerminal.Stdin = &run.Window{Rows: 5, Columns: 7}, strings.NewReader(strings.Repeat("x", 5000)+"\n")
	if got := w.run(b, onTerminal, nil); !strings.Contains(got.output, "5 7\r\n") || !strings.Contains(got.output, "5001\r\n") {
		t.Errorf("on a terminal: %q", strings.ReplaceAll(got.output, "x", ""))
	}
}

func TestHereAProgramCannotKillItsBox(t *testing.T) {
	if !here.confines {
		return
	}
	w := newWorld(t)
	b := w.open(w.policy())
	if got := w.run(b, w.script(`kill -TERM $PPID || kill -KILL $PPID`), nil); got.Code != 1 || !b.Usable() {
		t.Errorf("%+v", got)
	}
}

func TestHereASlowReaderGetsEveryByte(t *testing.T) {
	w := newWorld(t)
	b := w.open(w.policy())
	for range 100 {
		command, received := w.script("head -c 4000000 /dev/zero"), 0
		command.Stdout = writerFunc(func(data []byte) {
			received += len(data)
			time.Sleep(200 * time.Microsecond)
		})
		if _, err := b.Run(context.Background(), command); err != nil || received != 4000000 {
			t.Fatalf("%d bytes: %v", received, err)
		}
	}
}

func TestHereABoxOutlivesTheThreadThatOpenedIt(t *testing.T) {
	w := newWorld(t)
	var b *box.Box
	var opening sync.WaitGroup
	opening.Go(func() {
		runtime.LockOSThread()
		b = w.open(w.policy())
	})
	opening.Wait()
	if got := w.run(b, w.script("sleep 0.2"), nil); !got.ok() {
		t.Errorf("%+v", got)
	}
}

func TestHereAFailedStartGivesItsRealCause(t *testing.T) {
	w := newWorld(t)
	check(t, os.WriteFile(w.at("project/out/crlf"), []byte("#!/bin/sh\r\necho\r\n"), 0o755))
	check(t, os.WriteFile(w.at("project/out/bare"), []byte("echo\n"), 0o755))
	b := w.open(w.policy())
	for want, command := range map[string]box.Command{
		"CRLF":           {Path: w.at("project/out/crlf")},
		"no #! line":     {Path: w.at("project/out/bare")},
		"too long":       {Path: "/bin/true", Args: []string{strings.Repeat("x", 131072)}},
		"working folder": {Path: "/bin/true", Dir: w.at("project/gone")},
	} {
		_, err := b.Run(context.Background(), command)
		if err == nil || run.AsProblem(err, "").Outcome != run.NotStarted || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
