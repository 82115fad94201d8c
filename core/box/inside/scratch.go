//go:build linux && (amd64 || arm64)

package inside

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/fspath"
)

// scratch is the folders that a run may fill, and that the next finds empty.
type scratch struct {
	root     string
	onHost   bool
	limited  bool
	seenFull atomic.Bool
	// mountedAt are the other places where a box shows these folders.
	mountedAt []string
	// untouched is how each of the folders looks when nothing has used it.
	untouched [3]unix.Stat_t
}

func (s *scratch) temp() string       { return s.root + "/tmp" }
func (s *scratch) home() string       { return s.root + "/home" }
func (s *scratch) shared() string     { return s.root + "/shm" }
func (s *scratch) folders() [3]string { return [3]string{s.temp(), s.home(), s.shared()} }

func (s *scratch) createInBox(limit int64) error {
	s.root = scratchInBox
	if err := errors.Join(os.Mkdir(s.root, 0o755), s.mount(limit)); err != nil {
		return err
	}
	return s.makeFolders()
}

func (s *scratch) createOnHost(root string, limit int64) error {
	if err := os.Mkdir(root, 0o700); err != nil {
		return err
	}
	s.root, s.onHost = root, true
	// The lock lasts as long as this process. A later ael removes a folder that has none.
	if held, err := unix.Open(root, unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Flock(held, unix.LOCK_EX)
	}
	if limit > 0 {
		if err := s.mount(limit); err != nil {
			return lackOfNamespaces(err)
		}
	}
	return s.makeFolders()
}

func (s *scratch) mount(limit int64) error {
	options := "mode=755"
	if limit > 0 {
		// One page more than the limit, so that a full disk means the limit was passed and not just met.
		// Empty files take memory too, so their number is bounded as well.
		options += ",size=" + strconv.FormatInt(limit+int64(os.Getpagesize()), 10) + ",nr_inodes=" + strconv.FormatInt(limit/1024+1024, 10)
	}
	err := unix.Mount("tmpfs", s.root, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOATIME, options)
	s.limited = limit > 0 && err == nil
	return failed("mount the temporary folder", err)
}

func (s *scratch) makeFolders() error {
	for i, folder := range s.folders() {
		if err := errors.Join(os.Mkdir(folder, 0o700), s.markUntouched(i)); err != nil {
			return err
		}
	}
	return nil
}

// markUntouched dates a folder long ago, so that a change shows however coarse the clock is.
func (s *scratch) markUntouched(i int) error {
	folder, longAgo := s.folders()[i], unix.Timespec{Sec: 1e9}
	return errors.Join(unix.UtimesNano(folder, []unix.Timespec{longAgo, longAgo}), unix.Lstat(folder, &s.untouched[i]))
}

// full reports whether the temp limit has been seen passed in this run.
func (s *scratch) full() bool {
	var disk unix.Statfs_t
	if s.limited && unix.Statfs(s.root, &disk) == nil && (disk.Bavail == 0 || disk.Ffree == 0) {
		s.seenFull.Store(true)
	}
	return s.seenFull.Load()
}

// keep opens a regular file that the program left, following no link.
func (s *scratch) keep(name string) (descriptors []int) {
	if name == "" {
		return nil
	}
	fd, err := unix.Open(s.temp()+"/"+path.Base(name), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil
	}
	return []int{fd}
}

// clear empties the folders in place, since rules and mounts hold on to them.
func (s *scratch) clear() error {
	s.seenFull.Store(false)
	for i, folder := range s.folders() {
		var now unix.Stat_t
		if err := unix.Lstat(folder, &now); err != nil || now.Mode&unix.S_IFMT != unix.S_IFDIR {
			// Only an unconfined program can take a folder away.
			_ = os.Remove(folder)
			if err := os.Mkdir(folder, 0o700); err != nil {
				return err
			}
		}
		attributes := ownAttributes(folder)
		if now == s.untouched[i] && len(attributes) == 0 {
			continue
		}
		err := empty(folder)
		for _, name := range attributes {
			err = errors.Join(err, unix.Lremovexattr(folder, name))
		}
		if err := errors.Join(err, s.markUntouched(i)); err != nil {
			return err
		}
	}
	return nil
}

// ownAttributes lists the extended attributes that a program could have set.
func ownAttributes(path string) (names []string) {
	size, _ := unix.Llistxattr(path, nil)
	if size <= 0 {
		return nil
	}
	list := make([]byte, size)
	_, _ = unix.Llistxattr(path, list)
	for name := range strings.SplitSeq(string(list), "\x00") {
		if strings.HasPrefix(name, "user.") || strings.HasPrefix(name, "system.posix_acl") {
			names = append(names, name)
		}
	}
	return names
}

func empty(folder string) error {
	if err := os.Chmod(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if root.RemoveAll(entry.Name()) != nil {
			unlock(root, entry.Name())
			err = errors.Join(err, root.RemoveAll(entry.Name()))
		}
	}
	return err
}

// unlock gives back the folders that a program made read-only, as Go's module cache does.
func unlock(parent *os.Root, name string) {
	_ = parent.Chmod(name, 0o700)
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer folder.Close()
	entries, _ := fs.ReadDir(folder.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(folder, entry.Name())
		}
	}
}

func (s *scratch) holds(path string) bool {
	return fspath.Within(path, s.root) || slices.ContainsFunc(s.mountedAt, func(place string) bool { return fspath.Within(path, place) })
}

func (s *scratch) remove() {
	if !s.onHost {
		return
	}
	if s.limited {
		_ = unix.Unmount(s.root, unix.MNT_DETACH)
	}
	_ = errors.Join(empty(s.root), os.Remove(s.root))
}
