package soak

import (
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/e2e/workers/workerrig"
)

var (
	length = flag.Duration("for", 3*time.Second, "how long the load lasts, at least")
	rate   = flag.Int("rate", 20, "the most requests in a second")
	seed   = flag.Uint64("seed", 1, "decides the requests and the faults")
	only   = flag.String("only", "", "leaves out the faults whose names lack this text")
)

const (
	groupsVariable = "AEL_TEST_GROUPS"
	// Later rounds spare the processes that last, so that what they leak adds up.
	rounds = 3
)

func TestSoak(t *testing.T) {
	if os.Getenv(groupsVariable) == "" {
		startApart(t)
		return
	}
	s := newSite(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	var weights []map[int]weight
	for round := range rounds {
		stop := s.startLoad(round)
		s.misbehave(random, round, *length/rounds)
		stop()
		s.tryEveryRoute()
		weights = append(weights, s.weigh())
		t.Logf("after round %d, at %s: %v", round+1, time.Now().Format(time.TimeOnly), slices.Collect(maps.Values(weights[round])))
	}
	s.complain(growth(weights)...)
	s.stop()
	s.judgeAll()
	s.wantNothingLeft()
}

// startApart runs this test again in namespaces and control groups of its own.
func startApart(t *testing.T) {
	groups := rig.OwnGroups(t)
	rig.Need(t, "python3")
	rig.Need(t, "ip")
	_, err := workerrig.NATSServer() // Building it may need the network.
	check(t, err)
	// The shell stays as process 1, to reap orphans.
	const script = `set -e
		for group in $` + groupsVariable + `; do echo $$ >"$group/cgroup.procs"; done
		mount -t proc proc /proc
		ip link set lo up
		"$@"`
	limit := *length + 10*time.Minute
	command := exec.Command("sh", "-c", script, "sh", os.Args[0], "-test.run=^TestSoak$", "-test.v", "-test.timeout="+limit.String())
	for _, name := range []string{"for", "rate", "seed", "only"} {
		command.Args = append(command.Args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	// The programs and the project must not lie under the folder that each box replaces.
	temp, err := os.MkdirTemp("/var/tmp", "soak-")
	check(t, err)
	defer os.RemoveAll(temp)
	command.Env = append(os.Environ(), groupsVariable+"="+strings.Join(groups, " "), "TMPDIR="+temp)
	command.Stdout, command.Stderr = t.Output(), t.Output()
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS}
	check(t, command.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
