//go:build linux && (amd64 || arm64)

package inside

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// mostProcesses is the highest limit that the kernel takes.
const mostProcesses = 1 << 22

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

// A counter is a number in a control file. The zero value is always 0.
type counter struct {
	fd int
	// label comes before the number, unless the file holds only that.
	label  string
	before int64
	// paused is set while what is counted is not the run's doing.
	paused bool
}

func (c *counter) total() int64 {
	if c.fd == 0 {
		return 0
	}
	var buffer [512]byte
	n, _ := unix.Pread(c.fd, buffer[:], 0)
	for line := range bytes.Lines(buffer[:max(n, 0)]) {
		if digits, ok := bytes.CutPrefix(line, []byte(c.label)); ok {
			number, _ := strconv.ParseInt(string(bytes.TrimSpace(digits)), 10, 64)
			return number
		}
	}
	return 0
}

func (c *counter) thisRun() int64 {
	if c.paused {
		return 0
	}
	return c.total() - c.before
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

func (g *groups) set(parent, file string, value int64) error {
	fd, err := g.open(parent, file, unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return failed("set "+file, writeNumber(fd, value))
}

// setLimit keeps the file open, since the thread that may have to change it could not open it.
func (g *groups) setLimit(files *[]int, parent, file string, value int64) error {
	fd, err := g.open(parent, file, unix.O_WRONLY)
	if err != nil {
		return err
	}
	*files = slices.Insert(*files, 0, fd)
	return failed("set "+file, writeNumber(fd, value))
}

func writeNumber(fd int, value int64) error {
	_, err := unix.Write(fd, strconv.AppendInt(nil, value, 10))
	return err
}

// allow puts the limits that far above the declared ones.
func (g *groups) allow(memory, processes int64) error {
	return errors.Join(
		move(g.memoryFiles, &g.extraMemory, memory, g.limits.Memory+memory),
		move(g.processFiles, &g.extraProcesses, processes, min(g.limits.Processes+processes, mostProcesses)))
}

func move(files []int, extra *int64, to, limit int64) (err error) {
	if *extra == to {
		return nil
	}
	each := slices.All(files)
	if to < *extra {
		each = slices.Backward(files)
	}
	for _, fd := range each {
		err = errors.Join(err, writeNumber(fd, limit))
	}
	*extra = to
	return failed("change a limit", err)
}

func (g *groups) watch(c *counter, parent, file, label string) (err error) {
	c.fd, err = g.open(parent, file, unix.O_RDONLY)
	c.label = label
	return err
}

func (g *groups) limitMemory() error {
	parent, limit := g.limits.MemoryGroup, g.limits.Memory
	if limit == 0 {
		return nil
	}
	var err, swapErr error
	if g.limits.Unified {
		err = errors.Join(g.setLimit(&g.memoryFiles, parent, "memory.max", limit), g.watch(&g.killed, parent, "memory.events", "oom_kill "))
		swapErr = g.set(parent, "memory.swap.max", 0)
		g.watchPeak("memory.peak")
	} else {
		err = errors.Join(g.setLimit(&g.memoryFiles, parent, "memory.limit_in_bytes", limit), g.watch(&g.killed, parent, "memory.oom_control", "oom_kill "))
		// A group inherits the choice not to kill, with which a program at its limit would only wait.
		err = errors.Join(err, g.set(parent, "memory.oom_control", 0))
		if swapErr = g.setLimit(&g.memoryFiles, parent, "memory.memsw.limit_in_bytes", limit); swapErr != nil {
			swapErr = g.set(parent, "memory.swappiness", 0)
		}
		g.watchPeak("memory.max_usage_in_bytes")
	}
	// A kernel that does not count swap is fine while there is none.
	var system unix.Sysinfo_t
	if errors.Is(swapErr, os.ErrNotExist) && unix.Sysinfo(&system) == nil && system.Totalswap == 0 {
		swapErr = nil
	}
	return errors.Join(err, swapErr)
}

// watchPeak leaves the peak unwatched where it cannot be started anew for each run.
func (g *groups) watchPeak(file string) {
	g.peak.fd, _ = g.open(g.limits.MemoryGroup, file, unix.O_RDWR)
	if g.resetPeak() != nil {
		g.peak.fd = 0
	}
}

func (g *groups) resetPeak() error {
	if g.peak.fd == 0 {
		return nil
	}
	_, err := unix.Write(g.peak.fd, []byte("0"))
	return err
}

func (g *groups) limitProcesses() error {
	parent := g.limits.ProcessesGroup
	if g.limits.Processes == 0 {
		return nil
	}
	return errors.Join(g.setLimit(&g.processFiles, parent, "pids.max", min(g.limits.Processes, mostProcesses)), g.watch(&g.refusedForks, parent, "pids.events", "max "))
}

func (g *groups) countCPU() error {
	switch {
	case g.limits.CPU == 0:
		return nil
	case g.limits.Unified:
		return g.watch(&g.cpu, g.limits.CPUGroup, "cpu.stat", "usage_usec ")
	}
	return g.watch(&g.cpu, g.limits.CPUGroup, "cpuacct.usage", "")
}

func (g *groups) cpuNanoseconds() int64 {
	if g.limits.Unified {
		return g.cpu.thisRun() * 1000
	}
	return g.cpu.thisRun()
}

func (g *groups) reached() (limit string) {
	switch {
	case g.killed.thisRun() > 0:
		return "memory"
	case g.refusedForks.thisRun() > 0:
		return "processes"
	case g.cpuNanoseconds() > g.limits.CPU:
		return "cpu"
	}
	return ""
}

// measure improves on what wait(2) told, which is the peak of the largest process alone.
func (g *groups) measure(end *wire.End) {
	end.CPU = max(end.CPU, g.cpuNanoseconds())
	if g.peak.fd != 0 {
		end.PeakMemory = g.peak.total() - g.extraMemory
	}
}

func (g *groups) reset(keepsTemplate bool) (err error) {
	if !keepsTemplate {
		err = g.allow(0, 0)
	}
	for _, c := range []*counter{&g.killed, &g.refusedForks, &g.cpu} {
		c.before, c.paused = c.total(), false
	}
	return errors.Join(err, g.resetPeak())
}

func (g *groups) remove() {
	for _, parent := range g.parents {
		_ = unix.Unlinkat(parent, g.name, unix.AT_REMOVEDIR)
	}
}
