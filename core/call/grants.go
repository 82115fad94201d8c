package call

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
)

// complaintBytes is how much of the end of standard error is searched.
const complaintBytes = 8 << 10

// missingGrant suggests the permission that a failed program was denied, as a
// line to paste, or is "" where that cannot be told from what it said.
func (a *attempt) missingGrant(exit box.Exit, said string) string {
	if a.ranUnconfined() {
		return ""
	}
	if len(exit.Refused) > 0 {
		return paste("reach "+exit.Refused[0], "network", withPort(exit.Refused[0], said), a.call.Permissions.Network)
	}
	if hint := a.deniedFileIn(said); hint != "" {
		return hint
	}
	lower := strings.ToLower(strings.Join(complaints(said), "\n"))
	switch {
	case !a.call.Permissions.AnyNetwork && mentions(lower, "network is unreachable", "enetunreach", "could not resolve", "name resolution",
		"name or service not known", "getaddrinfo", "eai_again", "unknownhost", "connection refused", "econnrefused", "failed to connect"):
		return paste("reach a host", "network", destinationIn(lower), a.call.Permissions.Network)
	case a.call.Permissions.NoSpawn && mentions(lower, "fork", "spawn", "operation not permitted"):
		return "the program may not start other programs; if it should, remove spawn: false from its permissions"
	case mentions(lower, "read-only file system"):
		return a.writeHint(filepath.Join(a.call.Dir, "files"))
	}
	return ""
}

func (a *attempt) ranUnconfined() bool { return slices.Contains(a.envelope.Enforced, "unconfined") }

func complaints(said string) []string {
	return strings.Split(said[max(0, len(said)-complaintBytes):], "\n")
}

func tellsOfDenial(lowerLine string) bool {
	return mentions(lowerLine, "permission denied", "eacces", "is denied", "accessdenied")
}

// deniedInProject says that the program complained of a file of the project that it has no grant to read.
func (a *attempt) deniedInProject(said string) bool {
	if a.ranUnconfined() {
		return false
	}
	allowed := slices.Concat(a.policy().Read, a.call.Permissions.Write, a.paths.Read, a.paths.Write, a.private)
	return slices.ContainsFunc(complaints(said), func(line string) bool {
		return tellsOfDenial(strings.ToLower(line)) && slices.ContainsFunc(a.pathsIn(line), func(path string) bool {
			return fspath.Within(path, a.project.Dir) && exists(path) && !fspath.WithinAny(path, allowed)
		})
	})
}

// likelyGrant is for a failure that names no cause: what the call itself points the program at, and does not grant.
func (a *attempt) likelyGrant() string {
	if a.ranUnconfined() {
		return ""
	}
	named := []string{a.call.Dir}
	for _, arg := range a.call.Args {
		if text := arg.Parts[0].Text; len(arg.Parts) == 1 && filepath.IsLocal(text) {
			named = append(named, filepath.Join(a.call.Dir, text))
		}
	}
	for _, path := range named {
		if path != a.project.Dir && exists(path) && !fspath.WithinAny(path, slices.Concat(a.policy().Read, a.call.Permissions.Write, a.private)) {
			return paste("read "+a.asDeclared(path), "read", a.asDeclared(path), a.declared(a.call.Permissions.Read))
		}
	}
	for _, path := range a.call.Permissions.Write {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return fmt.Sprintf("the program may change %s, but not make files beside it, as databases and editors do; if it should, grant the folder", a.asDeclared(path))
		}
	}
	return ""
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// withPort completes a name whose lookup was refused, before any port was tried.
func withPort(destination, said string) string {
	if strings.Contains(destination, ":") {
		return destination
	}
	if found := regexp.MustCompile(regexp.QuoteMeta(destination) + `(?::|', port=| port )(\d+)`).FindStringSubmatch(said); found != nil {
		return destination + ":" + found[1]
	}
	return destination + ":443"
}

func destinationIn(text string) string {
	if found := regexp.MustCompile(`(localhost|\d+\.\d+\.\d+\.\d+)(?::| port )(\d+)`).FindStringSubmatch(text); found != nil {
		return found[1] + ":" + found[2]
	}
	return "HOST:PORT"
}

func (a *attempt) deniedFileIn(said string) string {
	if a.ranUnconfined() {
		return ""
	}
	for _, line := range slices.Backward(complaints(said)) {
		if hint := a.deniedFile(line); hint != "" {
			return hint
		}
	}
	return ""
}

func (a *attempt) deniedFile(line string) string {
	lower := strings.ToLower(line)
	readOnly := mentions(lower, "read-only file system", "erofs")
	denied := readOnly || tellsOfDenial(lower)
	// Outside the project, what is not granted may be hidden. Only ael's own user is told that it exists.
	if !denied && (!a.request.Caller.Owner || !mentions(lower, "no such file", "enoent", "nosuchfile", "directory nonexistent", "not found", "cannot read")) {
		return ""
	}
	granted := a.policy().Read
	for _, path := range a.pathsIn(line) {
		info, err := os.Stat(path)
		readable := fspath.WithinAny(path, granted)
		switch {
		case err != nil && slices.ContainsFunc(a.paths.Write, func(staged string) bool { return fspath.Within(path, staged) }):
			return `if the program needs that folder to exist, end its name in "/"`
		case fspath.WithinAny(path, a.private) || fspath.WithinAny(path, a.call.Permissions.Write):
		case err == nil && !readable && !readOnly:
			return paste("read "+a.asDeclared(path), "read", a.asDeclared(path), a.declared(a.call.Permissions.Read))
		case !denied:
		case err == nil && !info.IsDir() || err != nil && exists(filepath.Dir(path)):
			return a.writeHint(path)
		}
	}
	return ""
}

func (a *attempt) writeHint(path string) string {
	folder := filepath.Dir(path)
	if folder == "/tmp" {
		return "/tmp is not the program's own here; have it use $TMPDIR"
	}
	if slices.ContainsFunc(slices.Concat(a.frozen, a.private), func(kept string) bool { return fspath.Within(kept, folder) }) {
		return fmt.Sprintf("the program may not write in %s, which cannot be granted, as it holds ael's own files; "+
			`have it write in another, by adding to the call: dir: "out", permissions: write: ["out"]`, folder)
	}
	return paste("write in "+a.asDeclared(folder), "write", a.asDeclared(folder), a.declared(a.call.Permissions.Write))
}

// pathsIn lists what may be paths in a line of an error, the likeliest first:
// those in quotes, then words from the end, since a program's own name leads the line.
func (a *attempt) pathsIn(line string) []string {
	var names []string
	for _, found := range regexp.MustCompile("(?:^|\\W)['\"‘`]([^'\"’]+)['\"’]").FindAllStringSubmatch(line, -1) {
		names = append(names, found[1])
	}
	words, fileName := strings.Fields(line), regexp.MustCompile(`^[\w-]*\.\w+$`)
	for i, word := range slices.Backward(words) {
		word = strings.TrimRight(word, ":,.")
		isLeader := i == 0 && len(words) > 3
		looksLikePath := strings.Contains(word, "/") || fileName.MatchString(word)
		if !isLeader && !strings.ContainsAny(word, `'"()[]`) && (looksLikePath || exists(filepath.Join(a.call.Dir, word))) {
			names = append(names, word)
		}
	}
	var paths []string
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(a.call.Dir, name)
		}
		if name = filepath.Clean(name); name != a.call.Dir && !fspath.WithinAny(name, []string{"/usr", "/bin", "/lib", "/proc", "/dev"}) {
			paths = append(paths, name)
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// asDeclared writes a path as ael.cue would.
func (a *attempt) asDeclared(path string) string { return declaredPath(a.project.Dir, path) }

func declaredPath(projectDir, path string) string {
	if relative, err := filepath.Rel(projectDir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	if relative, err := filepath.Rel(home.User(), path); err == nil && filepath.IsLocal(relative) {
		return filepath.Join("~", relative)
	}
	return path
}

func (a *attempt) declared(paths []string) []string {
	written := make([]string, len(paths))
	for i, path := range paths {
		written[i] = a.asDeclared(path)
	}
	return written
}

// paste repeats what is granted already, since CUE does not join two lists.
func paste(act, permission, value string, granted []string) string {
	var list []string
	for _, each := range append(slices.Clone(granted), value) {
		list = append(list, fmt.Sprintf("%q", each))
	}
	return fmt.Sprintf("the program may not %s; if it should, declare in the call:\npermissions: %s: [%s]", act, permission, strings.Join(list, ", "))
}
