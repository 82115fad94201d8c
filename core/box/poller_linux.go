//go:build linux && (amd64 || arm64)

package box

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A poller lets one goroutine wait on a helper's socket and all of a run's
// streams at once, without holding a thread.
type poller struct {
	fd     int
	file   *os.File
	raw    syscall.RawConn
	events [4]unix.EpollEvent
}

func newPoller(socket int) (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	// Go's own poller takes only what does not block.
	err = unix.SetNonblock(fd, true)
	p := &poller{fd: fd, file: os.NewFile(uintptr(fd), "poller")}
	p.raw, _ = p.file.SyscallConn()
	if err = errors.Join(err, p.add(socket)); err != nil {
		p.close()
	}
	return p, err
}

func (p *poller) add(fd int) error {
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

func (p *poller) remove(fd int) { _ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, fd, nil) }

// next waits until something can be read.
func (p *poller) next() (ready []unix.EpollEvent, err error) {
	err = p.raw.Read(func(uintptr) bool {
		count, _ := unix.EpollWait(p.fd, p.events[:], 0)
		ready = p.events[:max(count, 0)]
		return count > 0
	})
	return ready, err
}

func (p *poller) close() { _ = p.file.Close() }
