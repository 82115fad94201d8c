package agent

import (
	"io"
	"os"
	"syscall"
	"time"
)

// eagerFor bounds the time that a read spends looking before it sleeps.
const eagerFor = 100 * time.Microsecond

// An eagerReader keeps looking for a moment if the last frame came within one.
// Waking a core that has gone idle takes longer than most values do.
type eagerReader struct {
	file  syscall.RawConn
	quick bool
}

func eager(in io.Reader) io.Reader {
	if file, ok := in.(*os.File); ok {
		if raw, err := file.SyscallConn(); err == nil {
			return &eagerReader{file: raw}
		}
	}
	return in
}

func (r *eagerReader) Read(data []byte) (size int, err error) {
	began := time.Now()
	closed := r.file.Read(func(fd uintptr) (done bool) {
		for {
			if size, err = syscall.Read(int(fd), data); err != syscall.EAGAIN && err != syscall.EINTR {
				return true
			}
			if err == syscall.EAGAIN && (!r.quick || time.Since(began) > eagerFor) {
				return false
			}
			_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // The writer may be waiting for this core.
		}
	})
	r.quick = time.Since(began) < eagerFor
	switch {
	case closed != nil:
		return 0, closed
	case err != nil:
		return 0, err
	case size == 0:
		return 0, io.EOF
	}
	return size, nil
}
