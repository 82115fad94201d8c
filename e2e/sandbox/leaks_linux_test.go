package sandbox

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/e2e/rig"
)

func TestHereMixedRunsLeaveNothing(t *testing.T) {
	runs, limits := 200, ""
	if here.groups {
		runs, limits = 2000, `limits: {memory: "256MiB", processes: 200, cpu: "1m", temp: "8MiB"}`
	}
	p := acting(t, `plain: _act, limited: _act & {`+limits+`}, open: _act & {permissions: "unconfined", `+limits+`}`)
	p.Must("trust", "--unconfined")
	temp := t.TempDir()
	p.Env = []string{"TMPDIR=" + temp}
	calls := []string{"plain", "limited", "open"}
	for _, name := range calls {
		p.Must("call", name, "do=nothing")
	}
	// What a killed ael leaves comes to this process, and is told apart from other tests' that way.
	check(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	defer func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) }()

	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(7, uint64(worker)))
			for range runs / 4 {
				mixedRun(t, p, calls[random.IntN(len(calls))], random)
			}
		})
	}
	workers.Wait()

	rig.Eventually(t, "every process is gone", func() bool {
		for {
			if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 {
				return err != nil
			}
		}
	})
	left, _ := filepath.Glob(temp + "/*")
	for group := range strings.SplitSeq(os.Getenv("AEL_TEST_GROUPS"), ",") {
		if groups, _ := filepath.Glob(group + "/ael-*"); group != "" {
			left = append(left, groups...)
		}
	}
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); len(left) > 0 || strings.Contains(string(mounts), "/ael-") {
		t.Errorf("left: %q\n%s", left, mounts)
	}
}

func TestHereTheGroupsOfAKilledBoxAreSwept(t *testing.T) {
	if !here.groups {
		return
	}
	p := acting(t, `limited: _act & {limits: {memory: "256MiB", processes: 200}}`)
	groups := func() []string {
		found, _ := filepath.Glob(strings.Split(os.Getenv("AEL_TEST_GROUPS"), ",")[0] + "/ael-scratch-*")
		return found
	}
	command := p.Command("call", "limited", "do=sleep")
	check(t, command.Start())
	rig.Eventually(t, "it has a group", func() bool { return len(groups()) > 0 })
	check(t, command.Process.Signal(syscall.SIGSTOP))
	for _, pid := range slices.Backward(rig.Family(command.Process.Pid)) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = command.Wait()
	rig.Eventually(t, "a later call has removed it", func() bool {
		p.Must("call", "limited", "do=nothing")
		return len(groups()) == 0
	})
}

func mixedRun(t *testing.T, p *rig.Project, call string, random *rand.Rand) {
	acts := [][]string{{"do=nothing"}, {"do=fill", "do=2"}, {"do=own_child"}, {"do=daemon", "do=" + os.Args[0], "do=wait"}, {"do=several", "do=2", "do=sleep"}}
	choice := random.IntN(len(acts))
	command := p.Command(append([]string{"call", call}, acts[choice]...)...)
	if err := command.Start(); err != nil {
		t.Error(err)
		return
	}
	if endless := choice >= 3; endless {
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		_ = command.Process.Signal([]syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[random.IntN(2)])
		_ = command.Wait()
	} else if err := command.Wait(); err != nil {
		t.Errorf("%q: %v", command.Args, err)
	}
}

func TestHereAPoolLeavesNoDescriptors(t *testing.T) {
	w := newWorld(t)
	policy := w.policy()
	policy.Unconfined = !here.confines
	open := func() (files []string) {
		names, _ := filepath.Glob("/proc/self/fd/*")
		for _, name := range names {
			file, _ := os.Readlink(name)
			files = append(files, file)
		}
		return files
	}
	w.open(policy).Close() // Go loses a pipe when namespaces are refused, which is tried once.
	before := open()
	pool := box.NewPool(policy)
	for round := range 100 {
		b, err := pool.Get()
		check(t, err)
		command := w.script([]string{"cat", "sleep 600", "exit 1"}[round%3])
		command.Stdin, command.Reply, command.Grace = strings.NewReader(strings.Repeat("x", round*20000)), os.Stderr, 0
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
		_, _ = b.Run(ctx, command)
		cancel()
		pool.Put(b)
	}
	pool.Close()
	if after := open(); len(after) > len(before) {
		t.Errorf("before: %q\nafter: %q", before, after)
	}
}
