package plans

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	// maxDeepFolders bounds the search below subfolders that hold no code
	// themselves: each folder searched costs a stat at every call.
	maxDeepFolders = 128
	// maxLibraryEntries bounds the search for a first code file in a library.
	maxLibraryEntries = 10_000
	// costlyEntries is the size of a search that is worth keeping on disk.
	costlyEntries = 500
)

// Code says where a program's own files are, and how to know them.
type Code struct {
	Program string `json:"program,omitempty"`
	// Files are patterns for the names of code files.
	Files []string `json:"files,omitempty"`
	// Folders are searched as the program's own folder is.
	Folders []string `json:"folders,omitempty"`
	// Libraries are granted whole if there is code in them.
	Libraries []string `json:"libraries,omitempty"`
	// Nearby are names of libraries to look for beside the program and above it.
	Nearby []string `json:"nearby,omitempty"`
}

// IsCode reports whether a file of that name is source or a library.
func (c *Code) IsCode(name string) bool {
	return !hidden(name) && slices.ContainsFunc(c.Files, func(pattern string) bool {
		if suffix, ok := strings.CutPrefix(pattern, "*"); ok && !strings.ContainsAny(suffix, `*?[\`) {
			return strings.HasSuffix(name, suffix)
		}
		matched, _ := filepath.Match(pattern, name) // A malformed pattern matches nothing.
		return matched
	})
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// found is a program's code as it is now.
type found struct {
	Read    []string `json:"read,omitempty"`
	Visible []string `json:"visible,omitempty"`
	Watch   Watch    `json:"watch"`
	costly  bool
}

type search struct {
	found
	*Code
	Places
	// data are folders that are never taken for code.
	data []string
	// whole are folders that are granted already.
	whole []string
	// beside is the folder of the program.
	beside   string
	searched map[string]bool
	entries  int
}

// findCode lists the program, the code files beside it and the subfolders that hold code.
func findCode(d Declaration, answer *Answer) (found, error) {
	s := &search{Code: &answer.Code, Places: NewPlaces(d), whole: slices.Clone(answer.Plan.Read), searched: map[string]bool{}}
	s.Watch = NewWatch(time.Now().Add(-Tick))
	for _, folder := range d.Data {
		s.data = append(s.data, fspath.Resolve(folder))
	}
	for _, path := range d.Code {
		s.Watch.Add(path)
		if _, err := os.Stat(path); err != nil {
			return found{}, Blame("code", run.Problemf(run.NotStarted, "the code at %s is not there", path).Hintf("correct the path, which starts at the folder of ael.cue"))
		}
		if err := s.CheckNotPlanted("code", path); err != nil {
			return found{}, err
		}
		s.grant(path)
	}
	var err error
	if s.beside, err = s.addProgram(d.Dir); err != nil {
		return found{}, err
	}
	for _, path := range s.Libraries {
		s.addLibrary(path)
	}
	if s.Program == "" || !s.System(s.beside) && !fspath.WithinAny(s.beside, answer.Plan.Read) {
		s.addNearby(s.beside)
	}
	if s.Program != "" {
		s.addFolder(s.beside)
	}
	for _, folder := range s.Folders {
		s.addFolder(folder)
	}
	s.withholdSecrets(answer.Plan.Read)
	s.Read = Outermost(s.Read)
	s.costly = s.entries > costlyEntries
	return s.found, nil
}

// addProgram returns the folder in which the program's code is: that of the
// file which its path leads to, as runtimes have it.
func (s *search) addProgram(dir string) (string, error) {
	if s.Program == "" {
		return fspath.Resolve(dir), nil
	}
	s.Watch.Add(s.Program)
	info, err := os.Stat(s.Program)
	if err != nil {
		return "", MissingProgram(s.Program)
	}
	if err := s.CheckNotPlanted("program", s.Program); err != nil {
		return "", err
	}
	target := fspath.Resolve(s.Program)
	if !info.IsDir() {
		s.grant(s.Program, target)
		return filepath.Dir(target), nil
	}
	if !s.TooWide(target) {
		s.grant(s.Program, target)
	}
	return target, nil
}

// MissingProgram is the fault of a program that is not at its path.
func MissingProgram(path string) *Fault {
	return Blame("program", run.Problemf(run.NotStarted, "the program %s is not there", path).
		Hintf("correct the path, which starts at the folder of ael.cue, or build the program first"))
}

func (s *search) grant(paths ...string) {
	for _, path := range paths {
		if !s.System(path) {
			s.Read = append(s.Read, path)
			s.whole = append(s.whole, path)
		}
	}
}

func (s *search) list(folder string) []fs.DirEntry {
	s.Watch.Add(folder)
	entries, _ := os.ReadDir(folder) // What cannot be listed cannot be imported either.
	s.entries += len(entries)
	return entries
}

// addFolder grants the code files in a folder, and the subfolders that hold such files.
func (s *search) addFolder(written string) {
	folder := fspath.Resolve(written)
	if len(s.Files) == 0 || s.searched[folder] || s.System(folder) || fspath.WithinAny(folder, s.whole) || s.Planted(written) {
		return
	}
	s.searched[folder] = true
	s.Watch.Add(written)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		s.addLibrary(written)
		return
	}
	s.Visible = append(s.Visible, written)
	var subfolders []string
	for _, entry := range s.list(folder) {
		path, kind := filepath.Join(folder, entry.Name()), entry.Type()
		if hidden(entry.Name()) {
			continue
		}
		if kind == fs.ModeSymlink && !s.Planted(path) {
			path, kind = s.follow(path, folder)
		}
		switch {
		case kind.IsDir():
			subfolders = append(subfolders, path)
		case kind.IsRegular() && s.IsCode(entry.Name()) && s.IsCode(filepath.Base(path)):
			s.Read = append(s.Read, path)
		}
	}
	if !s.Crowded(folder) {
		s.addSubfolders(subfolders)
	}
}

// follow takes a link only to what is in plain view in the project or in the
// link's own folder. Any other stays a link, which is never granted.
func (s *search) follow(link, folder string) (string, fs.FileMode) {
	target := fspath.Resolve(link)
	for _, root := range []string{folder, s.project} {
		if root == "" || !fspath.Within(target, root) || strings.Contains(target[len(root):], string(os.PathSeparator)+".") {
			continue
		}
		if info, err := os.Lstat(target); err == nil {
			return target, info.Mode().Type()
		}
		s.Watch.Add(link)
	}
	return link, fs.ModeSymlink
}

// addSubfolders grants each folder that holds a code file, and looks below the others.
func (s *search) addSubfolders(queue []string) {
	limit := len(queue) + maxDeepFolders
	for i := 0; i < len(queue); i++ {
		folder := queue[i]
		if s.searched[folder] || fspath.WithinAny(folder, s.whole) || s.touchesData(folder) || s.TooWide(folder) {
			continue
		}
		entries := s.list(folder)
		if slices.ContainsFunc(entries, s.isCodeFile) {
			if fspath.Within(s.beside, folder) { // Whole, it would take in the data beside the program.
				s.addFolder(folder)
			} else {
				s.grant(folder)
			}
			continue
		}
		for _, entry := range entries {
			if entry.IsDir() && !hidden(entry.Name()) && len(queue) < limit {
				queue = append(queue, filepath.Join(folder, entry.Name()))
			}
		}
	}
}

func (s *search) isCodeFile(entry fs.DirEntry) bool {
	return entry.Type().IsRegular() && s.IsCode(entry.Name())
}

// touchesData keeps an uploaded script from making all other uploads readable.
// Paths under the whole project say nothing about which folders are data.
func (s *search) touchesData(folder string) bool {
	return slices.ContainsFunc(s.data, func(data string) bool {
		return fspath.Within(data, folder) || fspath.Within(folder, data) && !s.TooWide(data)
	})
}
