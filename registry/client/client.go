// Package client reaches packs in any OCI registry, or in a folder in the OCI
// layout. It moves bytes and judges none of them: see the pack package for that.
package client

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"

	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

// A Registry holds packs by name.
type Registry interface {
	Repository(name string) (Repository, error)
	Names(ctx context.Context) ([]string, error)
	// String is the address or the folder.
	String() string
}

// A Repository holds the versions of one pack, as tags.
type Repository interface {
	oras.GraphTarget
	registry.TagLister
}

// Open returns the registry at an http or https address, or else in a folder.
// It makes no connection yet.
func Open(location string) (Registry, error) {
	if path, found := strings.CutPrefix(location, "file://"); found {
		return OpenFolder(path)
	}
	if strings.Contains(location, "://") {
		return openRemote(location)
	}
	// Other tools take these for addresses, and a folder of that name would be a surprise.
	if bareAddress.MatchString(location) {
		return nil, run.Problemf("", "%s looks like an address, but has no https://", location).
			Hintf("write https://%[1]s, or http://%[1]s on loopback, or ./%[1]s for a folder", location)
	}
	return OpenFolder(location)
}

// bareAddress matches HOST:PORT, a.b.c and a.b/path.
var bareAddress = regexp.MustCompile(`^([\w.-]+:\d+(/|$)|([\w-]+\.){2,}[a-z]+$|([\w-]+\.)+[a-z]+/.)`)

// Versions lists a pack's versions, newest first. Other tags are left out.
func Versions(ctx context.Context, from Repository) ([]*semver.Version, error) {
	tags, err := registry.Tags(ctx, from)
	if err != nil && !IsNotFound(err) {
		return nil, err
	}
	return pack.Versions(tags), nil
}

// Upload copies a release's content, unless the version is there with other
// content. The caller adds signatures and then the tag, so that a version is
// seen whole or not at all.
func Upload(ctx context.Context, from content.ReadOnlyStorage, to Repository, index ocispec.Descriptor, version string) error {
	existing, err := to.Resolve(ctx, version)
	if err != nil && !errors.Is(err, errdef.ErrNotFound) {
		return err
	}
	if err == nil && existing.Digest != index.Digest {
		return run.Problemf(run.Denied, "version %s is already published with other content, and a published version cannot be changed", version).
			Hintf("publish under a new version")
	}
	return oras.CopyGraph(ctx, from, to, index, oras.DefaultCopyGraphOptions)
}

// Copy copies a release with its signatures.
func Copy(ctx context.Context, from content.ReadOnlyStorage, to Repository, index ocispec.Descriptor, version string, signatures []pack.Signature) error {
	if err := Upload(ctx, from, to, index, version); err != nil {
		return err
	}
	for _, signature := range signatures {
		if err := oras.CopyGraph(ctx, from, to, signature.Referrer, oras.DefaultCopyGraphOptions); err != nil {
			return err
		}
	}
	return to.Tag(ctx, index, version)
}
