//go:build linux && (amd64 || arm64)

package box

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

const (
	endOfFile = 0x04
	// longLine is below the 4,095 bytes after which a terminal in line mode drops what is typed.
	longLine = 4000
)

// A keyboard types at a pseudo-terminal. Its files are its own, since it may outlive the run.
type keyboard struct {
	master, terminal *os.File
	over             chan struct{}
	// unfinished counts the bytes since the last end of a line.
	unfinished int
}

func (r *running) joinTerminal(sides []int) error {
	if len(sides) != 2 {
		wire.CloseAll(sides)
		return unix.EMFILE
	}
	r.watch(pipe(sides), r.command.Stdout)
	if err := r.listenTo(sides[0]); err != nil {
		return err
	}
	var files []*os.File
	for _, side := range sides {
		fd, err := unix.FcntlInt(uintptr(side), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), "terminal")
		files, r.release = append(files, file), append(r.release, func() { _ = file.Close() })
	}
	k := &keyboard{master: files[0], terminal: files[1], over: make(chan struct{})}
	r.release = append(r.release, func() { close(k.over) })
	go k.typeAll(r.command.Stdin)
	go k.followSize(r.command)
	return nil
}

func control(file *os.File, act func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { act(int(fd)) }) // It does nothing once the run is over.
	}
}

func (k *keyboard) followSize(command *Command) {
	for {
		select {
		case window, open := <-command.Resize:
			if !open {
				return
			}
			control(k.master, func(fd int) {
				_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(window.Rows), Col: uint16(window.Columns)})
			})
		case <-k.over:
			return
		}
	}
}

// typeAll ends by giving end of file to each read, as a pipe would. One alone
// may only hand over a partial line, or be lost as the program changes modes.
func (k *keyboard) typeAll(keys io.Reader) {
	if keys != nil {
		if _, err := io.Copy(k, keys); err != nil {
			return
		}
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		select {
		case <-k.over:
			return
		case <-time.After(pause):
		}
		unread := 0
		if control(k.terminal, func(fd int) { unread, _ = unix.IoctlGetInt(fd, unix.TIOCINQ) }); unread == 0 {
			_, _ = k.master.Write([]byte{endOfFile})
		}
	}
}

// Write hands a long line over in parts, so that it arrives whole.
func (k *keyboard) Write(keys []byte) (int, error) {
	typed := make([]byte, 0, len(keys)+len(keys)/longLine+1)
	for _, key := range keys {
		if key == '\n' || key == '\r' || key == endOfFile {
			k.unfinished = 0
		} else if k.unfinished++; k.unfinished > longLine {
			if k.unfinished = 1; k.inLineMode() {
				typed = append(typed, endOfFile)
			}
		}
		typed = append(typed, key)
	}
	_, err := k.master.Write(typed)
	return len(keys), err
}

func (k *keyboard) inLineMode() (canonical bool) {
	control(k.terminal, func(fd int) {
		modes, err := unix.IoctlGetTermios(fd, unix.TCGETS)
		canonical = err == nil && modes.Lflag&unix.ICANON != 0
	})
	return canonical
}
