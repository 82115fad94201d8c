// Package install brings packs from registries into the store and the lock file.
//
// Nothing enters the store before its signature and its bytes are verified,
// and the lock file changes only once every pack asked for is in the store.
// Installing runs nothing from a pack.
package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
)

// A source is the one registry that a pack may come from, and who may sign there.
type source struct {
	client.Registry
	keys    []sign.Key
	bundled bool
}

// officialRegistries are the bundled one, unless a project declares them.
var officialRegistries = []string{"execution", "server", "model"}

func (p *Project) sourceOf(name string) (*source, error) {
	if err := pack.CheckName(name); err != nil {
		return nil, err
	}
	first := packs.RegistryOf(name)
	if declared, found := p.Registries[first]; found {
		return declaredSource(declared)
	}
	// A build may bundle a team's own packs too.
	if _, err := packs.FindBundled(name); err == nil {
		return bundledSource()
	} else if slices.Contains(officialRegistries, first) {
		return nil, err
	}
	return nil, run.Problemf("", "%s would come from the registry %q, which the project does not declare", name, first).
		Hintf(`add to ael.cue: registries: %q: {url: "https://...", key: "%s.pub"}`, first, first)
}

// sourceOfPin is the copy that a folder made by "ael build" carries, if that has the pinned content.
func (p *Project) sourceOfPin(ctx context.Context, pin packs.Pin) (*source, error) {
	declared, found := p.Registries[packs.RegistryOf(pin.Name)]
	if declared.URL = packs.Carried(p.Dir); found && declared.URL != "" {
		carried, err := declaredSource(declared)
		if err != nil {
			return nil, err
		}
		if _, err := carried.findPinned(ctx, pin); err == nil {
			return carried, nil
		}
	}
	return p.sourceOf(pin.Name)
}

func declaredSource(declared project.Registry) (*source, error) {
	registry, err := client.Open(declared.URL)
	if err != nil {
		return nil, run.AsProblem(err, "").At(declared.Position)
	}
	keys, err := trustedKeys(declared)
	return &source{Registry: registry, keys: keys}, err
}

func bundledSource() (*source, error) {
	bundle := packs.Bundle(home.Share())
	registry, err := client.OpenFolder(bundle.Registry())
	if err != nil {
		return nil, err
	}
	keys, err := trustedKeys(project.Registry{Keys: []string{bundle.Key()}})
	if err != nil {
		return nil, run.AsProblem(err, run.Unavailable).Hintf(packs.Reinstall)
	}
	return &source{Registry: registry, keys: keys, bundled: true}, nil
}

func trustedKeys(declared project.Registry) ([]sign.Key, error) {
	files, err := packs.ReadKeys(declared)
	if err != nil {
		return nil, err
	}
	var keys []sign.Key
	for _, file := range files {
		key, err := sign.ParseKey(file.PEM)
		if err != nil {
			return nil, packs.BadKey(file.Path, err).At(declared.Position)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// signedBy narrows the source's keys to the one that a lock file names.
func (s source) signedBy(id string) *source {
	s.keys = slices.DeleteFunc(slices.Clone(s.keys), func(key sign.Key) bool { return key.ID != id })
	return &s
}

// explain names the pack and the registry that an error is about.
func (s *source) explain(subject string, err error) error {
	if err == nil {
		return nil
	}
	problem := client.Explain(s, err)
	from := s.String()
	if s.bundled {
		from = "the bundled registry"
		if strings.Contains(problem.Hint, "registry") {
			problem.Hint = packs.Reinstall
		}
	}
	if !strings.Contains(problem.Message, from) {
		subject += " from " + from
	}
	problem.Message = fmt.Sprintf("%s: %s", subject, problem.Message)
	return problem
}
