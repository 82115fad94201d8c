package wire

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// UsualTimerSlack is the kernel's default, and what programs get.
const UsualTimerSlack = 50 * time.Microsecond

// RelaxTimers is for a goroutine that is about to start one of ael's own programs. Go's monitor thread wakes
// every 20 µs while a program works, at up to a quarter of its time. The slack that it inherits lets it sleep.
func RelaxTimers() (restore func()) {
	runtime.LockOSThread()
	SetTimerSlack(time.Millisecond)
	return func() {
		SetTimerSlack(UsualTimerSlack)
		runtime.UnlockOSThread()
	}
}

// SetTimerSlack says how late the timers of the calling thread, and of all that it starts, may fire.
func SetTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) // It cannot fail.
}
