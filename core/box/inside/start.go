//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// programDescriptor is where a program that was sent as an open file is executed from.
const programDescriptor = 4

const closed = -1

// start starts the program, or says why it could not. It closes the descriptors.
func (r *run) start(descriptors []int) (err error) {
	defer func() { wire.CloseAll(descriptors) }()
	if r.Terminal {
		terminal, err := r.openTerminal()
		if err != nil {
			return failed("open a terminal", err)
		}
		r.held = append(r.held, terminal)
		return r.startWith(append([]int{terminal, terminal, terminal}, descriptors...))
	}
	return r.startWith(descriptors)
}

func (r *run) startWith(descriptors []int) (err error) {
	if len(descriptors) != 3+count(r.Reply)+count(r.File) {
		return failed("receive the streams", unix.EMFILE)
	}
	if !r.startsDirectly() {
		return r.launch(descriptors)
	}
	if r.mayFork() {
		return r.startFromTemplate(descriptors)
	}
	return r.startDirectly(inPlace(r.Start, descriptors))
}

func (r *run) startDirectly(descriptors []int) error {
	attributes := &syscall.SysProcAttr{Setsid: true, Setctty: r.Terminal, UseCgroupFD: r.Limits.Unified, CgroupFD: r.groups.unified}
	if !r.isInit() {
		attributes.Pdeathsig = unix.SIGKILL
	}
	return failed(wire.StepExec, r.fork(executable(r.Start), arguments(r.Start), r.Env, r.Dir, descriptors, attributes))
}

func (r *run) fork(path string, args, env []string, dir string, descriptors []int, attributes *syscall.SysProcAttr) (err error) {
	files := make([]uintptr, len(descriptors))
	for i, fd := range descriptors {
		files[i] = uintptr(fd)
	}
	if r.pid, err = syscall.ForkExec(path, args, &syscall.ProcAttr{Dir: dir, Env: env, Files: files, Sys: attributes}); err != nil {
		return err
	}
	return r.follow(r.pid)
}

// follow makes a process the one whose end is the run's.
func (r *run) follow(pid int) (err error) {
	r.pid = pid
	if r.pidfd, err = unix.PidfdOpen(pid, 0); err == nil {
		r.held = append(r.held, r.pidfd)
	}
	return err
}

// inPlace gives each descriptor the index that is its number in the program.
func inPlace(start *wire.Start, descriptors []int) []int {
	if start.File && !start.Reply {
		return slices.Insert(slices.Clone(descriptors), 3, closed)
	}
	return descriptors
}

func executable(start *wire.Start) string {
	if start.File {
		return "/proc/self/fd/" + strconv.Itoa(programDescriptor)
	}
	return start.Path
}

func arguments(start *wire.Start) []string { return append([]string{start.Path}, start.Args...) }

func count(present bool) int {
	if present {
		return 1
	}
	return 0
}

// openTerminal sends both sides to the core, and returns the program's.
func (r *run) openTerminal() (int, error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Open("/dev/ptmx", flags|unix.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	// If the core's copy were the only one, closing it would hang up on the program.
	r.held = append(r.held, master)
	size := &unix.Winsize{Row: uint16(r.Rows), Col: uint16(r.Columns)}
	if err := errors.Join(unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0), unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, size)); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		return 0, errno
	}
	terminal := int(fd)
	if modes, err := unix.IoctlGetTermios(terminal, unix.TCGETS); err == nil {
		modes.Iflag |= unix.IUTF8
		_ = unix.IoctlSetTermios(terminal, unix.TCSETS, modes)
	}
	if err := core.Send(&wire.Terminal{}, master, terminal); err != nil {
		unix.Close(terminal)
		return 0, err
	}
	return terminal, nil
}
