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
