package packs

import (
	"context"

	"github.com/ael-lang/ael/core/project"
)

// FindOrBundled is [Find] for a pack that the project has added, and else [Bundled].
func FindOrBundled(ctx context.Context, p *project.Project, name string) (*Installed, error) {
	if lock, err := ReadLock(p.Dir); err == nil && lock.Packs[name].Version == "" {
		return Bundled(ctx, name)
	}
	return Find(ctx, p, name)
}
