package install

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

// A Change is one entry of the lock file, before and after. A side that has no
// entry is the zero value.
type Change struct {
	Name          string
	Before, After packs.Locked
}

// Add installs packs, each written NAME or NAME@VERSIONS, and pins them.
// One that is pinned already, and has no versions given, keeps its version.
func (p *Project) Add(ctx context.Context, names []string) ([]Change, error) {
	return p.pinEach(ctx, names, func(text string, lock *packs.Lock) (request, string, error) {
		wanted, err := parseRequest(text)
		locked, listed := lock.Packs[wanted.name]
		if _, declared := p.Registries[packs.RegistryOf(wanted.name)]; listed && declared && !locked.Bundled && wanted.versions == "" {
			return request{name: wanted.name, versions: locked.Version}, locked.Range, err
		}
		return wanted, wanted.rangeForUpdates(), err
	})
}

// Update moves packs, or with no names all, to the newest version in their range.
func (p *Project) Update(ctx context.Context, names []string) ([]Change, error) {
	names, err := p.namesOrAll(names)
	if err != nil {
		return nil, err
	}
	return p.pinEach(ctx, names, func(name string, lock *packs.Lock) (request, string, error) {
		locked, listed := lock.Packs[name]
		if !listed {
			return request{}, "", packs.NotAdded(name)
		}
		return request{name: name, versions: locked.Range, forward: true}, locked.Range, nil
	})
}

// A chooser says which versions to look for now, and which in later updates.
type chooser func(name string, lock *packs.Lock) (wanted request, rangeForUpdates string, err error)

func (p *Project) pinEach(ctx context.Context, names []string, choose chooser) ([]Change, error) {
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, name := range names {
		wanted, rangeForUpdates, err := choose(name, lock)
		if err != nil {
			return nil, err
		}
		change := Change{Name: wanted.name, Before: lock.Packs[wanted.name]}
		if change.After, err = p.installNewest(ctx, wanted, change.Before); err != nil {
			return nil, err
		}
		if !change.After.Bundled {
			change.After.Range = rangeForUpdates
		}
		changes = append(changes, change)
	}
	return changes, p.apply(ctx, changes)
}

func (p *Project) installNewest(ctx context.Context, wanted request, before packs.Locked) (packs.Locked, error) {
	from, err := p.sourceOf(wanted.name)
	if err != nil {
		return before, err
	}
	found, err := from.find(ctx, wanted)
	if err != nil {
		return before, err
	}
	if !from.bundled && !before.Bundled {
		if err := found.checkSucceeds(before, wanted.forward); err != nil {
			return before, found.explain(err)
		}
	}
	installed, err := found.install(ctx, p.Progress)
	if err != nil {
		return before, err
	}
	if from.bundled {
		return packs.Locked{Version: installed.Version, Bundled: true}, nil
	}
	return packs.Locked{Version: installed.Version, Digest: installed.Index, Signer: installed.Signer}, nil
}

// checkSucceeds keeps a registry from replacing a pinned version, or from
// passing an old one off as an update by hiding the newer ones.
func (r *release) checkSucceeds(before packs.Locked, forward bool) error {
	if r.version == before.Version && r.index.Digest.String() != before.Digest {
		return run.Problemf(run.Unavailable, "its content has been changed since %s pinned that version", packs.LockName).
			Hintf("to accept the new content, remove the pack, then run: %s", addWithin(r.name, before))
	}
	if forward && pack.Versions([]string{before.Version, r.version})[0].Original() != r.version {
		return run.Problemf(run.Unavailable, "it is the newest there, but older than the pinned %s", before.Version).
			Hintf("to go back to it, run: %s", addWithin(r.name, before))
	}
	return nil
}

// addWithin is the command that takes the newest version in a pin's range, and
// keeps that range. A bare version would put another in its place.
func addWithin(name string, locked packs.Locked) string {
	if locked.Range == "" {
		return "ael pack add " + name + "@latest"
	}
	return `ael pack add "` + name + "@" + locked.Range + `"`
}

// Remove takes packs out of the lock file. They stay in the store,
// which other projects share.
func (p *Project) Remove(ctx context.Context, names []string) ([]Change, error) {
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, name := range names {
		locked, listed := lock.Packs[name]
		if !listed {
			return nil, run.Problemf("", "%s does not list %q", packs.LockName, name).Hintf("see what it lists with: ael pack list")
		}
		changes = append(changes, Change{Name: name, Before: locked})
	}
	return changes, p.apply(ctx, changes)
}

func (p *Project) namesOrAll(names []string) ([]string, error) {
	if len(names) > 0 {
		return names, nil
	}
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(lock.Packs)), nil
}

// apply reads the lock file afresh, with other writers held off, so that
// commands that run at once keep each other's changes.
func (p *Project) apply(ctx context.Context, changes []Change) error {
	if !slices.ContainsFunc(changes, func(change Change) bool { return change.Before != change.After }) {
		return nil
	}
	guard := flock.New(p.Dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // A folder cannot be locked there.
		guard = flock.New(filepath.Join(p.Dir, ".ael.lock.guard"))
	}
	if _, err := guard.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer guard.Close()
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return err
	}
	for _, change := range changes {
		lock.Packs[change.Name] = change.After
		if change.After == (packs.Locked{}) {
			delete(lock.Packs, change.Name)
		}
	}
	if err := lock.Write(p.Dir); err != nil {
		return run.Problemf("", "cannot write it: %v", cmp.Or(errors.Unwrap(err), err)).At(packs.LockPath(p.Dir)).Hintf("make the project's folder writable")
	}
	return nil
}
