package wire

import (
	"time"

	"golang.org/x/sys/unix"
)

// UsualTimerSlack is the kernel's default, and what programs get.
const UsualTimerSlack = 50 * time.Microsecond

// SetTimerSlack says how late the timers of the calling thread, and of all that it starts, may fire.
func SetTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) // It cannot fail.
}
