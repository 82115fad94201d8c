package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/schemas/run"
)

func TestHereLimitsAreRealOrRefused(t *testing.T) {
	for _, each := range []struct {
		name         string
		limits       run.Limits
		within, past []string
	}{
		// Its parent goes on to exit with 0.
		{"memory", run.Limits{Memory: 64 << 20}, []string{"several", "1", "allocate", "16"}, []string{"several", "1", "allocate", "200"}},
		// Each child alone stays below it.
		{"cpu", run.Limits{CPU: run.Duration(3 * time.Second)}, []string{"spin", "100"}, []string{"several", "4", "spin", "2000"}},
		{"processes", run.Limits{Processes: 60}, []string{"storm", "1"}, []string{"storm", "6"}},
		{"temp", run.Limits{Temp: 10 << 20}, []string{"fill", "10"}, []string{"fill", "11", "and clean up"}},
	} {
		t.Run(each.name, func(t *testing.T) {
			w := newWorld(t)
			policy := w.policy()
			policy.Limits, policy.Unconfined = each.limits, !here.confines
			if each.name == "temp" && !here.namespaces {
				wantRefused(t, policy, "temp", "user namespaces")
				return
			}
			if each.name != "temp" && !here.groups && !mayHaveGroups(policy) {
				wantRefused(t, policy, each.name, "Delegate=yes")
				return
			}
			b := w.open(policy)
			if !slices.Contains(b.Enforced(), each.name) {
				t.Errorf("enforced: %q", b.Enforced())
			}
			// One box serves all, so a limit that was reached must not be held against the next run.
			for _, act := range [][]string{each.within, each.past, each.within} {
				command := w.command(act...)
				command.Env = []string{"GOMAXPROCS=2"}
				got := w.run(b, command, nil)
				if past := slices.Equal(act, each.past); past && got.Limit != each.name || !past && (!got.ok() || got.CPU == 0 || got.PeakMemory == 0) {
					t.Errorf("%q: %.500v", act, got)
				}
			}
		})
	}
}

// mayHaveGroups is for a desktop, where the user who runs the tests has a delegated group.
func mayHaveGroups(policy box.Policy) bool {
	if os.Geteuid() == nobody {
		return false
	}
	b, err := box.Open(policy)
	if err == nil {
		b.Close()
	}
	return err == nil
}

func TestHereLimitsHoldHoweverAProgramIsStarted(t *testing.T) {
	if !here.groups {
		return
	}
	for name, change := range map[string]func(*box.Policy){"unconfined": unconfined, "without spawning": func(p *box.Policy) { p.NoSpawn = true }} {
		w := newWorld(t)
		policy := w.policy()
		policy.Limits = run.Limits{Memory: 64 << 20, Processes: 100}
		change(&policy)
		b := w.open(policy)
		if got := w.run(b, w.command("allocate", "16"), nil); !got.ok() {
			t.Errorf("%s: %+v", name, got)
		}
		for _, act := range [][]string{{"allocate", "200"}, {"fill", "200"}} {
			// Only a confined program's temporary files are in memory.
			if got := w.run(b, w.command(act...), nil); got.Limit != "memory" && (act[0] != "fill" || !policy.Unconfined) {
				t.Errorf("%s, %q: %+v", name, act, got)
			}
		}
	}
}

func TestHereDestinationsAreGrantedOneByOne(t *testing.T) {
	w := newWorld(t)
	granted, _ := w.listen("tcp", "127.0.0.1:0")
	other, heard := w.listen("tcp", "127.0.0.1:0")
	port := granted[strings.IndexByte(granted, ':'):]
	neighbour, heardBeside := w.listen("tcp", "127.0.0.2"+port)
	policy := w.policy()
	policy.Network = []string{granted}
	if !here.namespaces {
		wantRefused(t, policy, "ael trust --unconfined")
		return
	}
	b := w.open(policy)
	for range 2 {
		if got := w.run(b, w.command("send", "tcp", granted), nil); !got.ok() {
			t.Errorf("%+v", got)
		}
	}
	if got := w.run(b, w.command("send", "tcp", neighbour), nil); got.ok() || !slices.Equal(got.Refused, []string{neighbour}) {
		t.Errorf("%+v", got)
	}
	if w.run(b, w.command("send", "tcp", other), nil).ok() || heard.Load()+heardBeside.Load() != 0 {
		t.Error("a destination that was not granted was reached")
	}
}
