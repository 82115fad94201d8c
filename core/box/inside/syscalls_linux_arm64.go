package inside

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

var (
	forks []uint32
	// opens gives the index of each call's flags.
	opens            = map[uint32]uint32{unix.SYS_OPENAT: 2}
	olderFileChanges []fileChange
)
