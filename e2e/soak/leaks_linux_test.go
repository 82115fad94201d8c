package soak

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ael-lang/ael/e2e/rig"
)

// A weight is what one process holds at rest.
type weight struct {
	name                               string
	descriptors, children, memoryInMiB int
}

func (w weight) String() string {
	return fmt.Sprintf("%s: %d descriptors, %d children, %d MiB;", w.name, w.descriptors, w.children, w.memoryInMiB)
}

func glob(pattern string) []string {
	names, _ := filepath.Glob(pattern)
	return names
}

// weigh covers the processes that last: each server, and the channel packs.
func (s *site) weigh() map[int]weight {
	names := map[int]string{}
	for name, server := range s.servers {
		names[server.Command.Process.Pid] = name
	}
	for _, pid := range s.packs() {
		names[pid] = strings.TrimSpace(commandOf(pid))
	}
	weights := map[int]weight{}
	for pid, name := range names {
		w := weight{name: name, descriptors: len(glob(fmt.Sprintf("/proc/%d/fd/*", pid)))}
		for _, list := range glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) {
			w.children += len(strings.Fields(read(list)))
		}
		_, anonymous, _ := strings.Cut(read(fmt.Sprintf("/proc/%d/status", pid)), "RssAnon:")
		_, _ = fmt.Sscan(anonymous, &w.memoryInMiB)
		w.memoryInMiB >>= 10
		weights[pid] = w
	}
	return weights
}

// growth compares each process at the end with itself when it was first weighed.
// Pools of boxes grow with the load, and each box takes a few descriptors, by its kind.
func growth(weights []map[int]weight) (faults []string) {
	const leastPerChild, mostPerChild, mostChildren = 6, 12, 8 * atOnce
	for pid, last := range weights[len(weights)-1] {
		first := weights[slices.IndexFunc(weights, func(all map[int]weight) bool { return all[pid].name != "" })][pid]
		if last.descriptors-mostPerChild*last.children > first.descriptors-leastPerChild*first.children+2*atOnce ||
			last.children > mostChildren || last.memoryInMiB > 2*first.memoryInMiB+24 {
			faults = append(faults, fmt.Sprintf("%v grew to %v", first, last))
		}
	}
	return faults
}

func TestGrowthIsNoticed(t *testing.T) {
	for last, want := range map[weight]int{{"s", 90, 15, 40}: 0, {"s", 200, 10, 30}: 1, {"s", 50, 500, 30}: 1, {"s", 50, 10, 100}: 1} {
		if got := growth([]map[int]weight{{1: {"s", 50, 10, 30}}, {1: last}}); len(got) != want {
			t.Errorf("%v: got %q", last, got)
		}
	}
}

// leftovers lists all that is there besides the test and its broker.
func (s *site) leftovers() (left []string) {
	for _, pid := range rig.Family(1)[1:] {
		if command := commandOf(pid); pid != os.Getpid() && !strings.Contains(command, "nats-server") {
			left = append(left, "the process "+strconv.Itoa(pid)+" "+command)
		}
	}
	for group := range strings.FieldsSeq(os.Getenv(groupsVariable)) {
		left = append(left, glob(group+"/*/tasks")...)
	}
	if mounts := read("/proc/self/mountinfo"); mounts != s.mounts {
		left = append(left, "the mounts "+strings.TrimPrefix(mounts, s.mounts))
	}
	return slices.Concat(left, glob(s.temp+"/*"), glob(s.path("disk/out/.*/*")))
}

func (s *site) wantNothingLeft() {
	for end := time.Now().Add(30 * time.Second); len(s.leftovers()) > 0 && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
	}
	if left := s.leftovers(); len(left) > 0 {
		s.t.Fatalf("%d things are left over:\n%.4000s", len(left), strings.Join(left, "\n"))
	}

	// It would have seen one of each.
	process, group, folder := exec.Command("sleep", "60"), strings.Fields(os.Getenv(groupsVariable))[0]+"/planted", s.temp+"/planted"
	check(s.t, process.Start())
	check(s.t, os.Mkdir(group, 0o755))
	defer os.Remove(group)
	check(s.t, os.Mkdir(folder, 0o755))
	check(s.t, syscall.Mount("planted", folder, "tmpfs", 0, ""))
	if found := s.leftovers(); len(found) != 4 {
		s.t.Errorf("of a process, a group, a folder and a mount it saw %q", found)
	}
	check(s.t, syscall.Unmount(folder, 0))
}
