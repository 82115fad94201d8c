package install

import (
	"context"
	"errors"
	"io/fs"

	"github.com/ael-lang/ael/core/packs"
)

// A Status is how one of the lock file's packs stands on this machine.
type Status struct {
	Name string `json:"name"`
	packs.Locked
	Kind  string `json:"kind,omitempty"`
	State string `json:"state"`
	// Fetched says that the command had to install it.
	Fetched bool  `json:"-"`
	Err     error `json:"-"`
}

// The states of a pack.
const (
	Present  = "installed"
	Absent   = "not installed"
	Unusable = "unusable"
)

// List reports on each pack in the lock file, and verifies nothing.
func (p *Project) List() ([]Status, error) {
	return p.eachLocked(nil, func(pin packs.Pin, _ *Status) (*packs.Installed, error) { return pin.Installed() })
}

// Install makes the store hold, whole, exactly what the lock file pins.
// It asks no registry about a pack that is there and sound.
func (p *Project) Install(ctx context.Context) ([]Status, error) {
	return p.eachLocked(nil, func(pin packs.Pin, status *Status) (*packs.Installed, error) {
		from, err := p.sourceOfPin(ctx, pin)
		if err != nil {
			return nil, err
		}
		if installed, err := verifyInstalled(ctx, pin, from.signedBy(pin.Signer).keys); err == nil {
			return installed, nil
		}
		status.Fetched = true
		return from.installPinned(ctx, pin, p.Progress)
	})
}

// Verify checks the signatures and bytes of packs, or with no names of all.
// It makes no connection.
func (p *Project) Verify(ctx context.Context, names []string) ([]Status, error) {
	return p.eachLocked(names, func(pin packs.Pin, _ *Status) (*packs.Installed, error) {
		from, err := p.sourceOfPin(ctx, pin)
		if err != nil {
			return nil, err
		}
		installed, err := verifyInstalled(ctx, pin, from.signedBy(pin.Signer).keys)
		if from.bundled && errors.Is(err, fs.ErrNotExist) {
			return from.installPinned(ctx, pin, nil)
		}
		return installed, err
	})
}

// Bundled installs one of the packs that came with ael.
func Bundled(ctx context.Context, name string) error {
	entry, err := packs.FindBundled(name)
	if err != nil {
		return err
	}
	from, err := bundledSource()
	if err == nil {
		_, err = from.installPinned(ctx, entry.Pin, nil)
	}
	return err
}

func (s *source) installPinned(ctx context.Context, pin packs.Pin, progress Progress) (*packs.Installed, error) {
	found, err := s.findPinned(ctx, pin)
	if err != nil {
		return nil, err
	}
	return found.install(ctx, progress)
}

// eachLocked goes on past a pack that fails, and puts its problem in its status.
func (p *Project) eachLocked(names []string, examine func(packs.Pin, *Status) (*packs.Installed, error)) ([]Status, error) {
	names, err := p.namesOrAll(names)
	if err != nil {
		return nil, err
	}
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return nil, err
	}
	var statuses []Status
	for _, name := range names {
		locked, listed := lock.Packs[name]
		if !listed {
			return nil, packs.NotAdded(name)
		}
		status := Status{Name: name, Locked: locked}
		var installed *packs.Installed
		pin, err := packs.Resolve(p.Registries, name, locked)
		if err == nil {
			installed, err = examine(pin, &status)
		}
		switch {
		case err == nil:
			status.State, status.Kind = Present, installed.Kind
		case errors.Is(err, fs.ErrNotExist):
			status.State, status.Err = Absent, pin.NotInstalled()
		default:
			status.State, status.Err = Unusable, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}
