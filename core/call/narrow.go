package call

import (
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

func mapPaths(p run.Permissions, change func(string) string) run.Permissions {
	for _, paths := range []*[]string{&p.Read, &p.Write, &p.Sockets, &p.Devices} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			(*paths)[i] = change(path)
		}
	}
	return p
}

// portable writes paths so that they mean the same in a worker's project.
func portable(p run.Permissions, projectDir string) run.Permissions {
	return mapPaths(p, func(path string) string {
		for _, start := range [][2]string{{projectDir, "./"}, {home.User(), "~/"}} {
			if relative, err := filepath.Rel(start[0], path); err == nil && filepath.IsLocal(relative) {
				return start[1] + filepath.ToSlash(relative)
			}
		}
		return filepath.ToSlash(path)
	})
}

// narrow returns the permissions that a caller asks for, if the call's own cover them.
func (a *attempt) narrow(asked run.Permissions) (run.Permissions, error) {
	own := a.call.Permissions
	asked = mapPaths(asked, func(path string) string {
		if below, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(home.User(), below)
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(a.project.Dir, path)
	})
	asked.NoSpawn = asked.NoSpawn || own.NoSpawn
	if excess := a.excess(asked, own); excess != "" {
		return own, run.Problemf(run.Denied, "the caller asks to %s, which the worker does not allow", excess).At(a.call.At("permissions")).
			Hintf("declare on the caller's side the same permissions as the worker does, or fewer")
	}
	return asked, nil
}

// isWhole reports whether narrowed permissions leave out nothing of the call's own, however they are written.
func (a *attempt) isWhole(narrowed run.Permissions) bool {
	return narrowed.NoSpawn == a.call.Permissions.NoSpawn && a.excess(a.call.Permissions, narrowed) == ""
}

// excess names the first thing that is asked for and not allowed.
func (a *attempt) excess(asked, own run.Permissions) string {
	switch {
	case own.Unconfined:
		return ""
	case asked.Unconfined:
		return "run unconfined"
	case asked.AnyNetwork && !own.AnyNetwork:
		return "reach any host"
	}
	for _, destination := range asked.Network {
		if !own.AnyNetwork && !slices.ContainsFunc(own.Network, func(allowed string) bool { return reaches(allowed, destination) }) {
			return "reach " + destination
		}
	}
	for _, kind := range []struct {
		act            string
		asked, allowed []string
	}{
		{"read ", asked.Read, slices.Concat(own.Read, own.Write)}, {"write ", asked.Write, own.Write},
		{"connect to ", asked.Sockets, own.Sockets}, {"open ", asked.Devices, own.Devices},
	} {
		for _, path := range kind.asked {
			if !slices.ContainsFunc(kind.allowed, func(allowed string) bool { return a.grantCovers(allowed, path) }) {
				return kind.act + a.project.Relative(path)
			}
		}
	}
	return ""
}

func reaches(allowed, destination string) bool {
	allowedHost, allowedPort, _ := net.SplitHostPort(allowed)
	host, port, _ := net.SplitHostPort(destination)
	domain, wild := strings.CutPrefix(allowedHost, "*")
	return allowed == destination || wild && port == allowedPort && strings.HasSuffix(host, domain)
}

// grantCovers accepts a path below a grant only if no link leads it out of
// there, and no program could make one before the run starts.
func (a *attempt) grantCovers(grant, path string) bool {
	if path == grant {
		return true
	}
	realGrant, grantErr := filepath.EvalSymlinks(grant)
	realPath, pathErr := filepath.EvalSymlinks(path)
	if grantErr != nil || pathErr != nil || !fspath.Within(path, grant) || !fspath.Within(realPath, realGrant) {
		return false
	}
	return !slices.ContainsFunc(a.writable, func(written string) bool {
		return fspath.Within(path, written) || fspath.Within(realPath, fspath.Resolve(written))
	})
}
