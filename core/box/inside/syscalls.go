//go:build linux && (amd64 || arm64)

package inside

import (
	"os"

	"golang.org/x/sys/unix"
)

// installFilter closes what Landlock and this box's namespaces leave open, for
// the calling thread and all it starts. The listener, if above zero, is for [box.guard].
func (b *box) installFilter() (listener int, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, failed("give up privileges", err)
	}
	f := newFilter()
	// These reach past the other rules, or keep things from one run to the next.
	// Programs expect kernels that lack them.
	f.each(absent, unix.SYS_IO_URING_SETUP, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK)
	f.each(deny, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_SETNS)
	filterSetUserID(f)
	if b.Limits.Temp > 0 {
		f.each(ask, freeing...)
	}
	b.filterSpawning(f)
	b.filterSockets(f)
	b.filterProcesses(f)
	if !b.Namespaces {
		b.filterFileChanges(f)
		filterSharedMemory(f)
	}
	return f.install(b.abi)
}

// filterSetUserID keeps a program from leaving a file that gives others its user's rights.
func filterSetUserID(f *filter) {
	f.each(absent, unix.SYS_OPENAT2) // Its flags and mode are in memory.
	for call, mode := range modeSetters {
		f.rule(deny, call, has(mode, unix.S_ISUID))
	}
	for call, flags := range opens {
		f.rule(deny, call, has(flags, unix.O_CREAT), has(flags+1, unix.S_ISUID))
		f.rule(deny, call, has(flags, unix.O_TMPFILE), has(flags+1, unix.S_ISUID))
	}
}

// freeing are the calls before which a full temporary folder is noted, lest it be emptied unseen.
var freeing = append([]uint32{unix.SYS_UNLINKAT, unix.SYS_FTRUNCATE, unix.SYS_EXIT_GROUP}, olderFreeing...)

func (b *box) filterSpawning(f *filter) {
	f.rule(deny, unix.SYS_UNSHARE, has(0, unix.CLONE_NEWUSER))
	f.rule(deny, unix.SYS_CLONE, has(0, unix.CLONE_NEWUSER))
	// A filter cannot read the flags of clone3, and libraries fall back to clone.
	// The starting thread needs it to start a program inside a version 2 control group.
	if !b.startsDirectly() || !b.Limits.Unified {
		f.each(absent, unix.SYS_CLONE3)
	}
	if b.NoSpawn {
		f.rule(deny, unix.SYS_CLONE, test{0, unix.CLONE_THREAD, 0})
		f.each(deny, forks...)
	}
}

func (b *box) filterSockets(f *filter) {
	if b.abi < abiSocketPaths {
		// A datagram names its destination in memory, at every send.
		const typeMask = 0xf
		for _, call := range []uint32{unix.SYS_SOCKET, unix.SYS_SOCKETPAIR} {
			f.rule(deny, call, is(0, unix.AF_UNIX), test{1, typeMask, unix.SOCK_DGRAM})
			f.rule(deny, call, is(0, unix.AF_UNIX), test{1, typeMask, unix.SOCK_RAW})
		}
		f.each(ask, unix.SYS_CONNECT)
	}
	f.rule(allow, unix.SYS_SOCKET, is(0, unix.AF_UNIX))
	if b.Namespaces || b.AnyNetwork {
		f.rule(allow, unix.SYS_SOCKET, is(0, unix.AF_INET))
		f.rule(allow, unix.SYS_SOCKET, is(0, unix.AF_INET6))
		f.rule(allow, unix.SYS_SOCKET, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE))
	}
	f.each(unix.SECCOMP_RET_ERRNO|uint32(unix.ENETUNREACH), unix.SYS_SOCKET)
}

var (
	// The first argument of these is a process or thread.
	signalling = []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_OPEN}
	// So it is of these, where 0 is the caller.
	adjusting = []uint32{unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR}
	// These take a kind of target, and then the target.
	prioritizing = []uint32{unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET}
)

func (b *box) filterProcesses(f *filter) {
	if b.Namespaces {
		// Any thread of the helper would do to lower the limits that the next program inherits.
		f.rule(allow, unix.SYS_PRLIMIT64, is(0, 0))
		f.rule(allow, unix.SYS_PRLIMIT64, is(2, 0))
		f.each(deny, unix.SYS_PRLIMIT64)
		if b.startsDirectly() {
			protectStarter(f)
		}
		return
	}
	if b.abi < abiScopes {
		f.each(ask, signalling...)
		f.rule(deny, unix.SYS_FCNTL, is(1, unix.F_SETOWN))
		f.rule(deny, unix.SYS_FCNTL, is(1, unix.F_SETOWN_EX))
		const setSocketOwner = 0x8901 // FIOSETOWN
		f.rule(deny, unix.SYS_IOCTL, is(1, setSocketOwner))
		f.rule(deny, unix.SYS_IOCTL, is(1, unix.SIOCSPGRP))
	}
	for _, call := range adjusting {
		f.rule(allow, call, is(0, 0))
	}
	const ioPriorityOfProcess = 1
	f.each(ask, adjusting...)
	f.rule(allow, unix.SYS_SETPRIORITY, is(0, unix.PRIO_PROCESS), is(1, 0))
	f.rule(allow, unix.SYS_IOPRIO_SET, is(0, ioPriorityOfProcess), is(1, 0))
	f.each(deny, prioritizing...)
}

// protectStarter keeps programs from the one thread that shares their Landlock
// domain, and from which the next program inherits.
func protectStarter(f *filter) {
	protect(f, os.Getpid())
	protect(f, unix.Gettid())
	const ioPriorityOfUser = 3
	f.rule(deny, unix.SYS_SETPRIORITY, is(0, unix.PRIO_USER))
	f.rule(deny, unix.SYS_IOPRIO_SET, is(0, ioPriorityOfUser))
}

func protect(f *filter, thread int) {
	for _, call := range append(signalling, adjusting...) {
		f.rule(deny, call, is(0, uint32(thread)))
	}
	for _, call := range prioritizing {
		f.rule(deny, call, is(1, uint32(thread)))
	}
}

// filterFileChanges is for a host with no read-only mounts: Landlock does not
// cover a file's mode, owner, times or attributes, nor at first its length.
func (b *box) filterFileChanges(f *filter) {
	for _, change := range fileChanges {
		f.rule(ask, change.call)
	}
	f.each(absent, unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT, sysFileSetattr)
	const setExtendedFlags = 0x401c5820 // FS_IOC_FSSETXATTR
	f.rule(deny, unix.SYS_IOCTL, is(1, unix.FS_IOC_SETFLAGS))
	f.rule(deny, unix.SYS_IOCTL, is(1, setExtendedFlags))
	if b.abi < abiTruncate {
		for call, flags := range opens {
			f.rule(deny, call, test{flags, unix.O_TRUNC | unix.O_ACCMODE, unix.O_TRUNC | unix.O_RDONLY})
			f.rule(deny, call, has(flags, unix.O_TRUNC|unix.O_ACCMODE))
		}
	}
}

const sysFileSetattr = 469

// A fileChange says which arguments of a system call name its file. With no
// path, or a null one, the file is the descriptor itself.
type fileChange struct {
	call uint32
	// Each of these is an argument's index, or none.
	descriptor, path, flags int
	noFollow                bool
}

const none = -1

var fileChanges = append([]fileChange{
	{unix.SYS_FCHMOD, 0, none, none, false}, {unix.SYS_FCHMODAT, 0, 1, none, false}, {unix.SYS_FCHMODAT2, 0, 1, 3, false},
	{unix.SYS_FCHOWN, 0, none, none, false}, {unix.SYS_FCHOWNAT, 0, 1, 4, false},
	{unix.SYS_UTIMENSAT, 0, 1, 3, false}, {unix.SYS_TRUNCATE, none, 0, none, false},
	{unix.SYS_SETXATTR, none, 0, none, false}, {unix.SYS_LSETXATTR, none, 0, none, true}, {unix.SYS_FSETXATTR, 0, none, none, false},
	{unix.SYS_REMOVEXATTR, none, 0, none, false}, {unix.SYS_LREMOVEXATTR, none, 0, none, true}, {unix.SYS_FREMOVEXATTR, 0, none, none, false},
}, olderFileChanges...)
