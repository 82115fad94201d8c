package soak

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/e2e/rig"
)

// A fault returns once all is well again.
type fault struct {
	name string
	// lastRound spares a process from then on.
	lastRound int
	do        func(*site, *rand.Rand)
	// harms says which requests need not end as they would have.
	harms func(*exchange) bool
}

// An upset is a fault, and when it happened.
type upset struct {
	fault
	began, ended time.Time
}

func all(*exchange) bool      { return true }
func served(x *exchange) bool { return x.channel != "cli" && x.channel != "stdio" }
func remote(x *exchange) bool { return x.call == "far" || x.call == "pooled" }
func loads(x *exchange) bool  { return x.channel == "cli" }

var faults = []fault{
	{"kill the server", 0, func(s *site, _ *rand.Rand) { s.restart("server"); s.awaitChannels() }, served},
	{"kill a channel pack", 1, (*site).killPack, served},
	{"kill a worker", 1, func(s *site, random *rand.Rand) {
		s.restart(pick(random, "worker", "pool1", "pool2"))
		s.awaitWorkers()
	}, remote},
	{"kill the broker", rounds, func(s *site, _ *rand.Rand) { s.broker.Crash(); s.awaitWorkers() }, func(x *exchange) bool { return x.call == "pooled" }},
	{"kill boxes", rounds, func(s *site, random *rand.Rand) { s.killSome(random, "ael-box") }, all},
	{"kill programs", rounds, func(s *site, random *rand.Rand) { s.killSome(random, "python", "work.sh") }, all},
	{"fill the disk", rounds, (*site).fillDisk, func(x *exchange) bool {
		return x.call == "save" || x.channel == "long" || remote(x) || x.call == "chain"
	}},
	{"edit the project", rounds, func(s *site, random *rand.Rand) { s.edit(random, "ael.cue", "work.ael") }, func(*exchange) bool { return false }},
	// A run that is just starting has been granted the old file.
	{"replace a program", rounds, func(s *site, random *rand.Rand) { s.edit(random, "work.py", "work.sh") }, all},
	{"break the project", rounds, (*site).breakProject, loads},
}

// misbehave goes through this round's faults in random order, with calm between them, for a while.
// The first round leaves none out.
func (s *site) misbehave(random *rand.Rand, round int, while time.Duration) {
	calm := min(while/20, 2*time.Second)
	for end := time.Now().Add(while); time.Now().Before(end); time.Sleep(calm) {
		for _, i := range random.Perm(len(faults)) {
			if f := faults[i]; round <= f.lastRound && strings.Contains(f.name, *only) && (round == 0 || time.Now().Before(end)) {
				began := time.Now()
				f.do(s, random)
				s.upsets = append(s.upsets, upset{f, began, time.Now()})
				time.Sleep(calm)
			}
		}
	}
}

func (s *site) restart(name string) {
	_ = s.servers[name].Command.Process.Kill()
	<-s.servers[name].Exited
	s.wantNoPanic(name)
	s.start(name)
}

func (s *site) awaitWorkers() {
	for _, channel := range []string{"http", "stdio"} {
		s.await(channel, "far")
		s.await(channel, "pooled")
	}
}

func commandOf(pid int) string {
	return strings.ReplaceAll(read(fmt.Sprintf("/proc/%d/cmdline", pid)), "\x00", " ")
}

// below lists a server's processes whose program has one of the words in its name.
func (s *site) below(server string, words ...string) []int {
	return slices.DeleteFunc(rig.Family(s.servers[server].Command.Process.Pid), func(pid int) bool {
		name := read(fmt.Sprintf("/proc/%d/comm", pid)) + strings.Split(commandOf(pid), " ")[0]
		return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	})
}

// kill waits for the end of each of its threads.
func (s *site) kill(pid int) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return // It has ended by itself.
	}
	defer unix.Close(process)
	_ = unix.PidfdSendSignal(process, unix.SIGKILL, nil, 0)
	rig.Eventually(s.t, "a killed process has ended", func() bool {
		ended, _ := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, 0)
		return ended > 0
	})
}

func (s *site) packs() []int { return s.below("server", "server/") }

func (s *site) killPack(random *rand.Rand) {
	pid := pick(random, s.packs()...)
	s.kill(pid)
	rig.Eventually(s.t, "the pack is gone", func() bool { return syscall.Kill(pid, 0) != nil })
	s.awaitChannels()
}

func (s *site) killSome(random *rand.Rand, words ...string) {
	for _, server := range slices.Sorted(maps.Keys(s.servers)) {
		for _, pid := range s.below(server, words...) {
			if random.IntN(3) == 0 {
				s.kill(pid)
			}
		}
	}
}

func (s *site) fillDisk(random *rand.Rand) {
	filler, err := os.Create(s.path("disk/filler"))
	check(s.t, err)
	var disk syscall.Statfs_t
	check(s.t, syscall.Statfs(s.disk, &disk))
	_ = syscall.Fallocate(int(filler.Fd()), 0, 0, int64(disk.Bavail)*disk.Bsize-1<<20)
	_, _ = filler.Seek(0, io.SeekEnd)
	// What is freed meanwhile is taken too.
	for range 10 + random.IntN(60) {
		_, _ = filler.Write(make([]byte, 2<<20))
		time.Sleep(10 * time.Millisecond)
	}
	filler.Close()
	check(s.t, os.Remove(filler.Name()))
}

// replace saves a file whole, as editors do.
func (s *site) replace(name, text string) {
	s.Write(".next", text)
	check(s.t, os.Rename(s.path(".next"), s.path(name)))
}

func (s *site) edit(random *rand.Rand, among ...string) {
	name := pick(random, among...)
	mark := "\n# edit "
	if name == "ael.cue" {
		mark = "\ncalls: kept: env: EDIT: "
	}
	text, _, _ := strings.Cut(read(s.path(name)), mark)
	s.replace(name, fmt.Sprintf("%s%s\"%d\"\n", text, mark, random.Int()))
}

func (s *site) breakProject(random *rand.Rand) {
	name := pick(random, "ael.cue", "work.ael")
	good := read(s.path(name))
	s.replace(name, good+pick(random, "\n{{{", "\ncalls: cold: 5\n"))
	time.Sleep(time.Duration(300+random.IntN(400)) * time.Millisecond)
	s.replace(name, good)
}
