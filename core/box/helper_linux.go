//go:build linux && (amd64 || arm64)

package box

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// A helper is the ael-box process of one box. It needs no signal to die with
// ael: it sees its socket close.
type helper struct {
	pid  int
	conn wire.Conn
	*poller
	stock stock
}

func startHelper(namespaces, confined, ownUser bool) (*helper, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[1])
	h := &helper{conn: wire.Conn(pair[0])}
	if h.poller, err = newPoller(pair[0]); err != nil {
		unix.Close(pair[0])
		return nil, err
	}
	var flags uintptr
	switch {
	case namespaces && confined:
		flags = unix.CLONE_NEWNS | unix.CLONE_NEWPID
	case namespaces:
		flags = unix.CLONE_NEWNS
	}
	// Root needs no user namespace, unless a container has taken its capabilities.
	if err = unix.EPERM; flags == 0 || os.Geteuid() == 0 && !ownUser {
		h.pid, err = fork(pair[1], &syscall.SysProcAttr{Cloneflags: flags})
	}
	if flags != 0 && errors.Is(err, unix.EPERM) {
		h.pid, err = fork(pair[1], inUserNamespace(flags))
	}
	if err == nil {
		if flags != 0 {
			hadNamespaces.Store(true)
		}
		return h, nil
	}
	h.hangUp()
	if _, statErr := os.Stat(home.Helper("ael-box")); flags == 0 || statErr != nil || isShortage(err) {
		return nil, run.Problemf(run.Unavailable, "cannot start %s: %v", home.Helper("ael-box"), err).
			Hintf("try again when the machine is less busy, or install ael again")
	}
	return nil, &lack{wire.LacksNamespaces, "make namespaces: " + err.Error()}
}

// hadNamespaces is set once this host has given some, after which a failure is no reason to do without.
var hadNamespaces atomic.Bool

// isShortage tells a passing failure from a host that refuses.
func isShortage(err error) bool {
	return hadNamespaces.Load() || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}

func inUserNamespace(flags uintptr) *syscall.SysProcAttr {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	return &syscall.SysProcAttr{
		Cloneflags: flags | unix.CLONE_NEWUSER, UidMappings: same(os.Geteuid()), GidMappings: same(os.Getegid()),
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE},
	}
}

func fork(socket int, attributes *syscall.SysProcAttr) (pid int, err error) {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(null)
	defer wire.RelaxTimers()()
	attributes.Setsid = true // Ctrl-C is for ael alone, which then stops the program in good order.
	return syscall.ForkExec(home.Helper("ael-box"), []string{"ael-box"}, &syscall.ProcAttr{
		Dir: "/", Env: []string{"GOMAXPROCS=2"}, Sys: attributes,
		Files: []uintptr{uintptr(null), uintptr(null), uintptr(null), uintptr(socket)},
	})
}

func (h *helper) shows(events int16) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(h.conn), Events: events}}, 0)
	return ready > 0
}

// awaitCleanUp tells the helper to end, and waits until it has closed its side.
func (h *helper) awaitCleanUp() {
	_ = unix.Shutdown(int(h.conn), unix.SHUT_WR)
	for {
		_, descriptors, err := h.conn.Receive()
		if wire.CloseAll(descriptors); err != nil {
			return
		}
	}
}

func (h *helper) hangUp() {
	// A child that is between fork and exec holds the socket too, so closing alone might not be seen.
	_ = unix.Shutdown(int(h.conn), unix.SHUT_RDWR)
	unix.Close(int(h.conn))
	h.close()
}

func (h *helper) end() {
	h.hangUp()
	for {
		if _, err := unix.Wait4(h.pid, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
