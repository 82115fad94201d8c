package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// Private lists what no program may read or change. Not all of it need exist.
func (p *Project) Private() []string {
	paths := append(home.Folders(), p.Keys...)
	// "ael certs" writes an authority's key beside its certificate.
	for _, authority := range p.authorities() {
		key := strings.TrimSuffix(authority, filepath.Ext(authority)) + ".key"
		if _, err := os.Lstat(key); err == nil {
			paths = append(paths, key)
		}
	}
	for _, secret := range p.Secrets {
		if secret.File != "" {
			paths = append(paths, secret.File)
		}
	}
	for _, worker := range p.peers() {
		paths = append(paths, worker.Key)
	}
	// "ael pack keygen" writes the signing key beside the public one.
	for _, key := range p.registryKeys() {
		if stem, ok := strings.CutSuffix(key, ".pub"); ok {
			if _, err := os.Lstat(stem + ".key"); err == nil {
				paths = append(paths, stem+".key")
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Frozen lists what no program may change, replace or make, since each
// decides what later runs may do. Not all of it need exist.
func (p *Project) Frozen() []string {
	// The prefix itself may be /usr/local or ~/.local, which hold much else.
	installation := []string{filepath.Join(home.Prefix(), "bin", "ael"), filepath.Dir(home.Helper("ael-cue")), home.Share()}
	return slices.Concat(p.declarations(), p.registryKeys(), installation, p.authorities())
}

// Writable lists where some program of the project may write as it likes, links included.
func (p *Project) Writable() []string {
	var paths []string
	for _, call := range p.Programs() {
		paths = append(paths, call.Permissions.Write...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (p *Project) authorities() []string {
	paths := slices.Clone(p.Authorities)
	for _, worker := range p.peers() {
		paths = append(paths, worker.CA)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (p *Project) declarations() []string {
	var paths []string
	for _, source := range p.Sources {
		paths = append(paths, source.Path)
	}
	return append(paths, filepath.Join(p.Dir, LockName))
}

func (p *Project) registryKeys() []string {
	var keys []string
	for _, registry := range p.Registries {
		keys = append(keys, registry.Keys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// LiveFaults are the faults that can come about with no change to the
// project's files, as when a link is made. They are looked for at every load.
func (p *Project) LiveFaults() []*run.Problem {
	var faults []*run.Problem
	var guarded []guardedPath
	check := func(call *Call, field, grant string) {
		if guarded == nil {
			guarded = p.guardedPaths()
		}
		if name := covered(grant, guarded); name != "" {
			faults = append(faults, run.Problemf("", "calls.%s.%s: writing to %s covers %s, so the program could grant itself anything",
				call.Name, field, grant, name).At(call.At(field)).Hintf(`let it write to a folder of its own, such as "out"`))
		}
	}
	for _, call := range p.Calls {
		for i, grant := range call.Permissions.Write {
			check(call, fmt.Sprintf("permissions.write[%d]", i), grant)
		}
		for _, field := range slices.Sorted(maps.Keys(call.Paths)) {
			if path := call.Paths[field]; path.Write {
				check(call, "paths."+field+".under", path.Under)
			}
		}
	}
	return faults
}

// A guardedPath is where something is, and the links that lead there:
// whoever can replace one of those can replace the thing.
type guardedPath struct {
	name, target string
	links        []string
}

func (p *Project) guardedPaths() []guardedPath {
	var guarded []guardedPath
	for _, path := range p.declarations() {
		target, links := fspath.Follow(path)
		guarded = append(guarded, guardedPath{p.Relative(path), target, links})
	}
	for _, path := range home.Folders() {
		target, links := fspath.Follow(path)
		guarded = append(guarded, guardedPath{"$AEL_HOME (" + path + ")", target, links})
	}
	return guarded
}

func covered(grant string, guarded []guardedPath) (name string) {
	grant = fspath.Resolve(grant)
	inGrant := func(path string) bool { return fspath.Within(path, grant) }
	for _, path := range guarded {
		if inGrant(path.target) || fspath.Within(grant, path.target) || slices.ContainsFunc(path.links, inGrant) {
			return path.name
		}
	}
	return ""
}

// Relative names a path for people: from the project's folder, if it is in there.
func (p *Project) Relative(path string) string {
	if relative, err := filepath.Rel(p.Dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}
