package plans

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/fspath"
)

// maxLibraryStamps bounds the watch on one library, since each stamp costs a
// stat at every call. A larger library is watched by its top folder, which
// installing or removing a package changes.
const maxLibraryStamps = 200

// loadedCode tells when a process that has been running holds old code.
type loadedCode struct {
	Watch
	// content leaves out the program's own folders, where it may write as it runs.
	content []fspath.Stamp
	answer  *Answer
}

func (l *loadedCode) same(other *loadedCode) bool {
	return l.answer == other.answer && slices.Equal(l.content, other.content) && !l.doubtful()
}

// doubtful holds if a file could have changed again under the same stamp.
func (l *loadedCode) doubtful() bool {
	return slices.ContainsFunc(l.content, func(s fspath.Stamp) bool { return !settled(s, l.since) })
}

func watchLoaded(r *record) loadedCode {
	loaded := stampLoaded(r)
	if loaded.doubtful() {
		time.Sleep(Tick)
		return stampLoaded(r)
	}
	return loaded
}

func stampLoaded(r *record) loadedCode {
	l := loadedCode{Watch: NewWatch(time.Now().Add(-Tick)), answer: r.Answer}
	code := &r.Answer.Code
	for _, root := range r.Found.Read {
		isLibrary := slices.Contains(code.Libraries, root) || slices.Contains(code.Nearby, filepath.Base(root))
		files, folders, whole := listCode(code, root, isLibrary)
		if !whole {
			files, folders = []string{root}, nil
		}
		for _, path := range files {
			// A file is named only because a secret lies near it, and that does not make it code.
			if path == code.Program || code.IsCode(filepath.Base(path)) || !whole || !fspath.WithinAny(path, r.Found.Narrowed) {
				l.content = append(l.content, l.add(path))
			}
		}
		for _, path := range folders {
			l.add(path)
		}
	}
	return l
}

func listCode(code *Code, root string, bounded bool) (files, folders []string, whole bool) {
	root, whole = fspath.Resolve(root), true
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // What cannot be listed cannot be loaded either.
		case bounded && len(files)+len(folders) > maxLibraryStamps:
			whole = false
			return fs.SkipAll
		case !entry.IsDir():
			if path == root || code.IsCode(entry.Name()) {
				files = append(files, path)
			}
		case path != root && (hidden(entry.Name()) || slices.Contains(code.Nearby, entry.Name())):
			folders = append(folders, path)
			return fs.SkipDir
		default:
			folders = append(folders, path)
		}
		return nil
	})
	return files, folders, whole
}
