// Package fspath answers the questions about paths on which grants and caches
// rest: what lies in what, where links lead, and whether a file has changed.
package fspath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const separator = string(filepath.Separator)

// Within reports whether a path is a folder or lies below it. Both are clean,
// and no link is followed.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && folder != "" && (rest == "" || os.IsPathSeparator(rest[0]) || strings.HasSuffix(folder, separator))
}

// WithinAny reports whether a path is [Within] one of the folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Resolve is where an absolute path leads, even if nothing is there yet.
func Resolve(path string) string {
	target, _ := Follow(path)
	return target
}

// Follow is [Resolve] that also lists the links on the way: whoever can
// replace one of them decides where the path leads.
func Follow(path string) (target string, links []string) { return FollowBy(os.Readlink, path) }

// FollowBy is [Follow] for a caller that remembers the links it has read.
func FollowBy(readlink func(string) (string, error), path string) (target string, links []string) {
	const mostLinks = 255
	for rest := path; rest != ""; {
		if filepath.IsAbs(rest) {
			volume := filepath.VolumeName(rest)
			target, rest = volume+separator, rest[len(volume)+1:]
		}
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		rest = strings.TrimLeft(rest, separator)
		next := filepath.Join(target, name)
		if link, err := readlink(next); err == nil && len(links) < mostLinks {
			links, rest = append(links, next), link+separator+rest
		} else {
			target = next
		}
	}
	return target, links
}

// LeadsOut reports whether a link lies in one of the folders, and the path
// that went through it ends, at target, outside that folder.
func LeadsOut(link, target string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		folder = Resolve(folder)
		return Within(link, folder) && !Within(target, folder)
	})
}

// Planted returns where a path leads, and whether it leaves by a link one of
// the folders that programs may write to. A run could have made that link to widen the next.
func Planted(path string, writable []string) (target string, planted bool) {
	target, links := Follow(path)
	return target, slices.ContainsFunc(links, func(link string) bool { return LeadsOut(link, target, writable) })
}
