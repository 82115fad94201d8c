//go:build linux && (amd64 || arm64)

package box

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
)

// ownLeaf is where ael moves in version 2, whose groups hold either processes or limited groups.
const ownLeaf = "ael-main"

// ownGroups gives the folder of ael's control group for each controller of version 1, and for version 2 under "".
var ownGroups = sync.OnceValue(func() map[string]string {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	groups := map[string]string{}
	for line := range strings.Lines(string(membership)) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		for controller := range strings.SplitSeq(parts[1], ",") {
			groups[controller] = groupFolder(string(mounts), controller, parts[2])
		}
	}
	if path.Base(groups[""]) == ownLeaf {
		groups[""] = path.Dir(groups[""])
	}
	return groups
})

func groupFolder(mounts, controller, group string) string {
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, filesystem := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(filesystem) < 3 || !fspath.Within(group, mount[3]) {
			continue
		}
		if controller == "" && filesystem[0] == "cgroup2" || filesystem[0] == "cgroup" && slices.Contains(strings.Split(filesystem[2], ","), controller) {
			return path.Join(mount[4], strings.TrimPrefix(group, mount[3]))
		}
	}
	return ""
}

// limitsFor says below which groups a box makes its own.
func limitsFor(asked run.Limits) (wire.Limits, error) {
	limits := wire.Limits{Memory: int64(asked.Memory), CPU: int64(asked.CPU), Processes: int64(asked.Processes), Temp: int64(asked.Temp)}
	if limits.Memory == 0 && limits.CPU == 0 && limits.Processes == 0 {
		return limits, nil
	}
	groups := ownGroups()
	sweepGroups()
	limits.Unified = groups["memory"] == "" && groups["pids"] == "" && groups["cpuacct"] == ""
	for _, each := range []struct {
		limit      int64
		controller string
		group      *string
	}{{limits.Memory, "memory", &limits.MemoryGroup}, {limits.Processes, "pids", &limits.ProcessesGroup}, {limits.CPU, "cpuacct", &limits.CPUGroup}} {
		if each.limit == 0 {
			continue
		}
		if *each.group = groups[each.controller]; limits.Unified {
			*each.group = groups[""]
		}
		if *each.group == "" {
			return limits, fmt.Errorf("no control group with the %s controller is mounted", each.controller)
		}
		// Version 2 counts CPU time in every group.
		if limits.Unified && each.controller != "cpuacct" {
			if err := handDown(*each.group, each.controller); err != nil {
				return limits, err
			}
		}
	}
	return limits, nil
}

// sweepGroups removes the groups of boxes that were killed along with their ael.
var sweepGroups = sync.OnceFunc(func() {
	for _, controller := range []string{"memory", "pids", "cpuacct", ""} {
		// A group with none below it has two links, and listing its many files would cost more.
		var stat unix.Stat_t
		if parent := ownGroups()[controller]; unix.Stat(parent, &stat) == nil && stat.Nlink > 2 {
			scratch.EachFree(parent, func(group string) { _ = unix.Rmdir(group) })
		}
	}
})

// removeGroup waits a little for the processes of a killed box to be gone.
func removeGroup(group string) {
	for tries := 0; errors.Is(unix.Rmdir(group), unix.EBUSY) && tries < 1000; tries++ {
		time.Sleep(time.Millisecond)
	}
}

func words(file string) []string {
	text, _ := os.ReadFile(file)
	return strings.Fields(string(text))
}

// handDown lets the groups below a version 2 group use a controller.
func handDown(group, controller string) (err error) {
	if slices.Contains(words(group+"/cgroup.subtree_control"), controller) {
		return nil
	}
	if !slices.Contains(words(group+"/cgroup.controllers"), controller) {
		return fmt.Errorf("the control group %s has no %s controller", group, controller)
	}
	// A process may be born in the group while the others move.
	for range 5 {
		// The pids controller could be enabled beside processes, but that makes the group one of threads.
		if _, err := os.Stat(group + "/cgroup.type"); err == nil {
			if err := vacate(group); err != nil {
				return err
			}
		}
		if err = os.WriteFile(group+"/cgroup.subtree_control", []byte("+"+controller), 0); !errors.Is(err, unix.EBUSY) {
			break
		}
	}
	return err
}

// vacate moves a group's processes one level down, where the same limits hold
// them. It moves others than ael only in a group that was delegated.
func vacate(group string) error {
	processes := words(group + "/cgroup.procs")
	if !delegated(group) && slices.ContainsFunc(processes, isOthers) {
		return fmt.Errorf("the control group %s holds other processes, and is not delegated", group)
	}
	if err := os.Mkdir(path.Join(group, ownLeaf), 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	for _, process := range processes {
		if err := os.WriteFile(path.Join(group, ownLeaf, "cgroup.procs"), []byte(process), 0); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}

// delegated knows the marks of systemd, a group given to a user, and a container's own root.
func delegated(group string) bool {
	for _, mark := range []string{"user.delegate", "trusted.delegate"} {
		if _, err := unix.Getxattr(group, mark, nil); err == nil {
			return true
		}
	}
	var stat unix.Stat_t
	return unix.Stat(group, &stat) == nil && stat.Uid != 0 && int(stat.Uid) == os.Geteuid() || group == "/sys/fs/cgroup"
}

// isOthers reports whether a live process is neither ael nor one that it started.
func isOthers(process string) bool {
	for self := strconv.Itoa(os.Getpid()); process != self; {
		status := words("/proc/" + process + "/status")
		at := slices.Index(status, "PPid:")
		if at < 0 {
			return process == "0"
		}
		process = status[at+1]
	}
	return false
}
