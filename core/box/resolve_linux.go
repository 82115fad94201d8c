//go:build linux && (amd64 || arm64)

package box

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ael-lang/ael/core/box/wire"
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

// resolve returns where a path leads, even if nothing is there yet, and the links on the way.
func (r resolver) resolve(name string) (resolved string, links []wire.Link) {
	resolved = "/"
	for rest := name; rest != "" && len(links) <= maxLinks; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		target := r.at(next).target
		if target == "" {
			resolved = next
			continue
		}
		links, rest = append(links, wire.Link{Path: next, Target: target}), target+"/"+rest
		if path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}

// places are all that decides what the paths lead to: the links on the way, and their ends.
func (r resolver) places(names []string) (places []string) {
	for _, name := range names {
		resolved, links := r.resolve(name)
		for _, link := range links {
			places = append(places, link.Path)
		}
		places = append(places, resolved)
	}
	return places
}

// A stamp tells whether a path still leads to the same file. Rules and mounts
// follow the file, not its name.
type stamp struct {
	path          string
	device, inode uint64
	// changed is set for a folder whose entries were granted one by one.
	changed unix.Timespec
	listed  bool
}

func stampOf(name string, listed bool) stamp {
	var stat unix.Stat_t
	_ = unix.Stat(name, &stat) // A missing file has the zero stamp.
	s := stamp{path: name, device: stat.Dev, inode: stat.Ino, listed: listed}
	if listed {
		s.changed = stat.Ctim
	}
	return s
}

func (s stamp) holds() bool { return s == stampOf(s.path, s.listed) }
