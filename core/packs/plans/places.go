package plans

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// Places knows which folders hold more than one program's files.
// Its methods take paths whose links are resolved, unless they say otherwise.
type Places struct {
	project, home string
	writable      []string
}

// NewPlaces is for the project of a declaration, which may have none.
func NewPlaces(d Declaration) Places {
	return Places{project: d.Project, home: fspath.Resolve(home.User()), writable: d.Writable}
}

// Planted reports whether a path, as it is written, is [fspath.Planted].
func (p Places) Planted(written string) bool {
	if len(p.writable) == 0 {
		return false
	}
	_, planted := fspath.Planted(written, p.writable)
	return planted
}

// CheckNotPlanted refuses a declared path that is [Places.Planted].
func (p Places) CheckNotPlanted(field, written string) error {
	if !p.Planted(written) {
		return nil
	}
	return Blame(field, run.Problemf(run.NotStarted, "%s leads by a link to %s, out of a folder that a call may write to", written, fspath.Resolve(written)).
		Hintf("if that link is yours, name what it leads to instead"))
}

// InProject reports whether a path is the project's folder or lies in it.
func (p Places) InProject(path string) bool { return p.project != "" && fspath.Within(path, p.project) }

// System reports whether a path is among the programs and libraries that every run can read.
func (p Places) System(path string) bool {
	below := strings.TrimPrefix(strings.TrimPrefix(path, "/usr/local"), "/usr")
	return slices.ContainsFunc([]string{"/bin", "/sbin", "/lib", "/lib64", "/libexec", "/share"}, func(folder string) bool {
		return fspath.Within(below, folder) && (below != path || folder != "/share" && folder != "/libexec")
	}) && !p.InProject(path)
}

// Crowded reports whether a folder is one where unrelated things are kept side by side.
func (p Places) Crowded(folder string) bool {
	switch strings.TrimPrefix(folder, p.home) {
	case "/.local", "/.local/share", "/.local/state", "/.config", "/.cache":
		return true
	}
	switch folder {
	case "/etc", "/home", "/media", "/mnt", "/opt", "/root", "/run", "/srv", "/usr", "/usr/local", "/var", "/var/lib":
		return true
	}
	if fspath.Within(p.home, folder) || filepath.Dir(folder) == "/home" {
		return true
	}
	info, err := os.Stat(folder)
	return err == nil && info.Mode()&fs.ModeSticky != 0
}

// TooWide reports whether a folder may be granted whole only by the user's own word.
func (p Places) TooWide(folder string) bool {
	return p.project != "" && fspath.Within(p.project, folder) || p.Crowded(folder)
}

// SearchPath is the PATH of programs. Many MCP clients start ael with none.
func SearchPath() string { return cmp.Or(os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin") }

// Upward lists a folder and all that are above it.
func Upward(folder string) []string {
	folders := []string{folder}
	for parent := filepath.Dir(folder); parent != folder; folder, parent = parent, filepath.Dir(parent) {
		folders = append(folders, parent)
	}
	return folders
}

// Outermost sorts paths, and drops those that lie in another.
func Outermost(paths []string) []string {
	listed := map[string]bool{}
	for _, path := range paths {
		listed[path] = true
	}
	var outer []string
	for path := range listed {
		if !slices.ContainsFunc(Upward(path)[1:], func(folder string) bool { return listed[folder] }) {
			outer = append(outer, path)
		}
	}
	slices.Sort(outer)
	return outer
}
