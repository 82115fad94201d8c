package cli

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// abandonIfStuck waits a second for a stream to have room. If it gets none,
// all writes to it fail from then on, those that are blocked included.
func abandonIfStuck(fd int, abandoning func()) {
	if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 1000); ready > 0 || err != nil {
		return
	}
	unwritable, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(unwritable)
	abandoning()
	_ = unix.Dup3(unwritable, fd, 0)
	// A signal that Go ignores makes a blocked write start again, on the new file.
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		_ = unix.Tgkill(os.Getpid(), id, unix.SIGURG)
	}
}
