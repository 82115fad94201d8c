package install

import (
	"context"
	"errors"
	"maps"
	"slices"

	"oras.land/oras-go/v2"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

// Mirror copies packs, with every platform and signature, to another registry
// or a folder. A name with no versions stands for what the lock file pins, if
// it pins that pack. No names stand for all that it pins from declared registries.
func (p *Project) Mirror(ctx context.Context, names []string, to client.Registry, copied func(name, version string)) error {
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		// Each build signs its own bundled packs, and every installation has them.
		maps.DeleteFunc(lock.Packs, func(_ string, locked packs.Locked) bool { return locked.Bundled })
		names = slices.Sorted(maps.Keys(lock.Packs))
	}
	if len(names) == 0 {
		return run.Problemf("", "there is nothing to mirror: %s lists no pack that does not come with ael", packs.LockName).
			Hintf("name the packs to copy, or add them first")
	}
	for _, name := range names {
		found, err := p.findToMirror(ctx, name, lock)
		if err != nil {
			return err
		}
		if err := found.copyTo(ctx, to); err != nil {
			return err
		}
		copied(found.name, found.version)
	}
	return nil
}

func (p *Project) findToMirror(ctx context.Context, text string, lock *packs.Lock) (*release, error) {
	wanted, err := parseRequest(text)
	if err != nil {
		return nil, err
	}
	locked, listed := lock.Packs[wanted.name]
	if !listed || wanted.versions != "" {
		from, err := p.sourceOf(wanted.name)
		if err != nil {
			return nil, err
		}
		return from.find(ctx, wanted)
	}
	pin, err := packs.Resolve(p.Registries, wanted.name, locked)
	if err != nil {
		return nil, err
	}
	from, err := p.sourceOfPin(ctx, pin)
	if err != nil {
		return nil, err
	}
	return from.findPinned(ctx, pin)
}

func (r *release) copyTo(ctx context.Context, to client.Registry) error {
	signatures, err := pack.Signatures(ctx, r.repository, r.index)
	if err != nil {
		return r.explain(err)
	}
	described, err := pack.ReadRelease(ctx, r.repository, r.index)
	if err == nil {
		_, err = described.Verify(r.name, r.version, signatures, r.keys)
	}
	if err != nil {
		return r.explain(err)
	}
	target, err := to.Repository(r.name)
	if err == nil {
		err = client.Copy(ctx, r.repository, target, r.index, r.version, signatures)
	}
	if err == nil {
		return nil
	}
	if copying, ok := errors.AsType[*oras.CopyError](err); ok && copying.Origin == oras.CopyErrorOriginSource {
		return r.explain(err)
	}
	problem := client.Explain(to, err)
	problem.Message = "mirror " + r.name + " " + r.version + ": " + problem.Message
	return problem
}
