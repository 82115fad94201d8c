package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/errdef"

	"github.com/ael-lang/ael/registry/internal/durable"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
)

// A folder is an OCI layout whose references are written NAME:VERSION. Unlike
// oras's own store, it replaces index.json atomically and under a lock, and it
// reads no pack but the one asked for.
type folder struct {
	dir string
	*oci.Storage
}

// OpenFolder returns the registry in a folder, which is made at the first write.
func OpenFolder(dir string) (Registry, error) {
	blobs, err := oci.NewStorage(dir)
	return &folder{dir: dir, Storage: blobs}, err
}

func (f *folder) String() string { return f.dir }

func (f *folder) Repository(name string) (Repository, error) {
	return &folderRepository{folder: f, name: name}, nil
}

func (f *folder) Names(ctx context.Context) ([]string, error) {
	index, err := f.readIndex()
	var names []string
	for _, entry := range index.Manifests {
		if name, _ := f.reference(ctx, entry); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// reference is the pack and version that an entry is tagged as, if any.
func (f *folder) reference(ctx context.Context, entry ocispec.Descriptor) (name, version string) {
	tag := entry.Annotations[ocispec.AnnotationRefName]
	if name, version, found := strings.Cut(tag, ":"); found || tag == "" {
		return name, version
	}
	// Other tools write the version alone.
	release, err := pack.ReadRelease(ctx, f, entry)
	if err != nil {
		return "", ""
	}
	return release.Name, tag
}

// errNoLayout is a kind of "not found" to a writer, and a fault to a reader.
var errNoLayout = fmt.Errorf("it has no %s: %w", ocispec.ImageIndexFile, errdef.ErrNotFound)

func (f *folder) readIndex() (ocispec.Index, error) {
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}
	data, err := os.ReadFile(filepath.Join(f.dir, ocispec.ImageIndexFile))
	if errors.Is(err, fs.ErrNotExist) {
		return index, cmp.Or(f.checkVacant(), errNoLayout)
	}
	if err != nil {
		return index, err
	}
	if err := json.Unmarshal(data, &index); err != nil || index.SchemaVersion != 2 {
		return ocispec.Index{}, run.Problemf(run.Unavailable, "the %s in %s is not that of an OCI layout, version 2", ocispec.ImageIndexFile, f.dir).
			Hintf("make the folder again with ael pack mirror")
	}
	return index, nil
}

// harmless is what a first write leaves on its way, and what systems put in an empty folder.
var harmless = []string{ocispec.ImageBlobsDir, ocispec.ImageIndexFile, ocispec.ImageLayoutFile, "ingest", ".lock", "lost+found", ".DS_Store"}

// checkVacant keeps a layout from being scattered among other things.
func (f *folder) checkVacant() error {
	entries, _ := os.ReadDir(f.dir) // One that is not there is made, and any other fault shows then.
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains(harmless, name) && !strings.HasPrefix(name, durable.StagedPrefix) {
			return run.Problemf(run.Unavailable, "%s is not a folder of packs, and holds other things, such as %q", f.dir, name).
				Hintf("name a folder of packs, or to make one, a new or empty folder")
		}
	}
	return nil
}

func (f *folder) addToIndex(entry ocispec.Descriptor) error {
	marker := filepath.Join(f.dir, ocispec.ImageLayoutFile)
	lock := flock.New(filepath.Join(f.dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	index, err := f.readIndex()
	if errors.Is(err, errNoLayout) {
		err = durable.WriteFile(f.dir, marker, []byte(`{"imageLayoutVersion":"`+ocispec.ImageLayoutVersion+`"}`))
	}
	if err != nil {
		return err
	}
	tag := entry.Annotations[ocispec.AnnotationRefName]
	for _, old := range index.Manifests {
		if old.Annotations[ocispec.AnnotationRefName] == tag && old.Digest == entry.Digest {
			return nil
		}
		if old.Annotations[ocispec.AnnotationRefName] == tag && tag != "" {
			return fmt.Errorf("%s: %w", tag, errdef.ErrAlreadyExists)
		}
	}
	index.Manifests = append(index.Manifests, entry)
	data, err := json.Marshal(index, json.Deterministic(true))
	if err != nil {
		return err
	}
	return durable.WriteFile(f.dir, filepath.Join(f.dir, ocispec.ImageIndexFile), data)
}

// Exists denies a signature that is stored but not listed, as an interrupted
// copy leaves it, so that the next copy pushes it again.
func (f *folder) Exists(ctx context.Context, blob ocispec.Descriptor) (bool, error) {
	if blob.MediaType == ocispec.MediaTypeImageManifest {
		return false, nil
	}
	return f.Storage.Exists(ctx, blob)
}

// Push lists a manifest that refers to another, since no tag leads to it.
func (f *folder) Push(ctx context.Context, blob ocispec.Descriptor, data io.Reader) error {
	if err := f.Storage.Push(ctx, blob, data); err != nil && !errors.Is(err, errdef.ErrAlreadyExists) {
		return err
	}
	if f.subjectOf(ctx, blob) == nil {
		return nil
	}
	return f.addToIndex(ocispec.Descriptor{MediaType: blob.MediaType, Digest: blob.Digest, Size: blob.Size})
}

func (f *folder) subjectOf(ctx context.Context, entry ocispec.Descriptor) *ocispec.Descriptor {
	if entry.MediaType != ocispec.MediaTypeImageManifest || entry.Size > pack.MaxDocumentSize {
		return nil
	}
	var manifest ocispec.Manifest
	if data, err := content.FetchAll(ctx, f, entry); err != nil || json.Unmarshal(data, &manifest) != nil {
		return nil
	}
	return manifest.Subject
}

// Predecessors returns the manifests that refer to a subject.
func (f *folder) Predecessors(ctx context.Context, subject ocispec.Descriptor) ([]ocispec.Descriptor, error) {
	index, err := f.readIndex()
	if errors.Is(err, errNoLayout) {
		return nil, nil
	}
	return slices.DeleteFunc(index.Manifests, func(entry ocispec.Descriptor) bool {
		refersTo := f.subjectOf(ctx, entry)
		return refersTo == nil || refersTo.Digest != subject.Digest
	}), err
}

type folderRepository struct {
	*folder
	name string
}

func (r *folderRepository) Resolve(ctx context.Context, reference string) (ocispec.Descriptor, error) {
	index, err := r.readIndex()
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	for _, entry := range index.Manifests {
		if name, version := r.reference(ctx, entry); name == r.name && (version == reference || entry.Digest.String() == reference) {
			return ocispec.Descriptor{MediaType: entry.MediaType, Digest: entry.Digest, Size: entry.Size}, nil
		}
	}
	return ocispec.Descriptor{}, errdef.ErrNotFound
}

func (r *folderRepository) Tag(_ context.Context, entry ocispec.Descriptor, version string) error {
	entry.Annotations = map[string]string{ocispec.AnnotationRefName: r.name + ":" + version}
	return r.addToIndex(entry)
}

func (r *folderRepository) Tags(ctx context.Context, _ string, receive func([]string) error) error {
	index, err := r.readIndex()
	if err != nil {
		return err
	}
	var versions []string
	for _, entry := range index.Manifests {
		if name, version := r.reference(ctx, entry); name == r.name {
			versions = append(versions, version)
		}
	}
	return receive(versions)
}
