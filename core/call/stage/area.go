package stage

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// areaName is the folder that holds the staging areas of all runs that write
// under one folder. It is there, not in ael's own, so that a move is a rename.
const areaName = ".ael-staging"

// An area is one run's staging folder. Its lock tells it from one that a
// killed ael left behind.
type area struct {
	root *os.Root
	name string
	lock *flock.Flock
}

func openArea(under string) (*area, error) {
	return openAreaAmong(under, areaName, "", 0o777)
}

// openAreaAmong first removes the abandoned areas in folder, whose names start with prefix.
func openAreaAmong(under, folder, prefix string, mode fs.FileMode) (*area, error) {
	root, err := os.OpenRoot(under)
	if err != nil {
		return nil, err
	}
	sweep(root, folder, prefix)
	// Another run may sweep the new folder away before it is locked.
	for range 20 {
		a := areaAt(root, filepath.Join(folder, prefix+rand.Text()))
		if err = a.claim(mode); err == nil {
			return a, nil
		}
		_ = a.lock.Close()
	}
	return nil, errors.Join(err, root.Close())
}

func areaAt(root *os.Root, name string) *area {
	return &area{root: root, name: name, lock: flock.New(filepath.Join(root.Name(), name), flock.SetFlag(os.O_RDONLY))}
}

func (a *area) claim(mode fs.FileMode) error {
	if err := a.root.MkdirAll(a.name, mode); err != nil {
		return err
	}
	if err := a.lock.Lock(); err != nil {
		return err
	}
	return a.root.Mkdir(a.granted(), 0o700)
}

// granted is the part that the program may write.
func (a *area) granted() string { return filepath.Join(a.name, "out") }

func (a *area) close() {
	a.remove()
	_ = a.root.Remove(areaName) // It stays while other runs use it.
	_ = a.root.Close()
}

func (a *area) remove() {
	if a.root.RemoveAll(a.name) != nil {
		// The program may have left folders that their owner cannot enter or change.
		_ = fs.WalkDir(a.root.FS(), filepath.ToSlash(a.name), func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = a.root.Chmod(path, 0o700)
			}
			return nil
		})
		_ = a.root.RemoveAll(a.name)
	}
	_ = a.lock.Close()
}

func sweep(root *os.Root, folder, prefix string) {
	entries, _ := fs.ReadDir(root.FS(), folder)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		left := areaAt(root, filepath.Join(folder, entry.Name()))
		if free, _ := left.lock.TryLock(); free {
			left.remove()
		}
	}
}
