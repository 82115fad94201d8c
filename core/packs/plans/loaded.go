package plans

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/schemas/run"
)

// maxLibraryStamps bounds the watch on one library, since each stamp costs a
// stat at every call. A larger library is watched by its top folder, which
// installing or removing a package changes.
const maxLibraryStamps = 200

// maxOtherStamps is the most files that are not code for a folder to have them watched.
const maxOtherStamps = 1000

// loadedCode tells when a process that has been running holds old code.
type loadedCode struct {
	Watch
	// content leaves out the program's own folders, where it may write as it runs.
	content []fspath.Stamp
	answer  *Answer
	// written is where the program may write, so that its own work does not replace it.
	written []string
}

func (l *loadedCode) same(other *loadedCode) bool {
	return l.answer == other.answer && slices.Equal(l.content, other.content) && !l.doubtful()
}

// doubtful holds if a file could have changed again under the same stamp.
func (l *loadedCode) doubtful() bool {
	return slices.ContainsFunc(l.content, func(s fspath.Stamp) bool { return !settled(s, l.since) })
}

func watchLoaded(r *record, granted run.Permissions) loadedCode {
	loaded := stampLoaded(r, granted)
	if loaded.doubtful() {
		time.Sleep(Tick)
		return stampLoaded(r, granted)
	}
	return loaded
}

func stampLoaded(r *record, granted run.Permissions) loadedCode {
	l := loadedCode{Watch: NewWatch(time.Now().Add(-Tick)), answer: r.Answer}
	for _, path := range granted.Write {
		l.written = append(l.written, fspath.Resolve(path))
	}
	code := &r.Answer.Code
	for _, root := range r.Found.Read {
		l.addTree(root, slices.Contains(code.Libraries, root) || slices.Contains(code.Nearby, filepath.Base(root)))
	}
	for _, path := range granted.Read {
		if info, err := os.Stat(path); (err != nil || info.Mode().IsRegular()) && !fspath.WithinAny(fspath.Resolve(path), l.written) {
			l.content = append(l.content, l.add(path))
		}
	}
	return l
}

// addTree watches files of every kind, since a program loads settings and templates as it does code.
func (l *loadedCode) addTree(root string, isLibrary bool) {
	mostOthers := maxOtherStamps
	if isLibrary {
		mostOthers = maxLibraryStamps
	}
	t := l.list(root, isLibrary, mostOthers)
	if t.tooLarge {
		t = listing{code: []string{root}}
	} else if len(t.others) > mostOthers {
		t.others = nil
	}
	for _, path := range slices.Concat(t.code, t.others) {
		l.content = append(l.content, l.add(path))
	}
	for _, path := range t.folders {
		l.add(path)
	}
	for _, path := range t.libraries {
		l.addTree(path, true)
	}
}

// A listing is what lies under a path that is granted as code.
type listing struct {
	code, others, folders, libraries []string
	tooLarge                         bool
}

func (l *loadedCode) list(root string, isLibrary bool, mostOthers int) (t listing) {
	root, code := fspath.Resolve(root), &l.answer.Code
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // What cannot be listed cannot be loaded either.
		case isLibrary && len(t.code)+len(t.folders) > maxLibraryStamps:
			t.tooLarge = true
			return fs.SkipAll
		case !entry.IsDir():
			if path == code.Program || code.IsCode(entry.Name()) {
				t.code = append(t.code, path)
			} else if len(t.others) <= mostOthers && entry.Type()&^fs.ModeSymlink == 0 && !fspath.WithinAny(path, l.written) {
				t.others = append(t.others, path)
			}
		case path != root && !isLibrary && slices.Contains(code.Nearby, entry.Name()):
			t.libraries = append(t.libraries, path)
			return fs.SkipDir
		case path != root && (hidden(entry.Name()) || slices.Contains(code.Nearby, entry.Name())):
			t.folders = append(t.folders, path)
			return fs.SkipDir
		default:
			t.folders = append(t.folders, path)
		}
		return nil
	})
	return t
}
