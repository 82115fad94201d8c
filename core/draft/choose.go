package draft

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
)

// executables is the pack for a program that no other claims.
const executables = "execution/process"

// choosePack asks the project's own packs before those that came with ael.
func choosePack(ctx context.Context, p *project.Project, fileNames []string) (plans.Description, error) {
	lock, err := packs.ReadLock(p.Dir)
	if err != nil {
		return plans.Description{}, err
	}
	catalog, err := packs.Catalog()
	if err != nil {
		return plans.Description{}, err
	}
	var bundled []string
	for _, entry := range catalog {
		if _, added := lock.Packs[entry.Name]; entry.Kind == "runtime" && !added {
			bundled = append(bundled, entry.Name)
		}
	}
	for _, names := range [][]string{slices.Sorted(maps.Keys(lock.Packs)), bundled} {
		if pack, err := claimant(ctx, p, names, fileNames); err != nil || pack.Name != "" {
			return pack, err
		}
	}
	return plans.Description{Name: executables}, nil
}

func claimant(ctx context.Context, p *project.Project, names []string, fileNames []string) (plans.Description, error) {
	described := make([]plans.Description, len(names))
	var asking errgroup.Group
	for i, name := range names {
		asking.Go(func() (err error) {
			described[i], err = plans.Describe(ctx, p, name)
			return err
		})
	}
	err := asking.Wait()
	for _, fileName := range fileNames {
		for _, pack := range described {
			if claims(pack, fileName) {
				return pack, nil
			}
		}
	}
	return plans.Description{}, err
}

// claims takes a file's name, or "#!" and the name of its interpreter.
func claims(pack plans.Description, name string) bool {
	return slices.ContainsFunc(pack.Claims, func(pattern string) bool {
		claimed, _ := filepath.Match(pattern, name)
		return claimed
	})
}
