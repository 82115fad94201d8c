package pack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"

	"github.com/ael-lang/ael/sign"
	"github.com/ael-lang/ael/sign/keyid"
)

// A Release is one version of a pack, as its index describes it. Nothing in it
// is to be trusted before [Release.Verify].
type Release struct {
	Name, Version, Kind, Description string
	Index                            ocispec.Descriptor
	builds                           []ocispec.Descriptor
}

// ReadRelease reads an index, and refuses one that is not a pack's.
func ReadRelease(ctx context.Context, from content.Fetcher, at ocispec.Descriptor) (*Release, error) {
	var index ocispec.Index
	if err := readJSON(ctx, from, at, "index", &index); err != nil {
		return nil, err
	}
	if index.ArtifactType != ArtifactType && strings.HasPrefix(index.ArtifactType, artifactFamily) {
		return nil, refuse("it has the format %q, which is newer than this ael", index.ArtifactType).Hintf("upgrade ael")
	}
	if index.ArtifactType != ArtifactType || at.MediaType != ocispec.MediaTypeImageIndex {
		return nil, refuse("it is not a pack, but some other OCI artifact").Hintf("packs are published with ael pack publish")
	}
	return &Release{
		Name:        index.Annotations[ocispec.AnnotationTitle],
		Version:     index.Annotations[ocispec.AnnotationVersion],
		Kind:        index.Annotations[kindAnnotation],
		Description: index.Annotations[ocispec.AnnotationDescription],
		Index:       at,
		builds:      index.Manifests,
	}, nil
}

// Platforms are those that the release has a program for.
func (r *Release) Platforms() []string {
	var platforms []string
	for _, build := range r.builds {
		platforms = append(platforms, platformOf(build))
	}
	return platforms
}

// A Signature is a bundle, and the manifest that attaches it to an index.
type Signature struct {
	Referrer ocispec.Descriptor
	Bundle   []byte
	// Signer is the id of the trusted key that made it, once that is verified.
	Signer string
}

// Signatures returns the bundles attached to an index, whoever made them.
func Signatures(ctx context.Context, from content.ReadOnlyGraphStorage, index ocispec.Descriptor) ([]Signature, error) {
	// Not filtered by type: some clients list a bundle under its config's type.
	referrers, err := registry.Referrers(ctx, from, index, "")
	if err != nil {
		return nil, fmt.Errorf("list signatures: %w", err)
	}
	referrers = slices.DeleteFunc(referrers, func(referrer ocispec.Descriptor) bool {
		return referrer.ArtifactType != sign.BundleType && referrer.ArtifactType != ocispec.MediaTypeEmptyJSON
	})
	if len(referrers) > maxSignatures {
		return nil, refuse("it has %d signatures, past the limit of %d", len(referrers), maxSignatures).Hintf(askPublisher)
	}
	var signatures []Signature
	for _, referrer := range referrers {
		var manifest ocispec.Manifest
		if err := readJSON(ctx, from, referrer, "signature", &manifest); err != nil {
			return nil, err
		}
		if len(manifest.Layers) != 1 || manifest.Layers[0].MediaType != sign.BundleType {
			continue
		}
		bundle, err := readDocument(ctx, from, manifest.Layers[0], "signature")
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, Signature{Referrer: referrer, Bundle: bundle})
	}
	return signatures, nil
}

// Verify returns the signature by the first key that has made one, provided
// that what it signed is the pack and version asked for.
func (r *Release) Verify(name, version string, signatures []Signature, keys []sign.Key) (Signature, error) {
	if len(signatures) == 0 {
		return Signature{}, refuse("it is unsigned").
			Hintf("a copy by tag alone leaves signatures behind: copy it with ael pack mirror, or oras cp --recursive")
	}
	for _, key := range keys {
		for _, signature := range signatures {
			if !key.Signed(r.Index.Digest, signature.Bundle) {
				continue
			}
			if r.Name != name || r.Version != version {
				return Signature{}, refuse("what was signed is %.150q, version %.150q: another pack or version has been put in its place", r.Name, r.Version).
					Hintf(askPublisher)
			}
			signature.Signer = key.ID
			return signature, nil
		}
	}
	return Signature{}, untrusted(signatures, keys)
}

func untrusted(signatures []Signature, keys []sign.Key) error {
	var claimed, trusted []string
	for _, signature := range signatures {
		claimed = append(claimed, cmp.Or(keyid.Short(sign.ClaimedSigner(signature.Bundle)), "an unnamed key"))
	}
	for _, key := range keys {
		if slices.Contains(claimed, keyid.Short(key.ID)) {
			return refuse("its signature by key %s does not match its content", keyid.Short(key.ID)).Hintf(askPublisher)
		}
		trusted = append(trusted, keyid.Short(key.ID))
	}
	return refuse("it is signed by another key: its signature is by %s, and the trusted key is %s", strings.Join(claimed, " and "), strings.Join(trusted, " or ")).
		Hintf("if the publisher has a new key, get it from them and list it under the registry's key in ael.cue")
}

const askPublisher = "do not use this copy, and tell whoever keeps the registry"
