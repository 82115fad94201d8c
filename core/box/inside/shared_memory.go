//go:build linux && (amd64 || arm64)

package inside

import (
	"bytes"
	"path"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// With no namespaces, nothing can be mounted on /dev/shm, and the host's holds other
// programs' memory. So the guard makes the few calls behind sem_open and shm_open
// itself, in a folder of the box's own that the program cannot reach otherwise.

func filterSharedMemory(f *filter) {
	for call, flags := range opens {
		f.rule(ask, call, has(flags, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL))
		f.rule(ask, call, has(flags, unix.O_RDWR|unix.O_NOFOLLOW))
	}
	f.each(ask, sysLink, sysUnlink)
}

// shareMemory makes a call that is about /dev/shm in the program's place, and gives its result.
func (b *box) shareMemory(listener int, q *question) (result int64, made bool, err error) {
	if b.Namespaces {
		return 0, false, nil
	}
	flags, isOpen := opens[q.call]
	switch {
	case isOpen:
		if name := b.sharedName(q, flags-1); name != "" {
			result, err = q.open(listener, name, int(q.arguments[flags]), uint32(q.arguments[flags+1]))
			return result, true, err
		}
	case q.call == sysLink:
		if from, to := b.sharedName(q, firstPath), b.sharedName(q, secondPath); from != "" && to != "" {
			return 0, true, unix.Link(from, to)
		}
	case q.call == sysUnlink:
		if name := b.sharedName(q, firstPath); name != "" {
			return 0, true, unix.Unlink(name)
		}
	}
	return 0, false, nil
}

// sharedName is the box's own file for an argument that names one in /dev/shm, unless the host's is granted.
func (b *box) sharedName(q *question, argument uint32) string {
	const folder = "/dev/shm/"
	text, _ := q.read(q.arguments[argument], len(folder)+unix.NAME_MAX+1) // The kernel reports a bad address.
	text, _, whole := bytes.Cut(text, []byte{0})
	written := string(text)
	dir, name := path.Split(written)
	if !whole || dir != folder || slices.Contains([]string{"", ".", ".."}, name) || b.grants(wire.Write, written) {
		return ""
	}
	return b.scratch.shared() + "/" + name
}

// open gives the caller a descriptor, and returns its number there.
func (q *question) open(listener int, name string, flags int, mode uint32) (int64, error) {
	const passedOn = unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC
	fd, err := unix.Open(name, flags&passedOn|unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode&0o600)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	// This is the kernel's struct seccomp_notif_addfd.
	gift := struct {
		id                        uint64
		_, source, _, targetFlags uint32
	}{id: q.id, source: uint32(fd), targetFlags: uint32(flags & unix.O_CLOEXEC)}
	theirs, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&gift)))
	if errno != 0 {
		return 0, errno
	}
	return int64(theirs), nil
}
