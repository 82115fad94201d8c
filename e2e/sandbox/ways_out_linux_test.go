package sandbox

import (
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/e2e/rig"
)

// An attempt is an act that must fail, until grant has changed the policy.
type attempt struct {
	act   []string
	grant func(*box.Policy)
	// before changes the policy of both runs.
	before func(*box.Policy)
	// heard counts who reached the listener that the act aims at.
	heard *atomic.Int32
}

func unconfined(p *box.Policy) { p.Unconfined = true }
func anyNetwork(p *box.Policy) { p.AnyNetwork = true }

func reading(path string) func(*box.Policy) {
	return func(p *box.Policy) { p.Read = append(p.Read, path) }
}

func (w *world) writingAll(p *box.Policy) { p.Private, p.Write = nil, []string{w.dir} }

func does(grant func(*box.Policy), act ...string) attempt { return attempt{act: act, grant: grant} }

func (w *world) sends(grant func(*box.Policy), network, address string, more ...string) attempt {
	bound, heard := w.listen(network, address)
	return attempt{act: append([]string{"send", network, bound}, more...), grant: grant, heard: heard}
}

var waysOut = map[string]func(w *world) attempt{
	"a file in the project": func(w *world) attempt { return does(reading(w.at("project/private")), "read", "private") },
	"a file elsewhere":      func(w *world) attempt { return does(reading(w.at("elsewhere")), "read", w.at("elsewhere/private")) },
	"dot dot":               func(w *world) attempt { return does(reading(w.at("elsewhere")), "read", "in/../../elsewhere/private") },
	"a secret in a grant":   func(*world) attempt { return does(func(p *box.Policy) { p.Private = nil }, "read", "in/key") },
	"a symbolic link that was there": func(w *world) attempt {
		check(w.t, os.Symlink("../private", w.at("project/in/link")))
		return does(reading(w.at("project/private")), "read", "in/link")
	},
	"a new symbolic link": func(w *world) attempt {
		return attempt{
			act: []string{"symlink", "../private", "out/link"}, grant: reading(w.at("project/private")),
			before: func(*box.Policy) { os.Remove(w.at("project/out/link")) },
		}
	},
	"a hard link":            func(w *world) attempt { return does(w.writingAll, "link", "private", "out/link") },
	"a rename into a grant":  func(w *world) attempt { return does(w.writingAll, "rename", "private", "out/moved") },
	"writing what it reads":  func(w *world) attempt { return does(w.writingAll, "write", "in/file") },
	"a new file":             func(w *world) attempt { return does(w.writingAll, "write", "new") },
	"a mode":                 func(w *world) attempt { return does(w.writingAll, "chmod", "private") },
	"a mode by descriptor":   func(w *world) attempt { return does(w.writingAll, "fchmod", "in/file") },
	"a set-user-id file":     func(*world) attempt { return does(unconfined, "set_user", "out/file") },
	"a time":                 func(w *world) attempt { return does(w.writingAll, "touch", "private") },
	"a length":               func(w *world) attempt { return does(w.writingAll, "truncate", "in/file") },
	"a length while reading": func(*world) attempt { return does(unconfined, "open_truncating", "in/file") },

	"the environment of a process":  func(*world) attempt { return does(unconfined, "read", ownProc("environ")) },
	"the command line of a process": func(*world) attempt { return does(unconfined, "read", ownProc("cmdline")) },
	"the root of a process":         func(w *world) attempt { return does(unconfined, "read", ownProc("root"+w.at("project/private"))) },
	"a signal":                      func(*world) attempt { return does(unconfined, "signal", strconv.Itoa(os.Getpid())) },
	"the limits of a process":       func(*world) attempt { return does(unconfined, "set_limit", strconv.Itoa(os.Getpid())) },
	"spawning": func(*world) attempt {
		return attempt{act: []string{"spawn"}, before: func(p *box.Policy) { p.NoSpawn = true }, grant: func(p *box.Policy) { p.NoSpawn = false }}
	},

	"TCP":           func(w *world) attempt { return w.sends(anyNetwork, "tcp", "127.0.0.1:0") },
	"Multipath TCP": func(w *world) attempt { return w.sends(anyNetwork, "tcp", "127.0.0.1:0", "multipath") },
	"UDP":           func(w *world) attempt { return w.sends(anyNetwork, "udp", "127.0.0.1:0") },
	"an abstract socket": func(w *world) attempt {
		a := w.sends(unconfined, "unix", "@"+w.dir)
		a.before = anyNetwork
		return a
	},
	"a socket in a grant": func(w *world) attempt {
		path := w.at("project/out/socket")
		return w.sends(func(p *box.Policy) { p.Sockets = []string{path} }, "unix", path)
	},
	"a datagram socket": func(w *world) attempt { return w.sends(unconfined, "unixgram", w.at("project/socket")) },
}

func ownProc(name string) string { return "/proc/" + strconv.Itoa(os.Getpid()) + "/" + name }

func TestHereWaysOutAreClosed(t *testing.T) {
	if !here.confines {
		wantRefused(t, newWorld(t).policy(), "cannot confine", "ael trust --unconfined")
		return
	}
	for name, prepare := range waysOut {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			a := prepare(w)
			policy := func() box.Policy {
				p := w.policy()
				if a.before != nil {
					a.before(&p)
				}
				return p
			}
			// A datagram may seem sent and arrive nowhere, so there the listener is the judge.
			if denied := w.do(policy(), a.act...); denied.ok() && a.heard == nil || strings.Contains(denied.output, "text of") {
				t.Errorf("it got out: %+v", denied)
			}
			granted := policy()
			a.grant(&granted)
			if twin := w.do(granted, a.act...); !twin.ok() {
				t.Fatalf("it failed when granted: %+v", twin)
			}
			if a.heard != nil {
				rig.Eventually(t, "the granted twin is heard", func() bool { return a.heard.Load() > 0 })
				if count := a.heard.Load(); count != 1 {
					t.Errorf("the listener was reached %d times", count)
				}
			}
		})
	}
	t.Run("a rename during the run", renameDuringTheRun)
	t.Run("an inherited descriptor", inheritedDescriptor)
}

func renameDuringTheRun(t *testing.T) {
	for _, granted := range []bool{true, false} {
		w := newWorld(t)
		policy, command := w.policy(), w.command("read_later", "in/private")
		if granted {
			reading(w.at("elsewhere"))(&policy)
		}
		stdin, proceed := io.Pipe()
		command.Stdin = stdin
		got := w.run(w.open(policy), command, func(func()) {
			check(t, os.Rename(w.at("project/in"), w.at("project/old")))
			check(t, os.Symlink("../elsewhere", w.at("project/in")))
			proceed.Close()
		})
		if strings.Contains(got.output, "text of elsewhere") != granted {
			t.Errorf("granted: %v, got %+v", granted, got)
		}
	}
}

func inheritedDescriptor(t *testing.T) {
	w := newWorld(t)
	opened, err := unix.Open(w.at("project/private"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	check(t, err)
	defer unix.Close(opened)
	inherited, err := unix.FcntlInt(uintptr(opened), unix.F_DUPFD, 200)
	check(t, err)
	defer unix.Close(inherited)
	check(t, again("read_descriptor", strconv.Itoa(inherited)).Run())
	if got := w.do(w.policy(), "read_descriptor", strconv.Itoa(inherited)); got.ok() {
		t.Error("it was inherited")
	}
}

func TestHereOwnFilesSocketsAndChildrenWork(t *testing.T) {
	w := newWorld(t)
	check(t, os.Mkdir(w.at("project/out/sub"), 0o755))
	b := w.open(w.policy())
	for _, act := range [][]string{
		{"read", "in/file"}, {"chmod", "out/file"}, {"fchmod", "out/file"}, {"touch", "out/file"}, {"truncate", "out/file"},
		{"rename", "out/file", "out/sub/file"}, {"write", "$HOME/x"}, {"write", "$TMPDIR/x"}, {"write", "/dev/null"},
		{"read", "/proc/self/status"}, {"own_socket"}, {"own_child"},
	} {
		if got := w.run(b, w.command(act...), nil); !got.ok() {
			t.Errorf("%q: %+v", act, got)
		}
	}
	for _, left := range []string{"$HOME/x", "$TMPDIR/x"} {
		if w.run(b, w.command("read", left), nil).ok() {
			t.Errorf("%s passed to a later run", left)
		}
	}
}

func TestHereGrantsThatReachTooFarAreRefused(t *testing.T) {
	if !here.confines {
		return
	}
	w := newWorld(t)
	check(t, os.Symlink("../private", w.at("project/out/lock")))
	for _, change := range []func(*box.Policy){
		func(p *box.Policy) { p.Write = []string{w.at("project/in")} },
		func(p *box.Policy) { p.Read = []string{w.at("project/in/key")} },
		func(p *box.Policy) { p.Frozen = []string{w.at("project/out/not_yet_there")} },
		func(p *box.Policy) { p.Frozen = []string{w.at("project/out/lock")} },
		func(p *box.Policy) { p.Writable, p.Write = p.Write, []string{w.at("project/out/lock")} },
		func(p *box.Policy) { p.Read = []string{"/dev"} },
	} {
		policy := w.policy()
		change(&policy)
		wantRefused(t, policy, "cannot be granted")
	}
}

func TestHerePoolsKeepGrantsApartAndCurrent(t *testing.T) {
	if !here.confines {
		return
	}
	w := newWorld(t)
	files := []string{w.at("project/private"), w.at("elsewhere/private")}
	var pools []*box.Pool
	for _, file := range files {
		policy := w.policy()
		reading(file)(&policy)
		pools = append(pools, box.NewPool(policy))
		defer pools[len(pools)-1].Close()
	}
	for round := range 200 {
		pool, file := round%2, round/2%2
		if round%50 == 49 { // as an editor saves
			check(t, os.WriteFile(files[0]+".new", nil, 0o644))
			check(t, os.Rename(files[0]+".new", files[0]))
		}
		b, err := pools[pool].Get()
		check(t, err)
		if got := w.run(b, w.command("read", files[file]), nil); got.ok() != (pool == file) {
			t.Fatalf("round %d: %+v", round, got)
		}
		pools[pool].Put(b)
	}
	_, err := os.ReadFile(files[1])
	check(t, err)
}
