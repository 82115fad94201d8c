package box

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/schemas/run"
)

// A Box confines each run with Landlock and a network namespace, and refuses all else.
type Box struct {
	policy Policy
	root   string
}

// Open refuses what this version cannot enforce.
func Open(p Policy) (*Box, error) {
	if p.Limits.Memory+p.Limits.Temp != 0 || p.Limits.CPU != 0 || p.Limits.Processes != 0 || p.NoSpawn || len(p.Network)+len(p.Sockets)+len(p.Devices) > 0 {
		return nil, run.Problemf(run.Unavailable, "this ael enforces only read and write grants")
	}
	root, err := os.MkdirTemp("/tmp", "ael-")
	return &Box{p, root}, err
}

// Temp is the private temporary folder.
func (b *Box) Temp() string { return b.root + "/tmp" }

// Home is the private home folder.
func (b *Box) Home() string { return b.root + "/home" }

// Enforced names what holds.
func (b *Box) Enforced() []string {
	if b.policy.Unconfined {
		return []string{"unconfined"}
	}
	return []string{"files", "network"}
}

// Close removes the private folders.
func (b *Box) Close() { _ = os.RemoveAll(b.root) }

// Run runs one program.
func (b *Box) Run(ctx context.Context, c Command) (exit Exit, err error) {
	if c.Window != nil {
		return exit, run.Problemf(run.Unavailable, "this ael has no terminals")
	}
	if err := errors.Join(os.Mkdir(b.Temp(), 0o700), os.Mkdir(b.Home(), 0o700)); err != nil {
		return exit, err
	}
	defer os.RemoveAll(b.Temp())
	defer os.RemoveAll(b.Home())
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread() // The confined thread ends with this goroutine.
		defer close(done)
		exit, err = b.run(ctx, c)
	}()
	<-done
	if c.Keep != "" {
		exit.Kept, _ = os.OpenFile(b.Temp()+"/"+c.Keep, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	}
	return exit, err
}

func (b *Box) run(ctx context.Context, c Command) (Exit, error) {
	command := &exec.Cmd{Path: c.Path, Args: append([]string{c.Path}, c.Args...), Dir: c.Dir}
	command.Env = append([]string{"HOME=" + b.Home(), "TMPDIR=" + b.Temp()}, c.Env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	var stopped atomic.Bool
	kill := func(signal syscall.Signal) { _ = syscall.Kill(-command.Process.Pid, signal) }
	var readers, ends []*os.File
	for range 3 {
		r, w, _ := os.Pipe()
		readers, ends = append(readers, r), append(ends, w)
	}
	stdin, feed, _ := os.Pipe()
	defer feed.Close()
	command.Stdin, command.Stdout, command.Stderr, command.ExtraFiles = stdin, ends[0], ends[1], []*os.File{nil}
	if c.Reply != nil {
		command.ExtraFiles[0] = ends[2]
	}
	if c.File != nil {
		command.ExtraFiles, command.Path = append(command.ExtraFiles, c.File), "/proc/self/fd/4"
	}
	var err error
	if !b.policy.Unconfined {
		if !b.policy.AnyNetwork {
			command.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
		}
		err = b.confine()
	}
	if err == nil {
		err = command.Start()
	}
	for _, file := range append(ends, stdin) {
		file.Close()
	}
	if err != nil {
		return Exit{}, run.Problemf(run.NotStarted, "%v", err)
	}
	go func() {
		if c.Stdin != nil {
			_, _ = io.Copy(feed, c.Stdin)
		}
		feed.Close()
	}()
	copied := make(chan struct{}, 3)
	for i, to := range []io.Writer{c.Stdout, c.Stderr, c.Reply} {
		go func() {
			if to == nil {
				to = io.Discard
			}
			if _, err := io.Copy(struct{ io.Writer }{to}, readers[i]); err != nil {
				stopped.Store(true)
				kill(syscall.SIGKILL)
			}
			readers[i].Close()
			copied <- struct{}{}
		}()
	}
	over := make(chan struct{})
	defer context.AfterFunc(ctx, func() {
		stopped.Store(true)
		kill(syscall.SIGTERM)
		select {
		case <-over:
		case <-time.After(c.Grace):
			kill(syscall.SIGKILL)
		}
	})()
	_ = command.Wait()
	close(over)
	kill(syscall.SIGKILL)
	for range 3 {
		<-copied
	}
	status := command.ProcessState.Sys().(syscall.WaitStatus)
	exit := Exit{Code: status.ExitStatus(), Stopped: stopped.Load()}
	if status.Signaled() {
		exit.Signal = unix.SignalName(status.Signal())
	}
	return exit, nil
}

func (b *Box) confine() error {
	const all, list = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1, unix.LANDLOCK_ACCESS_FS_READ_DIR
	const read = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | list
	handled := uint64(all)
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	p := b.policy
	for rights, paths := range map[uint64][]string{
		list: p.Visible,
		read: slices.Concat(p.Read, p.Exact, []string{"/usr", "/lib", "/lib64", "/bin", "/etc", "/proc", "/sys", "/dev/urandom", "/dev/random"}),
		all:  slices.Concat(p.Write, p.ExactWrite, []string{b.root, "/dev/null", "/dev/zero"}),
	} {
		for _, path := range paths {
			fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
			if err != nil {
				continue
			}
			rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				rule.Allowed_access &= read&^list | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
			}
			_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
			unix.Close(fd)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// A Pool hands out boxes of one policy.
type Pool struct{ policy Policy }

// NewPool starts nothing.
func NewPool(p Policy) *Pool { return &Pool{p} }

// Get opens a box.
func (p *Pool) Get() (*Box, error) { return Open(p.policy) }

// Put closes a box.
func (p *Pool) Put(b *Box) { b.Close() }

// Close has nothing to end.
func (p *Pool) Close() {}
