//go:build unix

package channel

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// awaitedInput waits for input in Go's poller. A read that blocks would keep a processor
// from the request that it has just read, until the runtime's monitor took it back.
func awaitedInput(fd uintptr) io.Reader {
	// The poller takes only what does not block. Others share that flag, so it is put back at once.
	flags, _ := unix.FcntlInt(fd, unix.F_GETFL, 0)
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, flags|unix.O_NONBLOCK)
	file := os.NewFile(fd, "stdin")
	_, _ = unix.FcntlInt(fd, unix.F_SETFL, flags)
	return awaited{file}
}

type awaited struct{ file *os.File }

func (a awaited) Read(into []byte) (int, error) {
	if raw, err := a.file.SyscallConn(); err == nil {
		// What cannot be waited for is read all the same.
		_ = raw.Read(func(fd uintptr) bool {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ready != 0
		})
	}
	return a.file.Read(into)
}
