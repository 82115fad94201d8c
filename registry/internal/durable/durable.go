// Package durable puts files in place so that a crash or a power cut leaves
// the whole file or none of it.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// StagedPrefix starts the name of a file that is not in place yet.
const StagedPrefix = ".staged-"

// WriteFile replaces the file at path. It is staged in another folder of the
// same file system.
func WriteFile(staging, path string, data []byte) error {
	file, err := os.CreateTemp(staging, StagedPrefix+"*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if _, err := file.Write(data); err != nil {
		return errors.Join(err, file.Close())
	}
	return Commit(file, path)
}

// Commit closes a staged file and moves it to path.
func Commit(file *os.File, path string) error {
	if err := errors.Join(file.Chmod(0o644), file.Sync(), file.Close(), MakeFolder(filepath.Dir(path))); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// MakeFolder makes a folder and its parents.
func MakeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MakeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(filepath.Dir(dir))
}

// SyncFolder makes the names in a folder last.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Folders cannot be flushed there.
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
