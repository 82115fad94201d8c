//go:build linux && (amd64 || arm64)

package box

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// smallPipe is what every pipe holds, even for a user who has used up the kernel's allowance.
	smallPipe = 4 << 10
	usualPipe = 64 << 10
	largePipe = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new([largePipe / 4]byte) }}

// An output is a pipe or terminal that the program writes to.
type output struct {
	fd       int
	to       io.Writer
	enlarged bool
}

// openPipes returns the program's ends. The caller closes stdin, unless it is negative.
//
// The core keeps the writing end of each output too. No end of file wakes it
// for nothing, and none is needed: when the helper says that all is gone,
// what is in the pipes is all there will be.
func (r *running) openPipes() (stdin int, descriptors []int, err error) {
	stdin = -1
	var writers []io.Writer
	if r.command.Window == nil {
		if stdin, err = r.openStdin(); err != nil {
			return -1, nil, err
		}
		descriptors, writers = []int{stdin}, []io.Writer{r.command.Stdout, r.command.Stderr}
	}
	if r.command.Reply != nil {
		writers = append(writers, r.command.Reply)
	}
	for _, to := range writers {
		pipe, err := takeOrMake(&r.stock.outputs, r.newOutput)
		if err != nil {
			return stdin, nil, err
		}
		descriptors = append(descriptors, pipe[1])
		r.watch(pipe, to)
	}
	return stdin, descriptors, nil
}

// watch reads from a pipe or terminal for the rest of the run, and then has both ends closed.
func (r *running) watch(ends pipe, to io.Writer) {
	r.outputs = append(r.outputs, &output{fd: ends[0], to: to})
	r.release = append(r.release, func() {
		if r.stocks {
			r.stock.spent = append(r.stock.spent, ends)
		} else {
			r.closeOutput(ends)
		}
	})
}

func setNonblocking(fd int) error {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK)
	return err
}

// openStdin fills the pipe at once with an input that is in memory and fits.
func (r *running) openStdin() (int, error) {
	if r.input != nil {
		return *r.input, nil
	}
	pipe, err := takeOrMake(&r.stock.inputs, newPipe)
	if err != nil {
		return -1, err
	}
	from, size := r.command.Stdin, 0
	inMemory, known := from.(interface{ Len() int })
	if known {
		size = inMemory.Len()
	}
	room := smallPipe
	if size > room {
		room, _ = unix.FcntlInt(uintptr(pipe[1]), unix.F_SETPIPE_SZ, min(max(size, usualPipe), largePipe))
	}
	if from == nil || known && size <= room {
		defer unix.Close(pipe[1])
		if size == 0 {
			return pipe[0], nil
		}
		_, err := io.Copy(descriptor(pipe[1]), from)
		return pipe[0], err
	}
	err = setNonblocking(pipe[1])
	feed := os.NewFile(uintptr(pipe[1]), "stdin")
	r.release = append(r.release, func() { _ = feed.Close() })
	go pour(feed, from)
	return pipe[0], err
}

func pour(feed *os.File, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{feed}, from) // A program need not read its input.
	_ = feed.Close()
}

// A descriptor is written to without the cost of an [os.File].
type descriptor int

func (d descriptor) Write(data []byte) (int, error) { return unix.Write(int(d), data) }

func (r *running) pass(fd int) {
	for _, out := range r.outputs {
		if out.fd == fd {
			r.passOnce(out)
		}
	}
}

func (r *running) drain() {
	for _, out := range r.outputs {
		// A program that outlived a killed helper could write for ever.
		for reads := 0; reads < 1000 && r.passOnce(out); reads++ {
			continue
		}
	}
}

func (r *running) passOnce(out *output) (more bool) {
	buffer := buffers.Get().(*[largePipe / 4]byte)
	defer buffers.Put(buffer)
	size, err := unix.Read(out.fd, buffer[:])
	if size <= 0 {
		return errors.Is(err, unix.EINTR)
	}
	if size >= usualPipe && !out.enlarged {
		_, _ = unix.FcntlInt(uintptr(out.fd), unix.F_SETPIPE_SZ, largePipe)
		out.enlarged = true
	}
	if out.to == nil {
		return true
	}
	if _, err := out.to.Write(buffer[:size]); err != nil && !r.cutOff {
		r.cutOff = true
		r.kill()
	}
	return true
}
