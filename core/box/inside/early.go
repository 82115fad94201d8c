//go:build linux && (amd64 || arm64)

package inside

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Freeing a large process takes the kernel longer than a short run takes, and
// wait(2) returns only afterwards. So a run from a template is answered earlier:
// the listener of its seccomp filter hangs up once every thread of every process
// of the run is inside exit(2), from where none can act again.

// Fields of /proc/PID/stat, counted from the one after the name.
const (
	statChildFaults = 8
	statStartOfData = 42
	statExitStatus  = 49
)

// showsStatus is false where a security module would have every exit status read as 0.
func showsStatus(pid int) bool {
	_, fields := readStat(pid)
	return len(fields) > statExitStatus && fields[statStartOfData] != "0"
}

// endsEarly fills in the end of a run whose listener has hung up. Its peak of memory can no
// longer be asked for, so it takes a process that has left that as its name, as "ended KIBIBYTES".
// That also says that it has no file open, whose lock would outlast the answer.
func (r *run) endsEarly() bool {
	name, fields := readStat(r.pid)
	digits, named := strings.CutPrefix(name, "ended ")
	peak, err := strconv.ParseInt(digits, 10, 64)
	if !named || err != nil || len(fields) <= statExitStatus || fields[statChildFaults] != "0" {
		return false
	}
	status, err := strconv.Atoi(fields[statExitStatus])
	if err != nil || r.checkLimits() {
		return false
	}
	r.end.Status, r.end.PeakMemory = status, max(r.end.PeakMemory, peak<<10)
	r.end.CPU += cpuTime(r.pid)
	return true
}

func cpuTime(pid int) int64 {
	const scheduledTime = 2 // As clock_getcpuclockid(3) makes the id of a process's clock.
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduledTime), &used)
	return used.Nano()
}
