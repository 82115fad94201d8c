package plans

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
)

// addNearby looks for libraries by name, in a folder and above it.
func (s *search) addNearby(start string) {
	for _, folder := range Upward(start) {
		for _, name := range s.Nearby {
			path := filepath.Join(folder, name)
			if s.addLibrary(path) {
				s.addLinkedPackages(fspath.Resolve(path))
			}
		}
	}
}

// addLibrary grants a code file, an archive or a folder that has code in it.
// It reports whether it granted a folder.
func (s *search) addLibrary(written string) bool {
	s.Watch.Add(written)
	info, err := os.Stat(written)
	if err != nil || s.Planted(written) {
		return false
	}
	path := fspath.Resolve(written)
	switch {
	case info.Mode().IsRegular():
		if s.IsCode(filepath.Base(path)) || slices.Contains([]string{".zip", ".egg", ".whl"}, filepath.Ext(path)) {
			s.grant(written, path)
		}
	case !info.IsDir():
	case s.TooWide(path):
		s.addFolder(written)
	case s.holdsCode(path):
		s.grant(written, path)
		return true
	default:
		s.addLinkedPackages(path)
	}
	return false
}

func (s *search) holdsCode(folder string) bool {
	holds, seen := false, 0
	var visited []string
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if seen++; err != nil {
			return nil // An unreadable part holds nothing that a program could use.
		}
		if entry.IsDir() && len(visited) < maxDeepFolders {
			visited = append(visited, path)
		}
		if holds = s.isCodeFile(entry); holds || seen > maxLibraryEntries {
			return fs.SkipAll
		}
		return nil
	})
	if s.entries += seen; !holds {
		s.Watch.Add(visited...)
	}
	return holds
}

// addLinkedPackages finds the code of packages that are installed as links to
// where they are written, as in a workspace.
func (s *search) addLinkedPackages(library string) {
	for _, entry := range s.list(library) {
		path := filepath.Join(library, entry.Name())
		switch {
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"): // A scope groups packages.
			s.addLinkedPackages(path)
		case entry.Type() == fs.ModeSymlink && !hidden(entry.Name()) && !s.Planted(path):
			if info, err := os.Stat(path); err == nil && info.IsDir() && !fspath.Within(fspath.Resolve(path), library) {
				s.addLinkedPackage(fspath.Resolve(path))
			}
		}
	}
}

func (s *search) addLinkedPackage(folder string) {
	if s.searched[folder] || fspath.WithinAny(folder, s.whole) {
		return
	}
	s.addFolder(folder)
	for _, name := range s.Nearby {
		if path := filepath.Join(folder, name); s.addLibrary(path) {
			s.addLinkedPackages(fspath.Resolve(path))
		}
	}
}
