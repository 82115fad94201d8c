// Package parcel gathers the files that travel with a run, and lays them out again.
//
// Only plain files and folders travel. Neither step can be led out of the
// folder that it is given.
package parcel

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"unicode/utf8"

	"github.com/ael-lang/ael/schemas/run"
)

// ErrFull says that the files are larger than the room for them.
var ErrFull = errors.New("too large")

// entryCost makes many empty files count too.
const entryCost = 128

// A Parcel is files, within a size.
type Parcel struct {
	Files []run.File
	Room  run.Size
	// Omit, unless nil, says which paths inside a folder stay behind.
	Omit func(path string) bool
}

// Add gathers the file or folder at source, under the name that an input field gave it.
func (p *Parcel) Add(field, name, source string) error {
	root, top, err := open(source)
	if err != nil {
		return err
	}
	defer root.Close()
	if top != "." {
		return p.addOne(root, top, run.File{Field: field, Name: name, Below: "."})
	}
	return fs.WalkDir(root.FS(), ".", func(below string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if p.Omit == nil || !p.Omit(filepath.Join(source, below)) {
			return p.addOne(root, below, run.File{Field: field, Name: name, Below: below})
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// open returns the folder at source and ".", or the folder of the file at source and its name.
func open(source string) (root *os.Root, top string, err error) {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		root, err = os.OpenRoot(source)
		return root, ".", err
	}
	root, err = os.OpenRoot(filepath.Dir(source))
	return root, filepath.Base(source), err
}

func (p *Parcel) addOne(root *os.Root, at string, file run.File) error {
	info, err := root.Lstat(at)
	switch {
	case err != nil:
		return err
	case !utf8.ValidString(at):
		return fmt.Errorf("the name %q is not UTF-8", at)
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is a link or special file", path.Join(file.Name, file.Below))
	}
	if p.Room -= run.Size(entryCost + len(at)); p.Room < 0 {
		return ErrFull
	}
	if file.Folder = info.IsDir(); !file.Folder {
		file.Executable = info.Mode()&0o100 != 0
		if file.Data, err = p.read(root, at, info.Size()); err != nil {
			return err
		}
	}
	p.Files = append(p.Files, file)
	return nil
}

func (p *Parcel) read(root *os.Root, at string, size int64) ([]byte, error) {
	if p.Room -= run.Size(size); p.Room < 0 {
		return nil, ErrFull
	}
	file, err := root.Open(at)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, err
}

// Size is what files take of a parcel's room, at least.
func Size(files []run.File) (size run.Size) {
	for _, file := range files {
		size += run.Size(entryCost + len(file.Data))
	}
	return size
}

// Lay writes a file below target, a path in the folder dir that stands for the file's name.
func Lay(dir, target string, file run.File) error {
	if !filepath.IsLocal(target) || !filepath.IsLocal(file.Below) {
		return fmt.Errorf("%q leaves its folder", path.Join(file.Name, file.Below))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	at, mode := filepath.Join(target, file.Below), fs.FileMode(0o666)
	if file.Folder {
		return root.MkdirAll(at, 0o777)
	}
	if file.Executable {
		mode = 0o777
	}
	if err := root.MkdirAll(filepath.Dir(at), 0o777); err != nil {
		return err
	}
	return root.WriteFile(at, file.Data, mode)
}
