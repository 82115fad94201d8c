//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// launch starts another copy of this helper, which confines itself and becomes the program.
func (r *run) launch(descriptors []int) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return failed("start a launcher", err)
	}
	defer unix.Close(pair[0])
	// The launcher's socket stands where the reply will.
	attributes := &syscall.SysProcAttr{Setsid: true, Setctty: r.Terminal, Pdeathsig: unix.SIGKILL}
	err = r.fork("/proc/self/exe", []string{"ael-box"}, []string{"GOMAXPROCS=1"}, "/", append(descriptors[:3:3], pair[1], pair[1]), attributes)
	unix.Close(pair[1])
	if err != nil {
		return failed("start a launcher", err)
	}
	setup := *r.Setup
	setup.Launcher = true
	if !r.Namespaces {
		setup.Rules = append(slices.Clip(setup.Rules), r.ownRules(descriptors[0])...)
	}
	launcher := wire.Conn(pair[0])
	if err := errors.Join(launcher.Send(&setup), launcher.Send(r.Start, slices.Concat(descriptors[3:], r.groups.doors())...)); err != nil {
		return failed("start a launcher", err)
	}
	for {
		message, listener, err := launcher.Receive()
		if err != nil {
			return nil //nolint:nilerr // Its socket closed as it became the program.
		}
		if end, refused := message.(*wire.End); refused {
			return failed(end.Step, unix.Errno(end.Errno))
		}
		go r.guard(listener[0])
	}
}

// ownRules are for a host whose /proc and /dev/pts hold everyone's processes and terminals.
func (r *run) ownRules(stdin int) []wire.Grant {
	rules := []wire.Grant{{Path: "/proc/" + strconv.Itoa(r.pid), Access: wire.Read}}
	// That rule lasts only while the kernel remembers the folder.
	if fd, err := openExactly(rules[0].Path); err == nil {
		r.held = append(r.held, fd)
	}
	if terminal, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(stdin)); r.Terminal && err == nil {
		rules = append(rules, wire.Grant{Path: terminal, Access: wire.Device})
	}
	return rules
}

// becomeProgram is the whole life of a launcher. It returns only if the program did not start.
func (b *box) becomeProgram() error {
	debug.SetGCPercent(-1) // A collection could need a thread, which a limit may refuse.
	message, descriptors, err := core.Receive()
	if err != nil {
		return err
	}
	// The socket moves out of the way of the program's descriptors.
	moved, err := unix.FcntlInt(wire.Socket, unix.F_DUPFD_CLOEXEC, programDescriptor+1)
	if err != nil {
		return err
	}
	var end wire.End
	setFailure(&end, b.execute(message.(*wire.Start), descriptors, wire.Conn(moved)))
	return wire.Conn(moved).Send(&end)
}

func (b *box) execute(start *wire.Start, descriptors []int, helper wire.Conn) error {
	given := count(start.Reply) + count(start.File)
	// Descriptors 3 and 4 were both the socket, so none of these came as either.
	for number, fd := range inPlace(start, append([]int{0, 1, 2}, descriptors[:given]...)) {
		if number > 2 && fd != closed {
			if err := unix.Dup3(fd, number, 0); err != nil {
				return failed("connect the streams", err)
			}
		}
	}
	if err := errors.Join(b.findFacilities(), failed(wire.StepExec, unix.Chdir(start.Dir))); err != nil {
		return err
	}
	ruleset, err := b.makeRuleset()
	if err != nil {
		return err
	}
	listener, err := b.installFilter()
	if err = errors.Join(err, restrictThread(ruleset)); err != nil {
		return err
	}
	if listener > 0 {
		if err := helper.Send(&wire.Ready{}, listener); err != nil {
			return failed("hand over the filter", err)
		}
	}
	if err := join(descriptors[given:]); err != nil {
		return err
	}
	return failed(wire.StepExec, syscall.Exec(executable(start), arguments(start), start.Env))
}

// setFailure records why a program did not start.
func setFailure(end *wire.End, err error) {
	errno, _ := errors.AsType[unix.Errno](err)
	end.Step, end.Errno = err.Error(), int(errno)
	if step, ok := errors.AsType[*os.SyscallError](err); ok {
		end.Step = step.Syscall
	}
}
