package stage

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/ael-lang/ael/core/scratch"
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

// openArea first removes the abandoned ones.
func openArea(under string) (*area, error) {
	root, err := os.OpenRoot(under)
	if err != nil {
		return nil, err
	}
	sweep(root)
	// Another run may sweep the new folder away before it is locked.
	for range 20 {
		a := areaAt(root, filepath.Join(areaName, rand.Text()))
		if err = a.claim(); err == nil {
			return a, nil
		}
		_ = a.lock.Close()
	}
	return nil, errors.Join(err, root.Close())
}

func areaAt(root *os.Root, name string) *area {
	return &area{root: root, name: name, lock: scratch.Lock(filepath.Join(root.Name(), name))}
}

func (a *area) claim() error {
	if err := a.root.MkdirAll(a.name, 0o777); err != nil {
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
	scratch.RemoveAll(a.root, a.name)
	_ = a.lock.Close()
}

func sweep(root *os.Root) {
	entries, _ := fs.ReadDir(root.FS(), areaName)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		left := areaAt(root, filepath.Join(areaName, entry.Name()))
		if free, _ := left.lock.TryLock(); free {
			left.remove()
		}
	}
}
