package pack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"

	"github.com/ael-lang/ael/sign"
)

var schemaVersion = specs.Versioned{SchemaVersion: 2}

// Write stores a release, unsigned and untagged, and returns its index. The
// programs are files, by platform. The same input gives the same digest.
func Write(ctx context.Context, to content.Storage, manifest Manifest, programs map[string]string) (ocispec.Descriptor, error) {
	config, err := writeJSON(ctx, to, ConfigType, manifest)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	index := ocispec.Index{
		Versioned: schemaVersion, MediaType: ocispec.MediaTypeImageIndex, ArtifactType: ArtifactType,
		Annotations: map[string]string{
			ocispec.AnnotationTitle:       manifest.Name,
			ocispec.AnnotationVersion:     manifest.Version,
			ocispec.AnnotationDescription: manifest.Description,
			kindAnnotation:                manifest.Kind,
		},
	}
	for _, platform := range slices.Sorted(maps.Keys(programs)) {
		build, err := writeBuild(ctx, to, config, path.Base(manifest.Name), platform, programs[platform])
		if err != nil {
			return ocispec.Descriptor{}, err
		}
		index.Manifests = append(index.Manifests, build)
	}
	return writeJSON(ctx, to, index.MediaType, index)
}

func writeBuild(ctx context.Context, to content.Storage, config ocispec.Descriptor, title, platform, program string) (ocispec.Descriptor, error) {
	parsed, err := ParsePlatform(platform)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	layer, err := WriteFile(ctx, to, ProgramType, program)
	if err != nil {
		return layer, err
	}
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: title}
	build, err := writeJSON(ctx, to, ocispec.MediaTypeImageManifest, ocispec.Manifest{
		Versioned: schemaVersion, MediaType: ocispec.MediaTypeImageManifest, ArtifactType: ArtifactType,
		Config: config, Layers: []ocispec.Descriptor{layer},
	})
	build.Platform = parsed
	return build, err
}

// Sign attaches a signature to an index, unless that key has signed it already.
func Sign(ctx context.Context, in content.GraphStorage, index ocispec.Descriptor, signer *sign.Signer) error {
	existing, err := Signatures(ctx, in, index)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(existing, func(s Signature) bool { return signer.Public.Signed(index.Digest, s.Bundle) }) {
		return nil
	}
	bundle, err := signer.Sign(index.Digest)
	if err != nil {
		return err
	}
	layer, err := writeBytes(ctx, in, sign.BundleType, bundle)
	if err != nil {
		return err
	}
	config, err := writeBytes(ctx, in, ocispec.MediaTypeEmptyJSON, []byte("{}"))
	if err != nil {
		return err
	}
	_, err = writeJSON(ctx, in, ocispec.MediaTypeImageManifest, ocispec.Manifest{
		Versioned: schemaVersion, MediaType: ocispec.MediaTypeImageManifest, ArtifactType: sign.BundleType,
		Config: config, Layers: []ocispec.Descriptor{layer},
		Subject: &ocispec.Descriptor{MediaType: index.MediaType, Digest: index.Digest, Size: index.Size},
		Annotations: map[string]string{
			"dev.sigstore.bundle.content":       "dsse-envelope",
			"dev.sigstore.bundle.predicateType": sign.Predicate,
		},
	})
	return err
}

// WriteFile stores a file as a blob.
func WriteFile(ctx context.Context, to content.Storage, mediaType, name string) (ocispec.Descriptor, error) {
	blob := ocispec.Descriptor{MediaType: mediaType}
	file, err := os.Open(name)
	if err != nil {
		return blob, err
	}
	defer file.Close()
	digester := digest.SHA256.Digester()
	if blob.Size, err = io.Copy(digester.Hash(), file); err != nil {
		return blob, err
	}
	if blob.Size > MaxProgramSize {
		return blob, fmt.Errorf("%s is past the limit of %d MiB", name, MaxProgramSize>>20)
	}
	blob.Digest = digester.Digest()
	return blob, write(ctx, to, blob, io.NewSectionReader(file, 0, blob.Size))
}

func writeJSON(ctx context.Context, to content.Storage, mediaType string, document any) (ocispec.Descriptor, error) {
	data, err := json.Marshal(document, json.Deterministic(true))
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	if len(data) > MaxDocumentSize {
		return ocispec.Descriptor{}, fmt.Errorf("the pack's description and options are past the limit of %d MiB", MaxDocumentSize>>20)
	}
	return writeBytes(ctx, to, mediaType, data)
}

func writeBytes(ctx context.Context, to content.Storage, mediaType string, data []byte) (ocispec.Descriptor, error) {
	blob := content.NewDescriptorFromBytes(mediaType, data)
	return blob, write(ctx, to, blob, bytes.NewReader(data))
}

func write(ctx context.Context, to content.Storage, blob ocispec.Descriptor, data io.Reader) error {
	if err := to.Push(ctx, blob, data); !errors.Is(err, errdef.ErrAlreadyExists) {
		return err
	}
	return nil
}
