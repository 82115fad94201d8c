//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
)

// The versions of Landlock that brought what is relied on here.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiDeviceIoctl = 5
	abiScopes      = 6
	abiSocketPaths = 9
)

const (
	mayRead = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	mayEdit = landlock.AccessFSWriteFile | landlock.AccessFSTruncate
	mayMake = landlock.AccessFSRemoveDir | landlock.AccessFSRemoveFile | landlock.AccessFSRefer | landlock.AccessFSMakeDir |
		landlock.AccessFSMakeReg | landlock.AccessFSMakeSock | landlock.AccessFSMakeFifo | landlock.AccessFSMakeSym
	// onFiles are the rights that make sense on what is not a folder.
	onFiles = landlock.AccessFSExecute | landlock.AccessFSReadFile | mayEdit | landlock.AccessFSIoctlDev | landlock.AccessFSResolveUnix
)

var rightsOf = [...]uint64{
	wire.Reach:   0,
	wire.List:    landlock.AccessFSReadDir,
	wire.Read:    mayRead,
	wire.Write:   mayRead | mayEdit | mayMake,
	wire.Device:  landlock.AccessFSReadFile | landlock.AccessFSReadDir | mayEdit | landlock.AccessFSIoctlDev,
	wire.Connect: landlock.AccessFSResolveUnix,
}

// findFacilities fails if this kernel has no Landlock or no seccomp.
func (b *box) findFacilities() (err error) {
	if b.abi, err = landlock.LandlockGetABIVersion(); err != nil {
		return lack{failed("use Landlock", err), wire.LacksLandlock}
	}
	if err := haveSeccomp(); err != nil {
		return lack{failed("use seccomp", err), wire.LacksSeccomp}
	}
	return nil
}

// restrictThread holds the calling thread, and all it starts, to a ruleset for
// good. It follows [box.installFilter].
func restrictThread(ruleset int) error {
	defer unix.Close(ruleset)
	if err := landlock.LandlockRestrictSelf(ruleset, 0); err != nil {
		return failed("enter Landlock", err)
	}
	return failed("drop capabilities", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]))
}

// dropAmbientCapabilities keeps an unconfined program from what the helper was lent to mount with.
func dropAmbientCapabilities() error {
	return failed("drop capabilities", unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
}

func (b *box) makeRuleset() (int, error) {
	handled := landlock.RulesetAttr{HandledAccessFS: landlock.AccessFSRefer - 1} // all of the first version
	for abi, right := range map[int]uint64{
		abiRefer: landlock.AccessFSRefer, abiTruncate: landlock.AccessFSTruncate,
		abiDeviceIoctl: landlock.AccessFSIoctlDev, abiSocketPaths: landlock.AccessFSResolveUnix,
	} {
		if b.abi >= abi {
			handled.HandledAccessFS |= right
		}
	}
	if b.abi >= abiScopes {
		handled.Scoped = landlock.ScopeSignal | landlock.ScopeAbstractUnixSocket
	}
	ruleset, err := landlock.LandlockCreateRuleset(&handled, 0)
	if err != nil {
		return 0, lack{failed("use Landlock", err), wire.LacksLandlock}
	}
	for _, rule := range b.Rules {
		if err := addRule(ruleset, rule, handled.HandledAccessFS); err != nil {
			return 0, failed("grant "+rule.Path, err)
		}
	}
	return ruleset, nil
}

func addRule(ruleset int, rule wire.Grant, handled uint64) error {
	fd, err := openExactly(rule.Path)
	if errors.Is(err, unix.ENOENT) {
		return nil // It was removed a moment ago, and no rule is needed to deny it.
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rights := rightsOf[rule.Access] & handled
	if !isFolder(fd) {
		rights &= onFiles
	}
	if rights == 0 {
		return nil
	}
	return landlock.LandlockAddPathBeneathRule(ruleset, &landlock.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0)
}

func (b *box) allow(access wire.Access, paths ...string) {
	for _, path := range paths {
		b.Rules = append(b.Rules, wire.Grant{Path: path, Access: access})
	}
}

// openExactly fails if a part of the path has become a link since the core looked.
func openExactly(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func isFolder(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}
