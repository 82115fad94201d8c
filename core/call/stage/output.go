package stage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/scratch"
	"github.com/ael-lang/ael/schemas/run"
)

// An output is a file or folder that the program is to write.
type output struct {
	area *area
	// name is as the caller gave it. The others start at the area's root.
	name, staged, target string
	overwrite, isFolder  bool
	// found is how all at the target was when it was copied, or that nothing was there.
	found []fspath.Stamp
}

// copyExisting lets a program that appends, or edits in place, find what it
// would find if it ran on the original.
func (o *output) copyExisting(from, to string) error {
	root := o.area.root
	o.found = append(o.found, fspath.StampOf(filepath.Join(root.Name(), from)))
	info, err := root.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		err = o.copyFolder(from, to)
	case info.Mode().IsRegular():
		err = copyFile(root, from, to)
	default:
		return run.Problemf(run.BadInput, "%q cannot be staged: %s is a link or special file", o.name, from).Hintf("choose another name")
	}
	return errors.Join(err, root.Chmod(to, info.Mode().Perm()), root.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (o *output) copyFolder(from, to string) error {
	entries, err := fs.ReadDir(o.area.root.FS(), filepath.ToSlash(from))
	if err == nil {
		err = o.area.root.Mkdir(to, 0o700)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = o.copyExisting(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
	}
	return err
}

func copyFile(root *os.Root, from, to string) error {
	source, err := root.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := root.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// inspect lets only plain files and folders through: a link or a set-user-id
// file would act with the rights of whoever opens it later.
func (o *output) inspect() error {
	root := o.area.root
	info, err := root.Lstat(o.staged)
	if err != nil {
		return run.Problemf(run.BadOutput, "the program did not write %q", o.name).
			Hintf("check that args gives it this path, and that it writes to that very name")
	}
	o.isFolder = info.IsDir()
	if err := o.makePlain(o.staged, info); err != nil || !o.isFolder {
		return err
	}
	return fs.WalkDir(root.FS(), filepath.ToSlash(o.staged), func(path string, _ fs.DirEntry, walkErr error) error {
		info, err := root.Lstat(path)
		if err := errors.Join(walkErr, err); err != nil {
			return run.Problemf(run.BadOutput, "what the program wrote in %q cannot be read: %v", o.name, err)
		}
		return o.makePlain(path, info)
	})
}

func (o *output) makePlain(path string, info fs.FileInfo) error {
	switch mode := info.Mode(); {
	case !mode.IsRegular() && !mode.IsDir():
		return run.Problemf(run.BadOutput, "the program left a link or special file, %s, in %q", info.Name(), o.name).
			Hintf("have it write plain files, or grant it a folder with permissions: write")
	case mode.IsRegular() && mode&(fs.ModeSetuid|fs.ModeSetgid) != 0:
		return o.area.root.Chmod(path, mode.Perm())
	}
	return nil
}

func (o *output) move() error {
	err := o.area.root.MkdirAll(filepath.Dir(o.target), 0o777)
	if err == nil && o.overwrite {
		err = o.replace()
	} else if err == nil {
		err = o.create()
	}
	if errors.Is(err, errChanged) {
		return run.Problemf(run.Failed, "%q was not replaced: something else changed it during the run, and that would have been lost", o.name).
			Hintf("run it again; limits: concurrency: 1 makes the runs of a call take turns")
	}
	if errors.Is(err, fs.ErrExist) && !o.overwrite {
		return run.Problemf(run.Failed, "%q could not be moved into place: something else took that name during the run", o.name).
			Hintf("run it again with another name, or declare overwrite: true for this path")
	}
	if err != nil {
		return run.Problemf(run.Failed, "%q could not be moved into place: %v", o.name, cause(err))
	}
	return nil
}

// create fails if another run has taken the name since this one began.
func (o *output) create() error {
	root := o.area.root
	if !o.isFolder {
		claim, err := root.OpenFile(o.target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		_ = claim.Close()
	}
	return root.Rename(o.staged, o.target)
}

var errChanged = errors.New("the target has changed")

func (o *output) replace() error {
	root := o.area.root
	turn := scratch.Lock(filepath.Join(root.Name(), areaName))
	_ = turn.Lock() // Without it, only a change in the next instant is missed.
	defer turn.Close()
	if slices.ContainsFunc(o.found, func(then fspath.Stamp) bool { return fspath.StampOf(then.Path) != then }) {
		return errChanged
	}
	old, err := root.Lstat(o.target)
	if err != nil {
		return root.Rename(o.staged, o.target)
	}
	if old.IsDir() != o.isFolder {
		return errors.New("a file cannot replace a folder, nor a folder a file")
	}
	// What was private stays private.
	if err := root.Chmod(o.staged, old.Mode().Perm()); err != nil {
		return err
	}
	// A file is kept by a second name where it can be, so that its place is never empty.
	if o.isFolder || root.Link(o.target, o.aside()) != nil {
		if err := root.Rename(o.target, o.aside()); err != nil {
			return err
		}
	}
	if err := root.Rename(o.staged, o.target); err != nil {
		return errors.Join(err, root.Rename(o.aside(), o.target))
	}
	return nil
}

// aside is where what was replaced stays until the run is over.
func (o *output) aside() string {
	return filepath.Join(o.area.name, "old-"+filepath.Base(filepath.Dir(o.staged)))
}

// takeBack undoes a move.
func (o *output) takeBack() {
	_ = o.area.root.Rename(o.target, o.staged)
	_ = o.area.root.Rename(o.aside(), o.target) // Nothing is there if nothing was replaced.
}
