package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelabs.dev/go/oci/ociregistry"
	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

var manifestTypes = []string{
	ocispec.MediaTypeImageManifest, ocispec.MediaTypeImageIndex,
	"application/vnd.docker.distribution.manifest.v2+json", "application/vnd.docker.distribution.manifest.list.v2+json",
}

// A manifest is what matters here of any of the manifestTypes.
type manifest struct {
	ArtifactType string               `json:"artifactType"`
	Config       ocispec.Descriptor   `json:"config"`
	Layers       []ocispec.Descriptor `json:"layers"`
	Manifests    []ocispec.Descriptor `json:"manifests"`
	Subject      *ocispec.Descriptor  `json:"subject"`
	Annotations  map[string]string    `json:"annotations"`
}

func (m *manifest) blobs() []ocispec.Descriptor {
	if m.Config.Digest == "" {
		return m.Layers
	}
	return append([]ocispec.Descriptor{m.Config}, m.Layers...)
}

// PushManifest stores a manifest, and tags it if the tag is not empty.
func (s *Storage) PushManifest(ctx context.Context, name, tag string, contents []byte, mediaType string) (ociregistry.Descriptor, error) {
	var parsed manifest
	if !slices.Contains(manifestTypes, mediaType) {
		return ocispec.Descriptor{}, fmt.Errorf("%w: the media type %.100q is not a manifest's", ociregistry.ErrManifestInvalid, mediaType)
	}
	if err := json.Unmarshal(contents, &parsed); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("%w: %w", ociregistry.ErrManifestInvalid, err)
	}
	if len(name) > 255 {
		return ocispec.Descriptor{}, fmt.Errorf("%w: it is longer than 255 bytes", ociregistry.ErrNameInvalid)
	}
	descriptor := ocispec.Descriptor{
		MediaType: mediaType, Digest: digest.FromBytes(contents), Size: int64(len(contents)),
		ArtifactType: cmp.Or(parsed.ArtifactType, parsed.Config.MediaType), Annotations: parsed.Annotations,
	}
	return descriptor, s.exclusively(func() error {
		if err := cmp.Or(s.checkTag(ctx, name, tag, descriptor), s.checkParts(ctx, name, &parsed)); err != nil {
			return err
		}
		if err := s.write(s.blobPath(descriptor.Digest), contents); err != nil {
			return err
		}
		return s.link(name, tag, descriptor, parsed.Subject)
	})
}

func (s *Storage) checkTag(ctx context.Context, name, tag string, descriptor ocispec.Descriptor) error {
	// Neither is a version: older clients list a digest's signatures under the second.
	if tag == "" || tag == "latest" || strings.HasPrefix(tag, "sha256-") {
		return nil
	}
	existing, err := s.ResolveTag(ctx, name, tag)
	if errors.Is(err, ociregistry.ErrManifestUnknown) {
		return nil
	}
	if err == nil && existing.Digest != descriptor.Digest {
		return fmt.Errorf("%w: %s %s is already published, and a published version cannot be changed", ociregistry.ErrDenied, name, tag)
	}
	return err
}

func (s *Storage) checkParts(ctx context.Context, name string, parsed *manifest) error {
	for _, blob := range parsed.blobs() {
		if stored, err := s.describeBlob(blob.Digest); err != nil || stored.Size != blob.Size {
			return fmt.Errorf("%w: %.80s", ociregistry.ErrManifestBlobUnknown, blob.Digest)
		}
	}
	for _, child := range parsed.Manifests {
		if stored, err := s.ResolveManifest(ctx, name, child.Digest); err != nil || stored.Size != child.Size {
			return fmt.Errorf("%w: %.80s", ociregistry.ErrManifestBlobUnknown, child.Digest)
		}
	}
	return nil
}

// link makes a manifest known in a repository, by its tag last.
func (s *Storage) link(name, tag string, descriptor ocispec.Descriptor, subject *ocispec.Descriptor) error {
	// Whoever pushes a manifest again cannot change the type that it is served with.
	if first, err := s.ResolveManifest(context.Background(), name, descriptor.Digest); err == nil {
		descriptor = first
	}
	data, err := json.Marshal(descriptor)
	if err != nil {
		return err
	}
	paths := []string{s.inRepository(name, "manifests", fileName(descriptor.Digest))}
	if subject != nil {
		paths = append(paths, s.inRepository(name, "referrers", fileName(subject.Digest), fileName(descriptor.Digest)))
	}
	if tag != "" {
		paths = append(paths, s.inRepository(name, "tags", tag))
	}
	for _, path := range paths {
		if err := s.write(path, data); err != nil {
			return err
		}
	}
	return nil
}

func readDescriptor(path string) (ocispec.Descriptor, error) {
	var descriptor ocispec.Descriptor
	err := readJSON(path, &descriptor)
	return descriptor, missingAs(ociregistry.ErrManifestUnknown, err)
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return &os.PathError{Op: "decode", Path: path, Err: err}
	}
	return nil
}

// ResolveTag describes the manifest with a tag.
func (s *Storage) ResolveTag(_ context.Context, name, tag string) (ociregistry.Descriptor, error) {
	return readDescriptor(s.inRepository(name, "tags", tag))
}

// ResolveManifest describes the manifest with a digest.
func (s *Storage) ResolveManifest(_ context.Context, name string, of digest.Digest) (ociregistry.Descriptor, error) {
	return readDescriptor(s.inRepository(name, "manifests", fileName(of)))
}

// GetTag opens the manifest with a tag.
func (s *Storage) GetTag(ctx context.Context, name, tag string) (ociregistry.BlobReader, error) {
	return s.open(s.ResolveTag(ctx, name, tag))
}

// GetManifest opens the manifest with a digest.
func (s *Storage) GetManifest(ctx context.Context, name string, of digest.Digest) (ociregistry.BlobReader, error) {
	return s.open(s.ResolveManifest(ctx, name, of))
}

// Referrers describes the manifests whose subject has this digest. An empty type is any.
func (s *Storage) Referrers(_ context.Context, name string, subject digest.Digest, artifactType string) iter.Seq2[ociregistry.Descriptor, error] {
	dir := s.inRepository(name, "referrers", fileName(subject))
	files, err := list(dir)
	var referrers []ocispec.Descriptor
	for _, file := range files {
		referrer, err := readDescriptor(filepath.Join(dir, file))
		if err != nil {
			return ociregistry.ErrorSeq[ocispec.Descriptor](err)
		}
		if artifactType == "" || referrer.ArtifactType == artifactType {
			referrers = append(referrers, referrer)
		}
	}
	return sequence(referrers, err)
}

// Tags lists a repository's tags in order.
func (s *Storage) Tags(_ context.Context, name, after string) iter.Seq2[string, error] {
	tags, err := list(s.inRepository(name, "tags"))
	if err == nil && len(tags) == 0 {
		err = ociregistry.ErrNameUnknown
	}
	return sequence(slices.DeleteFunc(tags, func(tag string) bool { return tag <= after }), err)
}

// Repositories lists, in order, those that have a tag.
func (s *Storage) Repositories(_ context.Context, after string) iter.Seq2[string, error] {
	names, err := s.allRepositories()
	return sequence(slices.DeleteFunc(names, func(name string) bool {
		tags, _ := list(s.inRepository(name, "tags"))
		return name <= after || len(tags) == 0
	}), err)
}

func (s *Storage) allRepositories() ([]string, error) {
	names, err := list(s.path("repositories"))
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, "+", "/")
	}
	slices.Sort(names)
	return names, err
}

func sequence[T any](items []T, err error) iter.Seq2[T, error] {
	if err != nil {
		return ociregistry.ErrorSeq[T](err)
	}
	return ociregistry.SliceSeq(items)
}
