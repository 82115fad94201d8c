// Package stage grants one run the files that its input names.
//
// A path to read is resolved inside its folder. A path to write is staged
// beside its place under its own name, and moved there only by [Set.Commit].
package stage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A Set is the paths of one run. Close it when the run is over.
type Set struct {
	// Private paths may not be named at all, and Frozen ones not for writing.
	Private, Frozen []string
	// Writable are the folders in which a program may have made links.
	Writable []string
	// Read and Write are what the run must be granted. They hold no links.
	Read, Write []string
	outputs     []*output
	areas       []*area
	// taken has each output's path as true, and each folder above one as false.
	taken map[string]bool
}

// Add resolves a name from the input, and returns the path that the program gets.
func (s *Set) Add(rule project.Path, name string) (string, error) {
	if filepath.IsAbs(name) {
		return "", run.Problemf(run.BadInput, "%q is an absolute path", name).Hintf("give the path from the folder %s", filepath.Base(rule.Under))
	}
	if !filepath.IsLocal(name) || strings.ContainsRune(name, 0) {
		return "", leaves(name, rule)
	}
	under, planted := fspath.Planted(rule.Under, s.Writable)
	if planted {
		return "", run.Problemf(run.Unavailable, "%s cannot be granted: it leads by a link to %s, out of a folder that a call may write to", rule.Under, under).
			Hintf("if that link is yours, name what it leads to instead")
	}
	if _, err := os.Stat(under); err != nil {
		return "", run.Problemf(run.Unavailable, "the folder %s cannot be opened: %v", rule.Under, cause(err)).
			Hintf("make that folder, or change under in the call's paths")
	}
	path, err := resolve(filepath.Join(under, name))
	switch {
	case err != nil:
		return "", run.Problemf(run.BadInput, "%q cannot be opened: %v", name, cause(err))
	case !fspath.Within(path, under):
		return "", leaves(name, rule)
	case slices.Contains(strings.Split(path[len(under):], string(filepath.Separator)), areaName),
		inAny(s.Private, path), rule.Write && (overlapsAny(s.Private, path) || overlapsAny(s.Frozen, path)):
		return "", run.Problemf(run.BadInput, "%q belongs to ael, and no program may be given it", name).Hintf("name another file")
	case rule.Write:
		return s.addOutput(rule, under, name, path)
	}
	if _, err := os.Stat(path); err != nil {
		return "", run.Problemf(run.BadInput, "there is no %q in %s", name, filepath.Base(rule.Under)).
			Hintf("give the path from that folder")
	}
	s.Read = append(s.Read, path)
	return path, nil
}

func (s *Set) addOutput(rule project.Path, under, name, path string) (string, error) {
	existing, err := os.Lstat(path)
	switch {
	case path == under:
		return "", run.Problemf(run.BadInput, "%q is the folder itself", name).Hintf("name a file or folder inside it")
	case err == nil && !rule.Overwrite:
		return "", run.Problemf(run.BadInput, "%q exists already", name).
			Hintf("choose another name, or declare overwrite: true to let the program change it")
	case !s.take(path):
		return "", run.Problemf(run.BadInput, "%q overlaps another path that this run writes", name).Hintf("give each its own name")
	}
	area, err := s.areaIn(under)
	if err != nil {
		return "", run.Problemf(run.Unavailable, "cannot write in %s: %v", rule.Under, cause(err))
	}
	out := &output{area: area, name: name, overwrite: rule.Overwrite}
	out.target, _ = filepath.Rel(under, path)
	out.staged = filepath.Join(area.granted(), strconv.Itoa(len(s.outputs)), filepath.Base(path))
	if existing == nil {
		out.found = []fspath.Stamp{{Path: path}}
	}
	folder := filepath.Dir(out.staged)
	if os.IsPathSeparator(name[len(name)-1]) && existing == nil {
		folder = out.staged
	}
	if err = area.root.MkdirAll(folder, 0o777); err == nil && existing != nil {
		err = out.copyExisting(out.target, out.staged)
	}
	if err != nil {
		return "", run.AsProblem(fmt.Errorf("cannot stage %q: %w", name, err), run.Unavailable)
	}
	s.outputs = append(s.outputs, out)
	return filepath.Join(under, out.staged), nil
}

// take fails for a path that is, holds or lies in one that was taken before.
func (s *Set) take(path string) bool {
	if _, known := s.taken[path]; known {
		return false
	}
	if s.taken == nil {
		s.taken = map[string]bool{}
	}
	for above := path; above != filepath.Dir(above); s.taken[above] = false {
		if above = filepath.Dir(above); s.taken[above] {
			return false
		}
	}
	s.taken[path] = true
	return true
}

func (s *Set) areaIn(under string) (*area, error) {
	for _, area := range s.areas {
		if area.root.Name() == under {
			return area, nil
		}
	}
	area, err := openArea(under)
	if err == nil {
		s.areas = append(s.areas, area)
		s.Write = append(s.Write, filepath.Join(under, area.granted()))
	}
	return area, err
}

// Withholds reports whether a path inside a granted folder is kept from programs all the same.
func (s *Set) Withholds(path string) bool {
	return filepath.Base(path) == areaName || inAny(s.Private, path)
}

// Commit moves what the program wrote into place, all of it or none.
func (s *Set) Commit() error {
	for _, out := range s.outputs {
		if err := out.inspect(); err != nil {
			return err
		}
	}
	for i, out := range s.outputs {
		if err := out.move(); err != nil {
			for _, moved := range s.outputs[:i] {
				moved.takeBack()
			}
			return err
		}
	}
	return nil
}

// Close removes whatever is still staged.
func (s *Set) Close() {
	for _, area := range s.areas {
		area.close()
	}
}

// resolve follows the links in a path, which need not exist.
func resolve(path string) (string, error) {
	if _, err := os.Stat(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	target, links := fspath.Follow(path)
	for _, link := range links {
		if _, err := os.Stat(link); err != nil {
			return "", errors.New("it is a link that leads nowhere")
		}
	}
	return target, nil
}

func leaves(name string, rule project.Path) error {
	return run.Problemf(run.BadInput, "%q is not inside %s", name, filepath.Base(rule.Under)).
		Hintf(`give the path from that folder, with no ".." or link that leads out`)
}

// cause drops the path from an error, where the message has a shorter name for it.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

func overlap(a, b string) bool { return fspath.Within(b, a) || fspath.Within(a, b) }

func inAny(folders []string, path string) bool {
	return anyResolved(folders, func(folder string) bool { return fspath.Within(path, folder) })
}

func overlapsAny(others []string, path string) bool {
	return anyResolved(others, func(other string) bool { return overlap(other, path) })
}

func anyResolved(paths []string, holds func(string) bool) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return holds(path) || holds(fspath.Resolve(path)) })
}
