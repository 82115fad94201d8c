//go:build linux && (amd64 || arm64)

package inside

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/fspath"
)

// A question is the kernel's struct seccomp_notif: a system call that waits for a verdict.
type question struct {
	id                 uint64
	thread, _          uint32
	call, architecture uint32
	_                  uint64
	arguments          [6]uint64
}

// A verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// guard judges the system calls whose target a filter cannot see, until no
// program is left to make one. It must not run on a confined thread.
//
// The kernel reads the arguments again after the verdict, so this holds a
// program to its grants, but not one written to race it.
func (b *box) guard(listener int) {
	defer unix.Close(listener)
	for {
		waits := []unix.PollFd{readable(listener)}
		if _, err := unix.Poll(waits, -1); err == nil && waits[0].Revents&unix.POLLIN == 0 {
			return
		}
		var q question
		if waits[0].Revents == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&q)) != nil {
			continue
		}
		answer := verdict{id: q.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		result, made, err := b.shareMemory(listener, &q)
		if made {
			answer = verdict{id: q.id, value: result}
		} else {
			err = b.judge(&q)
		}
		if err != nil {
			errno, ok := errors.AsType[unix.Errno](err)
			if !ok {
				errno = unix.EPERM
			}
			answer = verdict{id: q.id, errno: -int32(errno)}
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // The caller may have died.
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

func (b *box) judge(q *question) error {
	if slices.Contains(freeing, q.call) {
		b.scratch.full()
		return nil
	}
	if _, isOpen := opens[q.call]; isOpen || q.call == sysLink {
		return nil // It is not about shared memory, so Landlock decides.
	}
	if q.call == unix.SYS_CONNECT {
		return b.judgeConnect(q)
	}
	if at := slices.IndexFunc(fileChanges, func(c fileChange) bool { return c.call == q.call }); at >= 0 {
		return b.judgeFileChange(q, fileChanges[at])
	}
	return judgeProcess(int(int32(q.arguments[0])))
}

// judgeProcess lets a program at its own processes and groups alone.
func judgeProcess(target int) error {
	if target == 0 {
		return nil // Its own group, which is inside the session that it was started in.
	}
	if target < -1 {
		if slices.ContainsFunc(descendants(), func(p process) bool { return p.group == -target }) {
			return nil
		}
		return unix.ESRCH
	}
	p, exists := readProcess(target)
	if !exists && target > 0 {
		return unix.ESRCH
	}
	for ; exists; p, exists = readProcess(p.parent) {
		if p.parent == os.Getpid() {
			return nil
		}
	}
	return unix.EPERM
}

func (b *box) judgeConnect(q *question) error {
	address, err := q.read(q.arguments[1], min(int(uint32(q.arguments[2])), unix.SizeofSockaddrUnix))
	if err != nil || len(address) <= 2 || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return err
	}
	name, _, _ := bytes.Cut(address[2:], []byte{0})
	if isAbstract := len(name) == 0; isAbstract {
		if b.ownNetwork() || b.abi >= abiScopes {
			return nil
		}
		return unix.EPERM
	}
	path, err := q.resolve(unix.AT_FDCWD, string(name), 0)
	if err != nil || b.scratch.holds(path) || b.grants(wire.Connect, path) {
		return err
	}
	return unix.EACCES
}

func (b *box) judgeFileChange(q *question, change fileChange) error {
	descriptor, name, flags := unix.AT_FDCWD, []byte(nil), 0
	if change.descriptor != none {
		descriptor = int(int32(q.arguments[change.descriptor]))
	}
	if change.path != none && q.arguments[change.path] != 0 {
		text, err := q.read(q.arguments[change.path], unix.PathMax)
		if err != nil {
			return err
		}
		name, _, _ = bytes.Cut(text, []byte{0})
	}
	if len(name) > 0 && (change.noFollow || change.flags != none && q.arguments[change.flags]&unix.AT_SYMLINK_NOFOLLOW != 0) {
		flags = unix.O_NOFOLLOW
	}
	path, err := q.resolve(descriptor, string(name), flags)
	// Pipes, sockets and files in memory are nobody else's.
	if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "/memfd:") || b.grants(wire.Write, path) {
		return err
	}
	return unix.EACCES
}

func (b *box) grants(access wire.Access, path string) bool {
	return slices.ContainsFunc(b.Rules, func(rule wire.Grant) bool { return rule.Access == access && fspath.Within(path, rule.Path) })
}

func (q *question) proc() string { return "/proc/" + strconv.Itoa(int(q.thread)) }

// read returns as much of the caller's memory at an address as is there, up to size.
func (q *question) read(address uint64, size int) ([]byte, error) {
	fd, err := unix.Open(q.proc()+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	data := make([]byte, size)
	n, err := unix.Pread(fd, data, int64(address))
	if err != nil {
		return nil, unix.EFAULT
	}
	return data[:n], nil
}

// resolve returns the path, with no links, of the file that the caller means.
func (q *question) resolve(descriptor int, name string, flags int) (string, error) {
	from := q.proc() + "/cwd"
	if descriptor != unix.AT_FDCWD {
		from = q.proc() + "/fd/" + strconv.Itoa(descriptor)
	}
	if rest, ofSelf := strings.CutPrefix(name, "/proc/self/"); ofSelf {
		name = q.proc() + "/" + rest
	} else if name == "" {
		name = from
	} else if name[0] != '/' {
		name = from + "/" + name
	}
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	return os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
}
