package install

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
)

// A Listing is a pack's newest version, as its registry describes it. It is not verified.
type Listing struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
}

// Search lists the packs that the project could add, and whose name or
// description has all these words. A registry that fails hides no other's packs.
func (p *Project) Search(ctx context.Context, words []string) ([]Listing, error) {
	catalog, err := packs.Catalog()
	problems := []error{err}
	var listings []Listing
	for _, entry := range catalog {
		if _, declared := p.Registries[packs.RegistryOf(entry.Name)]; !declared {
			listings = append(listings, Listing{entry.Name, entry.Version, entry.Kind, entry.Description})
		}
	}
	for _, first := range slices.Sorted(maps.Keys(p.Registries)) {
		from, err := declaredSource(p.Registries[first])
		if err == nil {
			var more []Listing
			more, err = from.list(ctx, first)
			listings, err = append(listings, more...), from.explain("the packs of "+first, err)
		}
		problems = append(problems, err)
	}
	listings = slices.DeleteFunc(listings, func(listing Listing) bool {
		text := strings.ToLower(listing.Name + " " + listing.Description)
		return listing.Name == "" || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
	})
	slices.SortFunc(listings, func(a, b Listing) int { return strings.Compare(a.Name, b.Name) })
	return listings, errors.Join(problems...)
}

// list leaves an empty listing for each repository that holds no pack.
func (s *source) list(ctx context.Context, first string) ([]Listing, error) {
	names, err := s.Names(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return packs.RegistryOf(name) != first || pack.CheckName(name) != nil })
	listings := make([]Listing, len(names))
	var group errgroup.Group
	group.SetLimit(8)
	for i, name := range names {
		group.Go(func() (err error) {
			listings[i], err = s.describe(ctx, name)
			return err
		})
	}
	return listings, group.Wait()
}

func (s *source) describe(ctx context.Context, name string) (Listing, error) {
	repository, err := s.Repository(name)
	if err != nil {
		return Listing{}, err
	}
	versions, err := client.Versions(ctx, repository)
	if err != nil || len(versions) == 0 {
		return Listing{}, err
	}
	version, err := newest(versions, "*")
	if err != nil { // It has only pre-releases.
		version = versions[0].Original()
	}
	index, err := repository.Resolve(ctx, version)
	if err != nil {
		return Listing{}, err
	}
	if release, err := pack.ReadRelease(ctx, repository, index); err == nil {
		return Listing{name, version, release.Kind, release.Description}, nil
	}
	return Listing{}, nil
}
