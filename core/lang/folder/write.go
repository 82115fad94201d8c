package folder

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// mayChange refuses a .ael file, since each one below a project is a part of its program.
func (f *Folder) mayChange(name string) error {
	if !f.writable {
		return refuse(Denied, name, "the folder is granted for reading only", `give it access: "write" in ael.cue`)
	}
	if strings.EqualFold(filepath.Ext(filepath.Clean(name)), ".ael") {
		return refuse(Denied, name, "a node may not change a .ael file", "use another ending")
	}
	return nil
}

// destination follows links to the file that a write changes, and makes the folders above it.
func (f *Folder) destination(name string) (target string, existing fs.FileInfo, err error) {
	if err := f.mayChange(name); err != nil {
		return "", nil, err
	}
	// This refuses a way out, and a loop of links, before anything is made.
	existing, err = f.root.Stat(name)
	if err == nil && !existing.Mode().IsRegular() {
		return "", nil, notPlain(name)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	const mostLinks = 40
	for range mostLinks {
		link, err := f.root.Readlink(name)
		if err != nil {
			break
		}
		dir, _ := filepath.Split(name)
		name = dir + link
	}
	if err := f.mayChange(name); err != nil {
		return "", nil, err
	}
	dir, base := filepath.Split(name)
	switch {
	case !filepath.IsLocal(name) && existing == nil:
		return "", nil, refuse(Denied, name, "this path leads out of the folder", "name a file inside it")
	case base == "":
		return "", nil, notPlain(name)
	case dir != "" && existing == nil:
		err = f.root.MkdirAll(dir, 0o777)
	default:
		err = nil
	}
	return name, existing, err
}

// Write makes or replaces a file. A reader sees all of the old one or all of the new one.
func (f *Folder) Write(name, data string) error { return f.explain(name, f.write(name, data)) }

func (f *Folder) write(name, data string) error {
	name, existing, err := f.destination(name)
	if err != nil {
		return err
	}
	dir, _ := filepath.Split(name)
	draft := dir + ".ael-" + rand.Text()
	file, err := f.openFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if existing != nil {
		err = file.Chmod(existing.Mode().Perm())
	}
	if err == nil {
		_, err = file.WriteString(data)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = f.root.Rename(draft, name)
	}
	if err != nil {
		_ = f.root.Remove(draft) // The first error is the one to tell.
	}
	return err
}

// Append adds to a file, which it makes if there is none.
func (f *Folder) Append(name, data string) error {
	target, _, err := f.destination(name)
	if err != nil {
		return f.explain(name, err)
	}
	file, err := f.openFile(target, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err == nil {
		_, err = file.WriteString(data)
		err = errors.Join(err, file.Close())
	}
	return f.explain(name, err)
}

// Remove deletes a file, a link or an empty folder.
func (f *Folder) Remove(name string) error {
	if err := f.mayChange(name); err != nil {
		return err
	}
	return f.explain(name, f.root.Remove(name))
}
