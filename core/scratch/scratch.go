// Package scratch makes temporary folders that do not outlast a killed ael for
// long: their user holds a lock, and a later process removes those that are free.
package scratch

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	prefix = "ael-scratch-"
	// NameLength is that of every [NewName].
	NameLength = len(prefix) + 16
)

// NewName is for a folder that its maker locks before putting anything in it.
func NewName() string { return (prefix + strings.ToLower(rand.Text()))[:NameLength] }

// Make returns a new private folder in parent.
func Make(parent string) (folder string, remove func(), err error) {
	folder = filepath.Join(parent, NewName())
	if err := os.Mkdir(folder, 0o700); err != nil {
		return "", nil, err
	}
	lock := Lock(folder)
	_ = lock.Lock() // Where folders cannot be locked, none is swept either.
	return folder, func() {
		removeFolder(folder)
		_ = lock.Close()
	}, nil
}

// Lock is a folder's lock, not yet taken.
func Lock(folder string) *flock.Flock { return flock.New(folder, flock.SetFlag(os.O_RDONLY)) }

// Sweep removes the scratch folders in parent that no live process holds.
func Sweep(parent string) { EachFree(parent, removeFolder) }

// EachFree holds each scratch folder in parent that no live process does, while it is acted on.
func EachFree(parent string, act func(folder string)) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		folder := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || len(entry.Name()) != NameLength || !strings.HasPrefix(entry.Name(), prefix) || justMade(folder) {
			continue
		}
		lock := Lock(folder)
		if free, _ := lock.TryLock(); free {
			act(folder)
		}
		_ = lock.Close()
	}
}

// justMade holds for a folder that may not be locked yet.
func justMade(folder string) bool {
	inside, _ := os.ReadDir(folder)
	info, err := os.Stat(folder)
	return err == nil && len(inside) == 0 && time.Since(info.ModTime()) < time.Minute
}

func removeFolder(folder string) {
	if root, err := os.OpenRoot(filepath.Dir(folder)); err == nil {
		RemoveAll(root, filepath.Base(folder))
		_ = root.Close()
	}
}

// RemoveAll also removes folders that a program left closed to their owner.
func RemoveAll(root *os.Root, name string) {
	if root.RemoveAll(name) == nil {
		return
	}
	_ = fs.WalkDir(root.FS(), filepath.ToSlash(name), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	_ = root.RemoveAll(name)
}
