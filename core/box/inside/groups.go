//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// groups are a box's control groups. They last as long as the box, so a run
// pays only for joining them, and its counts are differences.
type groups struct {
	name   string
	limits wire.Limits
	// parents holds open the folders in which a group was made, by their path.
	parents map[string]int
	// In version 1 a thread joins by writing to each of tasks, and leaves by ways out.
	// Moving a whole process would wait milliseconds on an idle machine.
	tasks, waysOut []int
	// In version 2 a program is born in unified, and a launcher joins by processes.
	unified, processes int

	killed, refusedForks, cpu counter
	peak                      counter

	// The files that hold the limits, in the order in which they can be raised.
	memoryFiles, processFiles []int
	// extraMemory and extraProcesses are allowed on top of the limits, for a template.
	extraMemory, extraProcesses int64
}

func (g *groups) create(name string, limits wire.Limits, holdsStarter bool) error {
	if holdsStarter && !limits.Unified && limits.Processes > 0 {
		limits.Processes++
	}
	g.name, g.limits, g.parents = name, limits, map[string]int{}
	for _, parent := range []string{limits.MemoryGroup, limits.CPUGroup, limits.ProcessesGroup} {
		if err := g.createBelow(parent); err != nil {
			return failed("make a control group in "+parent, err)
		}
	}
	return errors.Join(g.limitMemory(), g.limitProcesses(), g.countCPU())
}

func (g *groups) createBelow(parent string) error {
	if _, made := g.parents[parent]; made || parent == "" {
		return nil
	}
	fd, err := unix.Open(parent, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := makeHeld(fd, g.name); err != nil {
		return err
	}
	g.parents[parent] = fd
	if g.limits.Unified {
		var second error
		g.unified, err = g.open(parent, ".", unix.O_RDONLY)
		g.processes, second = g.open(parent, "cgroup.procs", unix.O_WRONLY)
		return errors.Join(err, second)
	}
	tasks, err := g.open(parent, "tasks", unix.O_WRONLY)
	wayOut, second := g.open(parent, "../tasks", unix.O_WRONLY)
	g.tasks, g.waysOut = append(g.tasks, tasks), append(g.waysOut, wayOut)
	return errors.Join(err, second)
}

// makeHeld locks a new group for as long as this process lives. A later ael
// removes a group that has no lock, so this one may go before it has its own.
func makeHeld(parent int, name string) error {
	for {
		if err := unix.Mkdirat(parent, name, 0o755); err != nil {
			return err
		}
		held, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			_ = unix.Flock(held, unix.LOCK_EX)
			if err = unix.Faccessat(held, "cgroup.procs", unix.F_OK, 0); err != nil {
				unix.Close(held)
			}
		}
		if !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
}

// doors are the files that a launcher joins by.
func (g *groups) doors() []int {
	if g.limits.Unified {
		return []int{g.processes}
	}
	return g.tasks
}

func join(doors []int) error {
	for _, door := range doors {
		if _, err := unix.Write(door, []byte("0")); err != nil {
			return failed("join a control group", err)
		}
	}
	return nil
}

// leave takes the starting thread out, so that the groups can be removed.
func (g *groups) leave() { _ = join(g.waysOut) }

func (g *groups) open(parent, file string, mode int) (int, error) {
	fd, err := unix.Openat(g.parents[parent], g.name+"/"+file, mode|unix.O_CLOEXEC, 0)
	return max(fd, 0), failed("open "+file, err)
}

func (g *groups) remove() {
	for _, parent := range g.parents {
		_ = unix.Unlinkat(parent, g.name, unix.AT_REMOVEDIR)
	}
}
