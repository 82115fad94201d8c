//go:build unix

package main

import (
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// onHangUp waits until nobody is left to read the output, and then calls gone.
// It tells a client that has exited from one that only ended its input.
func onHangUp(output io.Writer, gone func()) {
	file, ok := output.(syscall.Conn)
	if !ok {
		return
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(descriptor uintptr) {
		// With no events asked for, poll returns only for an error or a hang-up.
		watched := []unix.PollFd{{Fd: int32(descriptor)}}
		for {
			if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			gone()
		}
	})
}
