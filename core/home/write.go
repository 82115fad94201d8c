package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file so that a reader sees all of the old one or all of
// the new one, even after a crash. It makes the folder, for the user alone.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, mode, (*os.File).Sync)
}

// ReplaceCached is [Replace] for what can be made again: it does not wait for
// the disk, so a crash may leave the file empty or broken. It also prunes the file's folder.
func ReplaceCached(path string, data []byte) error {
	defer pruneIfDue(filepath.Dir(path))
	return replace(path, data, 0o600, func(*os.File) error { return nil })
}

func replace(path string, data []byte, mode fs.FileMode, sync func(*os.File) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), sync(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
