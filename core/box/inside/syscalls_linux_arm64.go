package inside

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// The calls behind the C library's link and unlink, and the indexes of their paths.
const sysLink, sysUnlink, firstPath, secondPath = unix.SYS_LINKAT, unix.SYS_UNLINKAT, 1, 3

var (
	forks, olderFreeing []uint32
	// modeSetters gives the index of each call's mode.
	modeSetters = map[uint32]uint32{unix.SYS_FCHMOD: 1, unix.SYS_FCHMODAT: 2, unix.SYS_FCHMODAT2: 2, unix.SYS_MKNODAT: 2}
	// opens gives the index of each call's flags.
	opens            = map[uint32]uint32{unix.SYS_OPENAT: 2}
	olderFileChanges []fileChange
)
