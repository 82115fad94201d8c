package pack

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
)

// A Build is a release's part for one platform.
type Build struct {
	Manifest
	Program ocispec.Descriptor
}

const oneBareFile = "a pack is one bare executable file, and nothing is ever unpacked: publish it with ael pack publish"

// Build reads what the release holds for a platform.
func (r *Release) Build(ctx context.Context, from content.Fetcher, platform string) (*Build, error) {
	at := slices.Index(r.Platforms(), platform)
	if at < 0 {
		return nil, refuse("it has no program for %s, only for %s", platform, strings.Join(r.Platforms(), ", ")).
			Hintf("ask its author to publish a version with --platform %s", platform)
	}
	var manifest ocispec.Manifest
	if err := readJSON(ctx, from, r.builds[at], "manifest", &manifest); err != nil {
		return nil, err
	}
	if len(manifest.Layers) != 1 {
		return nil, refuse("it has %d layers", len(manifest.Layers)).Hintf(oneBareFile)
	}
	build := &Build{Program: manifest.Layers[0]}
	if err := checkLayer(build.Program); err != nil {
		return nil, err
	}
	if err := readJSON(ctx, from, manifest.Config, "config", &build.Manifest); err != nil {
		return nil, err
	}
	if build.Name != r.Name || build.Version != r.Version || build.Kind != r.Kind {
		return nil, refuse("its program for %s belongs to another pack, %.150q, version %.150q", platform, build.Name, build.Version).Hintf(askPublisher)
	}
	return build, nil
}

func checkLayer(layer ocispec.Descriptor) error {
	title := layer.Annotations[ocispec.AnnotationTitle]
	switch {
	case strings.Contains(layer.MediaType, "tar") || layer.Annotations["io.deis.oras.content.unpack"] != "":
		return refuse("its layer %.150q is an archive", title).Hintf(oneBareFile)
	case layer.MediaType != ProgramType:
		return refuse("its layer has the type %.150q", layer.MediaType).Hintf(oneBareFile)
	case title == ".." || strings.ContainsAny(title, `/\`):
		return refuse("its layer is named by a path, %.150q", title).Hintf(oneBareFile)
	}
	return nil
}

// CopyProgram writes the program out. After an error, what was written must not be used.
func (b *Build) CopyProgram(ctx context.Context, to io.Writer, from content.Fetcher) error {
	var first head
	if err := copyBlob(ctx, io.MultiWriter(to, &first), from, b.Program, "program", MaxProgramSize); err != nil {
		return err
	}
	switch {
	case first.has(257, "ustar"), first.has(0, "\x1f\x8b"), first.has(0, "PK\x03\x04"), first.has(0, "\x28\xb5\x2f\xfd"):
		return refuse("its program is an archive").Hintf(oneBareFile)
	case first.has(0, "\x7fELF"), first.has(0, "\xcf\xfa\xed\xfe"), first.has(0, "\xca\xfe\xba\xbe"), first.has(0, "MZ"):
		return nil
	}
	return refuse("its program is not a native executable").Hintf(oneBareFile)
}

// head keeps the start of a file, where its kind is written.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), 512-len(*h))]...)
	return len(data), nil
}

func (h *head) has(offset int, magic string) bool {
	return bytes.HasPrefix((*h)[min(offset, len(*h)):], []byte(magic))
}
