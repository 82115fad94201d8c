//go:build linux && (amd64 || arm64)

package box

import (
	"slices"

	"github.com/ael-lang/ael/core/box/wire"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/schemas/run"
)

// checkNotPlanted refuses a grant that an earlier run could have pointed
// elsewhere. The layout remembers each link, so what is checked is what is granted.
func (l *layout) checkNotPlanted(policy *Policy) error {
	if len(policy.Writable) == 0 {
		return nil
	}
	for i, name := range slices.Concat(policy.Read, policy.Write, policy.Devices, policy.Sockets) {
		target, links := l.resolve(name)
		if i < len(policy.Read) && (l.readable(target) || slices.Contains(policy.Read, target)) {
			continue // The link gains nothing, like one from an environment to its runtime.
		}
		for _, link := range links {
			if fspath.LeadsOut(link, target, policy.Writable) {
				return run.Problemf(run.Unavailable, "%s cannot be granted: it leads by a link to %s, out of a folder that a call may write to", name, target).
					Hintf("if that link is yours, name what it leads to instead")
			}
		}
	}
	return nil
}

func (l *layout) readable(path string) bool {
	return slices.ContainsFunc(l.grants, func(grant wire.Grant) bool { return grant.Access == wire.Read && fspath.Within(path, grant.Path) })
}
