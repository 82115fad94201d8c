//go:build linux && (amd64 || arm64)

package box

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/fspath"
)

const maxLinks = 40

// An entry is what is at a path that holds no link before its last part.
type entry struct {
	exists, isFolder bool
	// target is set for a link.
	target string
}

// A resolver follows links, and looks at each part of a path only once.
type resolver map[string]entry

func (r resolver) at(name string) entry {
	found, known := r[name]
	if known {
		return found
	}
	var stat unix.Stat_t
	found.exists = unix.Lstat(name, &stat) == nil
	found.isFolder = stat.Mode&unix.S_IFMT == unix.S_IFDIR
	if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		found.target, _ = os.Readlink(name)
	}
	r[name] = found
	return found
}

func (r resolver) readlink(name string) (string, error) {
	if target := r.at(name).target; target != "" {
		return target, nil
	}
	return "", unix.EINVAL
}

// resolve returns where a path leads, even if nothing is there yet, and the links on the way.
func (r resolver) resolve(name string) (resolved string, links []string) {
	return fspath.FollowBy(r.readlink, name)
}

// places are all that decides what the paths lead to: the links on the way, and their ends.
func (r resolver) places(names []string) (places []string) {
	for _, name := range names {
		resolved, links := r.resolve(name)
		places = append(append(places, links...), resolved)
	}
	return places
}

// A stamp tells whether a path still leads to the same file. Rules and mounts
// follow the file, not its name.
type stamp struct {
	fspath.Stamp
	// listed is set for a folder whose entries were granted one by one, so that any change to it counts.
	listed bool
}

func stampOf(name string, listed bool) stamp {
	s := stamp{fspath.StampOf(name), listed}
	if !listed {
		s.Size, s.Changed = 0, 0
	}
	return s
}

func (s stamp) holds() bool { return s == stampOf(s.Path, s.listed) }

// Replaced lists the granted paths that have come to name another file, which is not granted.
func (b *Box) Replaced() (paths []string) {
	for _, s := range b.stamps {
		if !s.listed && !s.holds() {
			paths = append(paths, s.Path)
		}
	}
	return paths
}
