//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/fspath"
)

// scratchInBox is not below /tmp, where it could hide a project or, through its rule, expose one.
const scratchInBox = "/ael-run"

func (b *box) prepareFiles() error {
	if b.Namespaces {
		// Unmounts on the host still arrive, so that a box keeps no disk busy.
		if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
			return lackOfNamespaces(failed("mount in a new namespace", err))
		}
	}
	if b.Namespaces && b.Confined {
		return b.enterNewRoot()
	}
	if err := b.scratch.createOnHost(b.HostTemp+"/"+b.Name, b.Limits.Temp); err != nil || !b.Confined {
		return err
	}
	b.allow(wire.Write, b.scratch.temp(), b.scratch.home())
	return nil
}

func lackOfNamespaces(err error) error {
	if errors.Is(err, os.ErrPermission) || errors.Is(err, unix.ENOSYS) {
		return lack{err, wire.LacksNamespaces}
	}
	return err
}

// enterNewRoot builds a root that holds only what is granted. It is mounted on
// top of the old one, so until the chroot absolute paths lead to the host's
// files and relative paths to the box's.
func (b *box) enterNewRoot() error {
	root, err := newTmpfs()
	if err != nil {
		return lackOfNamespaces(failed("mount a new root", err))
	}
	defer unix.Close(root)
	if err := unix.MoveMount(root, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return lackOfNamespaces(failed("mount a new root", err))
	}
	if err := errors.Join(unix.Fchdir(root), unix.Mkdir("proc", 0o755)); err != nil {
		return failed("enter the new root", err)
	}
	if err := unix.Mount("proc", "proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "hidepid=ptraceable"); err != nil {
		return lackOfNamespaces(failed("mount /proc", err))
	}
	if err := b.mountGrants(); err != nil {
		return err
	}
	if err := unix.Chroot("."); err != nil {
		return lackOfNamespaces(failed("enter the new root", err))
	}
	if err := b.mountOwn(); err != nil {
		return err
	}
	return failed("make the root read-only", unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

func newTmpfs() (int, error) {
	config, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(config)
	if err := errors.Join(unix.FsconfigSetString(config, "mode", "755"), unix.FsconfigCreate(config)); err != nil {
		return 0, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
}

func (b *box) mountGrants() error {
	for _, mount := range b.Mounts {
		if err := bind(mount.Path, "."+mount.Path, mount.Access); err != nil && !errors.Is(err, unix.ENOENT) {
			return failed("mount "+mount.Path, err)
		}
	}
	for _, link := range b.Links {
		if err := errors.Join(os.MkdirAll("."+path.Dir(link.Path), 0o755), os.Symlink(link.Target, "."+link.Path)); err != nil {
			return err
		}
	}
	return nil
}

// bind shows source at target, which it makes if need be. A link at target is covered, not followed.
func bind(source, target string, access wire.Access) error {
	fd, err := openExactly(source)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	tree, err := unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID, Propagation: unix.MS_PRIVATE}
	if access != wire.Write {
		attributes.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if access != wire.Device {
		attributes.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attributes); err != nil {
		return err
	}
	if err := makeMountPoint(target, isFolder(fd)); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func makeMountPoint(target string, folder bool) error {
	if _, err := os.Lstat(target); err == nil {
		return nil
	}
	if folder {
		return os.MkdirAll(target, 0o755)
	}
	return errors.Join(os.MkdirAll(path.Dir(target), 0o755), unix.Mknod(target, unix.S_IFREG|0o644, 0))
}

// mountOwn adds what belongs to this box alone.
func (b *box) mountOwn() error {
	if err := b.scratch.createInBox(b.Limits.Temp); err != nil {
		return err
	}
	for target, source := range map[string]string{"/tmp": b.scratch.temp(), "/dev/shm": b.scratch.shared()} {
		// A rule reaches all that is mounted below it, so these are left out when they hold a grant.
		if b.holdsGrant(target) {
			continue
		}
		if err := bind(source, target, wire.Write); err == nil {
			b.scratch.mountedAt = append(b.scratch.mountedAt, target)
		} else if !errors.Is(err, unix.EROFS) {
			return failed("mount "+target, err)
		}
	}
	// Without these, only programs that open terminals of their own are affected.
	if unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=666") == nil {
		b.allow(wire.Device, "/dev/pts")
		if info, err := os.Lstat("/dev/ptmx"); err == nil && info.Mode()&os.ModeDevice != 0 {
			b.allow(wire.Device, "/dev/ptmx")
		}
	}
	if b.ownNetwork() {
		if err := b.mountNameFiles(); err != nil {
			return err
		}
	}
	b.allow(wire.Read, "/proc")
	b.allow(wire.Write, b.scratch.temp(), b.scratch.home(), b.scratch.shared())
	return nil
}

func (b *box) holdsGrant(folder string) bool {
	return slices.ContainsFunc(b.Rules, func(rule wire.Grant) bool { return fspath.Within(rule.Path, folder) }) ||
		slices.ContainsFunc(b.Links, func(link wire.Link) bool { return fspath.Within(link.Path, folder) })
}

// mountNameFiles points name lookups at the box's own resolver.
func (b *box) mountNameFiles() error {
	hostname, _ := os.Hostname()
	for name, text := range map[string]string{
		"hosts":         "127.0.0.1 localhost\n::1 localhost\n127.0.0.1 " + hostname + "\n",
		"resolv.conf":   "nameserver 127.0.0.1\nsearch .\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
	} {
		if _, err := os.Lstat("/etc/" + name); err != nil {
			continue
		}
		if err := os.WriteFile("/."+name, []byte(text), 0o444); err != nil {
			return err
		}
		if err := bind("/."+name, "/etc/"+name, wire.Read); err != nil {
			return failed("mount /etc/"+name, err)
		}
		b.allow(wire.Read, "/."+name)
	}
	return nil
}
