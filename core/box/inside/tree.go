//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const killPatience = 10 * time.Second

// reap collects all that has ended, and reports whether any process is left.
func (r *run) reap() (left bool) {
	for {
		var status unix.WaitStatus
		var usage unix.Rusage
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, &usage)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil || pid == 0:
			return err == nil
		case status.Stopped():
			r.resume(pid, status)
			continue
		case pid == r.pid:
			r.exited, r.end.Status = true, int(status)
		}
		if r.template != nil && pid == r.template.pid {
			r.forgetTemplate()
		}
		// The end of a traced child is reported to its parent as well, which then counts it.
		if pid == r.pid || !r.traced[pid] {
			r.end.CPU += usage.Utime.Nano() + usage.Stime.Nano()
		}
		r.end.PeakMemory = max(r.end.PeakMemory, usage.Maxrss*1024)
	}
}

// endTree returns when nothing is left. Every orphan comes to the helper, so
// having no children means that there is no process at all.
func (r *run) endTree() {
	r.forgetTemplate()
	// An unconfined program can start one that may not be killed, with sudo for one.
	for giveUp := time.Now().Add(killPatience); r.reap() && (r.Confined || time.Now().Before(giveUp)); {
		r.signalTree(unix.SIGKILL)
		// A wait that blocks could be for a process that was born during the signals.
		time.Sleep(200 * time.Microsecond)
	}
}

func (r *run) signalTree(signal unix.Signal) {
	if r.isInit() {
		_ = unix.Kill(-1, signal)
		return
	}
	processes := descendants()
	if signal == unix.SIGKILL {
		// A whole group dies at once, which a process that keeps forking cannot outrun.
		for _, process := range processes {
			_ = unix.Kill(-process.group, signal)
		}
	}
	for _, process := range processes {
		_ = unix.Kill(process.pid, signal)
	}
}

func (r *run) askToStop(grace time.Duration) {
	r.forceAt = time.Now().Add(grace)
	r.forbidNewProcesses()
	r.signalTree(unix.SIGTERM)
	if r.Terminal {
		r.signalTree(unix.SIGHUP) // An interactive shell ignores SIGTERM.
	}
	r.signalTree(unix.SIGCONT)
}

// forbidNewProcesses traces every thread, so that a new process is held before
// its first instruction, and [run.resume] kills it. A limit on tasks would also
// forbid threads, and a JVM needs a new one to handle SIGTERM.
func (r *run) forbidNewProcesses() {
	const options = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE
	r.traced = map[int]bool{}
	for _, process := range descendants() {
		for _, thread := range numberedEntries("/proc/" + strconv.Itoa(process.pid) + "/task") {
			// Where tracing is not allowed, new processes last until the grace period ends.
			_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(thread), 0, options, 0, 0)
			r.traced[thread] = errno == 0
		}
	}
}

// resume lets a traced thread go on, with the signal that it was about to get.
func (r *run) resume(thread int, status unix.WaitStatus) {
	signal := status.StopSignal()
	if isEvent := status>>16 != 0; isEvent {
		signal = 0
	}
	if !r.traced[thread] {
		r.traced[thread] = true
		if leadsProcess := unix.Tgkill(thread, thread, 0) == nil; leadsProcess {
			_ = unix.Kill(thread, unix.SIGKILL)
		}
	}
	_ = unix.PtraceCont(thread, int(signal))
}

type process struct{ pid, parent, group int }

// readStat returns a process's name, which may hold anything, and the fields that follow it.
func readStat(pid int) (name string, fields []string) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	_, stat, _ := strings.Cut(string(data), "(")
	end := strings.LastIndexByte(stat, ')')
	return stat[:max(end, 0)], strings.Fields(stat[end+1:])
}

func readProcess(pid int) (process, bool) {
	_, fields := readStat(pid)
	if len(fields) < 3 {
		return process{}, false
	}
	parent, _ := strconv.Atoi(fields[1])
	group, _ := strconv.Atoi(fields[2])
	return process{pid, parent, group}, group > 0
}

// descendants are all the processes of the current run.
func descendants() []process {
	children := map[int][]process{}
	for _, pid := range numberedEntries("/proc") {
		if process, ok := readProcess(pid); ok {
			children[process.parent] = append(children[process.parent], process)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found
}

func numberedEntries(folder string) (numbers []int) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
