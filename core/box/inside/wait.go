//go:build linux && (amd64 || arm64)

package inside

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	forever = -time.Millisecond
	// briefWait covers most short runs, and the pause between a busy caller's calls.
	briefWait = 100 * time.Millisecond
)

// await is poll(2). At first it does not tell Go's scheduler, which would wake
// two other threads a dozen times a run to look for work that there never is.
// The helper runs with two processors, so that the other is free for the guard.
func await(waits []unix.PollFd, patience time.Duration) {
	brief := briefWait
	if patience != forever {
		brief = min(brief, patience)
	}
	timeout := unix.NsecToTimespec(int64(brief))
	for {
		// The kernel leaves in timeout what remains of it.
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&waits[0])), uintptr(len(waits)), uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
		if errno == 0 && ready > 0 || errno == 0 && brief == patience {
			return
		}
		if errno != unix.EINTR {
			break
		}
		runtime.Gosched() // The signal asks for this, and later it would hold up a run.
	}
	_, _ = unix.Poll(waits, int(patience.Milliseconds())) // Callers look at what is ready, and wait again.
}
