//go:build unix

package invoke

import (
	"os"
	"os/signal"
	"syscall"
)

const keyboardPath = "/dev/tty"

func notifyResize(resized chan<- os.Signal) { signal.Notify(resized, syscall.SIGWINCH) }
