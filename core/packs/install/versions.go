package install

import (
	"cmp"
	"context"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

// A request is a pack's name, and a version or a range of them, which may be empty.
type request struct {
	name, versions string
	// forward refuses a version older than the pinned one.
	forward bool
}

func parseRequest(text string) (request, error) {
	name, versions, hasVersions := strings.Cut(text, "@")
	if err := pack.CheckName(name); err != nil {
		return request{}, err
	}
	if versions == "latest" {
		versions = "*"
	}
	if _, err := semver.NewConstraint(versions); hasVersions && err != nil {
		return request{}, run.Problemf("", "%q is not a version or a range of them", versions).
			Hintf("write %[1]s@1.2.0, %[1]s@^1.2 or '%[1]s@>=1.2 <3'", name)
	}
	return request{name: name, versions: versions}, nil
}

func (r request) exact() bool { return pack.CheckVersion(r.versions) == nil }

// rangeForUpdates lets an exact version move to compatible ones, as npm and cargo do.
func (r request) rangeForUpdates() string {
	if r.exact() {
		return "^" + r.versions
	}
	return r.versions
}

// A release is where one version of a pack is, before it is verified.
type release struct {
	*source
	repository    client.Repository
	name, version string
	index         ocispec.Descriptor
}

func (r *release) explain(err error) error { return r.source.explain(r.name+" "+r.version, err) }

// find looks for the newest version that fits a request.
func (s *source) find(ctx context.Context, wanted request) (*release, error) {
	repository, err := s.Repository(wanted.name)
	if err != nil {
		return nil, s.explain(wanted.name, err)
	}
	found := &release{source: s, repository: repository, name: wanted.name, version: wanted.versions}
	if s.bundled && wanted.versions == "" {
		wanted.versions = ">=0.0.0-0" // ael's own version may be a pre-release.
	}
	if wanted.exact() {
		if found.index, err = repository.Resolve(ctx, found.version); !client.IsNotFound(err) {
			return found, found.explain(err)
		}
	}
	versions, err := client.Versions(ctx, repository)
	if err == nil {
		found.version, err = newest(versions, wanted.versions)
	}
	if err != nil {
		return nil, s.explain(wanted.name, err)
	}
	found.index, err = repository.Resolve(ctx, found.version)
	return found, found.explain(err)
}

// findPinned looks for a release by its digest, whatever its tag says now.
func (s *source) findPinned(ctx context.Context, pin packs.Pin) (*release, error) {
	found := &release{source: s.signedBy(pin.Signer), name: pin.Name, version: pin.Version}
	var err error
	if found.repository, err = s.Repository(pin.Name); err == nil {
		found.index, err = found.repository.Resolve(ctx, pin.Index)
	}
	if client.IsNotFound(err) || err == nil && found.index.Digest.String() != pin.Index {
		err = run.Problemf(run.Unavailable, "the registry does not have the content that %s pins, %s", packs.LockName, pin.Index).
			Hintf("check the registry's address; to accept other content, remove the pack and add it again with the range that %s gives it now", packs.LockName)
	}
	return found, found.explain(err)
}

func newest(versions []*semver.Version, allowed string) (string, error) {
	if len(versions) == 0 {
		return "", run.Problemf(run.Unavailable, "there is no such pack").Hintf("see what there is with: ael pack search")
	}
	allowed = cmp.Or(allowed, "*")
	constraint, err := semver.NewConstraint(allowed)
	if err != nil {
		return "", run.Problemf("", "%q is not a range of versions", allowed).At(packs.LockName).Hintf("add the pack again")
	}
	var names []string
	for _, version := range versions {
		if constraint.Check(version) {
			return version.Original(), nil
		}
		names = append(names, version.Original())
	}
	return "", run.Problemf(run.Unavailable, "no version fits %s", allowed).Hintf("its newest versions are %s", strings.Join(names[:min(len(names), 10)], ", "))
}
