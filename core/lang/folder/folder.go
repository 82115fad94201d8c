// Package folder gives a program the files below one granted folder, and no others.
//
// Every path is resolved from an open folder by [os.Root], so a link or a
// rename made during a run cannot lead outside. Each error is an [*Error].
package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"unicode/utf8"

	"github.com/ael-lang/ael/core/home"
)

// A Case is what a program can tell an error by.
type Case string

// The cases of an error.
const (
	NotFound Case = "not_found"
	Denied   Case = "denied"
	Limit    Case = "limit"
	Failed   Case = "failed"
)

// An Error names a file by its path from the folder, and never by where that is.
type Error struct {
	Case          Case
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

func refuse(kind Case, name, cause, hint string) *Error {
	return &Error{kind, fmt.Sprintf("%.200q: %s", name, cause), hint}
}

// A Folder is an open folder.
type Folder struct {
	root     *os.Root
	writable bool
}

// Open opens a granted folder.
func Open(path string, writable bool) (*Folder, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &Folder{root, writable}, nil
}

// Close lets go of the folder.
func (f *Folder) Close() { _ = f.root.Close() } // Nothing is written through it.

// Sub opens a folder below f, from which there is no way back up.
func (f *Folder) Sub(name string) (*Folder, error) {
	// With "/." after it, a named pipe is refused without being opened, which would wait for a writer.
	root, err := f.root.OpenRoot(name + "/.")
	if err != nil {
		return nil, f.explain(name, err)
	}
	return &Folder{root, f.writable}, nil
}

func (f *Folder) explain(name string, err error) error {
	if _, explained := errors.AsType[*Error](err); explained || err == nil {
		return err
	}
	// Package os does not export its error for a way out, so one is made to compare with.
	_, wayOut := f.root.Lstat("..")
	switch {
	case errors.Is(err, errors.Unwrap(wayOut)):
		return refuse(Denied, name, "this path leads out of the folder", "name a file inside it, by a path that is not absolute")
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return refuse(NotFound, name, "there is no such file or folder", "check the name, or take not_found with match try")
	case errors.Is(err, fs.ErrPermission):
		return refuse(Denied, name, "its permissions do not allow this", "change the file's owner or mode")
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return refuse(Failed, name, err.Error(), "")
}

// openFile opens only a plain file, and never waits as a named pipe would.
func (f *Folder) openFile(name string, flags int) (*os.File, error) {
	file, err := f.root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, notPlain(name)
	}
	return file, nil
}

func notPlain(name string) error {
	return refuse(Failed, name, "this is not a plain file", "use list or sub for a folder")
}

// ReadBytes reads a whole file of at most that many bytes.
func (f *Folder) ReadBytes(name string, most int) ([]byte, error) {
	return f.read(name, most, func(file io.Reader) io.Reader { return file })
}

// ReadText is like ReadBytes, for text as people save it.
func (f *Folder) ReadText(name string, most int) ([]byte, error) {
	return f.readText(name, most, home.Text)
}

// ReadLines is like ReadText, and stops reading as soon as there are too many lines.
func (f *Folder) ReadLines(name string, mostLines, mostBytes int) ([]byte, error) {
	return f.readText(name, mostBytes, func(file io.Reader) io.Reader {
		return &lineCounter{Reader: home.Text(file), left: mostLines, tooMany: tooMuch(name, mostLines, "lines")}
	})
}

type lineCounter struct {
	io.Reader
	left    int
	tooMany error
}

func (c *lineCounter) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	for line := range bytes.Lines(buffer[:n]) {
		if c.left == 0 {
			return n, c.tooMany
		}
		if line[len(line)-1] == '\n' {
			c.left--
		}
	}
	return n, err
}

func (f *Folder) readText(name string, most int, decode func(io.Reader) io.Reader) ([]byte, error) {
	text, err := f.read(name, most, decode)
	if err == nil && !utf8.Valid(text) {
		return nil, refuse(Failed, name, "this is not UTF-8 text", "save it as UTF-8, or use read_bytes")
	}
	return text, err
}

func (f *Folder) read(name string, most int, decode func(io.Reader) io.Reader) ([]byte, error) {
	file, err := f.openFile(name, os.O_RDONLY)
	if err != nil {
		return nil, f.explain(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(decode(file), int64(most)+1))
	if len(data) > most {
		return nil, tooMuch(name, most, "bytes")
	}
	return data, f.explain(name, err)
}

func tooMuch(name string, most int, unit string) error {
	return refuse(Limit, name, fmt.Sprintf("it has more than %d %s", most, unit), "raise the capacity in <>, which counts up to the node's memory")
}

// List gives the names in a folder of at most that many, in order.
func (f *Folder) List(name string, most int) ([]string, error) {
	dir, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, f.explain(name, err)
	}
	defer dir.Close()
	var names []string
	for err == nil && len(names) <= most {
		var more []string
		more, err = dir.Readdirnames(min(1024, most+1-len(names)))
		names = append(names, more...)
	}
	if len(names) > most {
		return nil, tooMuch(name, most, "entries")
	}
	if !errors.Is(err, io.EOF) {
		return nil, f.explain(name, err)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
		return nil, refuse(Failed, names[i], "this name is not UTF-8 text", "rename the file")
	}
	slices.Sort(names)
	return names, nil
}

// Stat describes a file or folder.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	info, err := f.root.Stat(name)
	return info, f.explain(name, err)
}
