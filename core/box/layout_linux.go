//go:build linux && (amd64 || arm64)

package box

import (
	"cmp"
	"path"
	"slices"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/schemas/run"
)

// A layout is a policy's paths as the helper needs them: with no links in
// them, and narrowed around what must stay private.
type layout struct {
	resolver
	// private are the ends of the private paths, and kept all that no program may change.
	private, kept []string
	grants        []wire.Grant
	links         []wire.Link
	stamps        []stamp
}

func layOut(policy *Policy, namespaces bool) (*layout, error) {
	l := &layout{resolver: resolver{}, stamps: []stamp{stampOf("/etc", true)}}
	l.kept = l.places(slices.Concat(policy.Private, policy.Frozen))
	for _, name := range policy.Private {
		resolved, _ := l.resolve(name)
		l.private = append(l.private, resolved)
	}
	l.addSystem(policy, namespaces)
	if err := l.checkNotPlanted(policy); err != nil {
		return nil, err
	}
	listed := policy.Visible
	if !policy.Isolate { // From what is isolated the project is hidden, and not only denied.
		listed = append(slices.Clip(listed), policy.Project)
	}
	for _, each := range []struct {
		access wire.Access
		paths  []string
		exact  bool
	}{
		{wire.Reach, policy.Reachable, false}, {wire.List, listed, false},
		{wire.Read, policy.Read, false}, {wire.Read, policy.Exact, true},
		{wire.Write, policy.Write, false}, {wire.Write, policy.ExactWrite, true},
		{wire.Device, policy.Devices, false}, {wire.Connect, policy.Sockets, false},
	} {
		for _, name := range each.paths {
			if err := l.add(name, each.access, each.exact, namespaces); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

// addSystem leaves out a project that lives among the system's files, as in /usr/src/app.
func (l *layout) addSystem(policy *Policy, namespaces bool) {
	hidden := slices.Concat(l.private, systemPrivate)
	if policy.Project != "" {
		hidden = append(hidden, policy.Project)
	}
	l.grants = append(l.grants, wire.Grant{Path: "/etc"}, wire.Grant{Path: "/dev"})
	for _, name := range systemPaths(namespaces) {
		if resolved, found := l.follow(name); found {
			l.addRead(resolved, hidden)
		}
	}
	for _, name := range systemDevices {
		if resolved, found := l.follow(name); found {
			l.grants = append(l.grants, wire.Grant{Path: resolved, Access: wire.Device})
		}
	}
}

// follow also makes the links on the way exist in the box.
func (l *layout) follow(name string) (resolved string, found bool) {
	resolved, links := l.resolve(name)
	if found = l.at(resolved).exists && len(links) <= maxLinks; found {
		for _, link := range links {
			l.links = append(l.links, wire.Link{Path: link, Target: l.at(link).target})
		}
	}
	return resolved, found
}

func (l *layout) add(name string, access wire.Access, exact, ownProc bool) error {
	l.stamps = append(l.stamps, stampOf(name, false))
	resolved, found := l.follow(name)
	switch {
	case exact && (!found || resolved != path.Clean(name)):
		return run.Problemf(run.BadInput, "%s changed while the run was being prepared", name).Hintf("call again")
	case !found && access > wire.Read:
		return run.Problemf(run.Unavailable, "%s is granted, but does not exist", name).Hintf("make it first, or correct the call's permissions")
	case !found, access < wire.Read && resolved == "/":
		return nil
	case fspath.Within(resolved, "/dev") && !fspath.Within(resolved, "/dev/shm") && (access == wire.Read || access == wire.Write):
		return run.Problemf(run.Unavailable, "%s cannot be granted as a file", name).Hintf("name each device under permissions: devices")
	case ownProc && fspath.Within(resolved, "/proc") && access <= wire.Read:
		return nil // The box has its own, which it may read.
	case access >= wire.Read && !exact && within(l.private, resolved) != "":
		return run.Problemf(run.Unavailable, "%s cannot be granted: it is a secret, a key or one of ael's own files", name).
			Hintf("take it out of the call's permissions; give a program a secret through env")
	case access == wire.Read:
		l.addRead(resolved, l.private)
		return nil
	case access == wire.Write || access == wire.Device:
		if kept := cmp.Or(below(l.kept, resolved), unless(exact, within(l.kept, resolved))); kept != "" {
			return run.Problemf(run.Unavailable, "%s cannot be granted for writing: a program could then change %s", name, kept).
				Hintf("grant a folder that holds no secret, key or file of ael's")
		}
	}
	l.grants = append(l.grants, wire.Grant{Path: resolved, Access: access})
	return nil
}

func unless(condition bool, text string) string {
	if condition {
		return ""
	}
	return text
}

// addRead grants a folder that holds something hidden entry by entry, since a
// rule cannot leave anything out.
func (l *layout) addRead(resolved string, hidden []string) {
	if slices.Contains(hidden, resolved) {
		return
	}
	if resolved != "/" && below(hidden, resolved) == "" {
		l.grants = append(l.grants, wire.Grant{Path: resolved, Access: wire.Read})
		return
	}
	l.stamps = append(l.stamps, stampOf(resolved, true))
	if resolved != "/" {
		l.grants = append(l.grants, wire.Grant{Path: resolved, Access: wire.List})
	}
	for _, name := range namesIn(resolved) {
		name = path.Join(resolved, name)
		if target := l.at(name).target; target != "" {
			l.links = append(l.links, wire.Link{Path: name, Target: target})
		} else if name != "/proc" && name != "/dev" && (l.at(name).isFolder || below(hidden, name) == "") {
			l.addRead(name, hidden)
		}
	}
}

// within returns one of the places that is the path or holds it, or "".
func within(places []string, name string) string {
	return first(places, func(place string) bool { return fspath.Within(name, place) })
}

// below returns one of the places that is the folder or lies in it, or "".
func below(places []string, folder string) string {
	return first(places, func(place string) bool { return fspath.Within(place, folder) })
}

func first(places []string, matches func(string) bool) string {
	if at := slices.IndexFunc(places, matches); at >= 0 {
		return places[at]
	}
	return ""
}

// mounts are the fewest that show every grant, parents first, and the links that they do not show.
func (l *layout) mounts() (mounts []wire.Grant, links []wire.Link) {
	mounted := map[string]wire.Access{}
	enclosing := func(name string) (wire.Access, bool) {
		for ; name != "/"; name = path.Dir(name) {
			if access, found := mounted[name]; found {
				return access, true
			}
		}
		return 0, false
	}
	sorted := slices.Clone(l.grants)
	slices.SortFunc(sorted, func(a, b wire.Grant) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(b.Access, a.Access)) })
	for _, grant := range sorted {
		if grant.Path == "/dev" {
			grant.Access = wire.Device // Each device still needs its rule.
		}
		outer, shown := enclosing(grant.Path)
		if needsMore := grant.Access == wire.Write || grant.Access == wire.Device; !shown || needsMore && outer != grant.Access {
			mounted[grant.Path], mounts = grant.Access, append(mounts, grant)
		}
	}
	for _, link := range l.links {
		if _, shown := enclosing(link.Path); !shown && !fspath.Within(link.Path, "/proc") {
			mounted[link.Path], links = wire.Reach, append(links, link)
		}
	}
	return mounts, links
}
