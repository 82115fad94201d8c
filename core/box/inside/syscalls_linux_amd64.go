package inside

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

// The calls behind the C library's link and unlink, and the indexes of their paths.
const sysLink, sysUnlink, firstPath, secondPath = unix.SYS_LINK, unix.SYS_UNLINK, 0, 1

var (
	forks        = []uint32{unix.SYS_FORK, unix.SYS_VFORK}
	olderFreeing = []uint32{unix.SYS_UNLINK}
	// modeSetters gives the index of each call's mode.
	modeSetters = map[uint32]uint32{
		unix.SYS_FCHMOD: 1, unix.SYS_FCHMODAT: 2, unix.SYS_FCHMODAT2: 2, unix.SYS_MKNODAT: 2, unix.SYS_CHMOD: 1, unix.SYS_MKNOD: 1, unix.SYS_CREAT: 1,
	}
	// opens gives the index of each call's flags.
	opens            = map[uint32]uint32{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}
	olderFileChanges = []fileChange{
		{unix.SYS_CHMOD, none, 0, none, false}, {unix.SYS_CHOWN, none, 0, none, false}, {unix.SYS_LCHOWN, none, 0, none, true},
		{unix.SYS_UTIME, none, 0, none, false}, {unix.SYS_UTIMES, none, 0, none, false}, {unix.SYS_FUTIMESAT, 0, 1, none, false},
	}
)
