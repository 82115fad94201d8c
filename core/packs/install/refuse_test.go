package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"

	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
)

var second = packtest.Pack{Name: ruby, Version: "2.0.0"}

func (f *fixture) blob(of digest.Digest) string {
	return filepath.Join(f.folder, "blobs", "sha256", of.Encoded())
}

// forge signs a version 2.0.0 that ael would never publish.
func (f *fixture) forge(edit func(*ocispec.Index, *ocispec.Manifest)) {
	ctx, repository := f.t.Context(), packtest.Repository(f.folder, ruby)
	scratch := f.t.TempDir()
	sound := second.Publish(f.t, scratch)
	packtest.Check(oras.CopyGraph(ctx, packtest.Repository(scratch, ruby), repository, sound, oras.DefaultCopyGraphOptions))
	var index ocispec.Index
	var manifest ocispec.Manifest
	packtest.Check(json.Unmarshal(packtest.Must(content.FetchAll(ctx, repository, sound)), &index))
	packtest.Check(json.Unmarshal(packtest.Must(content.FetchAll(ctx, repository, index.Manifests[0])), &manifest))
	edit(&index, &manifest)
	build := packtest.Must(oras.PushBytes(ctx, repository, manifest.MediaType, packtest.Must(json.Marshal(manifest))))
	index.Manifests[0].Digest, index.Manifests[0].Size = build.Digest, build.Size
	forged := packtest.Must(oras.PushBytes(ctx, repository, index.MediaType, packtest.Must(json.Marshal(index))))
	packtest.Check(errors.Join(pack.Sign(ctx, repository, forged, f.signer), repository.Tag(ctx, forged, "2.0.0")))
}

func forgeLayer(edit func(*ocispec.Descriptor)) func(*fixture) {
	return func(f *fixture) { f.forge(func(_ *ocispec.Index, m *ocispec.Manifest) { edit(&m.Layers[0]) }) }
}

func withProgram(program []byte) func(*fixture) {
	return func(f *fixture) {
		packtest.Pack{Name: ruby, Version: "2.0.0", Program: program}.Publish(f.t, f.folder, f.signer)
	}
}

func archiveOf(header tar.Header) []byte {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	packtest.Check(errors.Join(archive.WriteHeader(&header), archive.Close()))
	return data.Bytes()
}

func zipped(data []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	packtest.Must(writer.Write(data))
	packtest.Check(writer.Close())
	return out.Bytes()
}

func retag(signed packtest.Pack) func(*fixture) {
	return func(f *fixture) {
		packtest.Check(packtest.Repository(f.folder, ruby).Tag(f.t.Context(), signed.Publish(f.t, f.folder, f.signer), "2.0.0"))
	}
}

func TestABadPackIsRefusedByNameAndChangesNothing(t *testing.T) {
	program := digest.FromBytes(packtest.Program("2.0.0"))
	for name, c := range map[string]struct {
		publish func(*fixture)
		want    string
	}{
		"no such version": {func(*fixture) {}, "no version fits 2.0.0\nits newest versions are 1.0.0"},
		"unsigned":        {func(f *fixture) { second.Publish(f.t, f.folder) }, "unsigned\na copy by tag alone"},
		"wrong key": {func(f *fixture) {
			stranger, _ := packtest.NewKey(f.t)
			second.Publish(f.t, f.folder, stranger)
		}, "signed by another key"},
		"changed program": {func(f *fixture) { f.publish("2.0.0"); packtest.Corrupt(f.blob(program)) }, "program has been changed"},
		"changed index":   {func(f *fixture) { packtest.Corrupt(f.blob(second.Publish(f.t, f.folder, f.signer).Digest)) }, "index has been changed"},
		"truncated": {func(f *fixture) {
			f.publish("2.0.0")
			packtest.Check(errors.Join(os.Chmod(f.blob(program), 0o644), os.Truncate(f.blob(program), 4)))
		}, "truncated: 4 of 9 bytes"},
		"missing program": {func(f *fixture) { f.publish("2.0.0"); packtest.Check(os.Remove(f.blob(program))) }, "program is missing"},
		"older version":   {retag(packtest.Pack{Name: ruby, Version: "0.9.0"}), `what was signed is "acme/ruby", version "0.9.0"`},
		"other pack":      {retag(packtest.Pack{Name: "acme/lua", Version: "2.0.0"}), `what was signed is "acme/lua"`},
		"other platform": {func(f *fixture) {
			packtest.Pack{Name: ruby, Version: "2.0.0", Platforms: []string{"plan9/arm"}}.Publish(f.t, f.folder, f.signer)
		}, "only for plan9/arm"},
		"archive with ..":    {withProgram(archiveOf(tar.Header{Name: "../x"})), "is an archive"},
		"archive with link":  {withProgram(archiveOf(tar.Header{Name: "MZ", Typeflag: tar.TypeSymlink, Linkname: "../x"})), "is an archive"},
		"archive, hard link": {withProgram(archiveOf(tar.Header{Name: "\x7fELF", Typeflag: tar.TypeLink, Linkname: "../x"})), "is an archive"},
		"archive that grows": {withProgram(zipped(make([]byte, 1<<20))), "is an archive"},
		"script":             {withProgram([]byte("#!/bin/sh\n")), "not a native executable"},
		"archive layer":      {forgeLayer(func(l *ocispec.Descriptor) { l.MediaType = ocispec.MediaTypeImageLayerGzip }), "is an archive"},
		"title with ..":      {forgeLayer(func(l *ocispec.Descriptor) { l.Annotations[ocispec.AnnotationTitle] = "../x" }), `a path, "../x"`},
		"digest with ..":     {forgeLayer(func(l *ocispec.Descriptor) { l.Digest = "sha256:../../x" }), "not named by a SHA-256"},
		"too large":          {forgeLayer(func(l *ocispec.Descriptor) { l.Size = 1 << 40 }), "past the limit of 1024 MiB"},
		"other protocol": {func(f *fixture) {
			packtest.Pack{Name: ruby, Version: "2.0.0", Protocol: 7}.Publish(f.t, f.folder, f.signer)
		}, "speaks protocol 7"},
		"two layers": {func(f *fixture) {
			f.forge(func(_ *ocispec.Index, m *ocispec.Manifest) { m.Layers = append(m.Layers, m.Layers[0]) })
		}, "2 layers"},
		"newer format": {func(f *fixture) {
			f.forge(func(i *ocispec.Index, _ *ocispec.Manifest) { i.ArtifactType = "application/vnd.ael.pack.v2" })
		}, "newer than this ael"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.publish("1.0.0")
			packtest.Check(f.add(ruby))
			before := f.files()
			c.publish(f)
			wantProblem(t, f.add(ruby+"@2.0.0"), c.want)
			if !maps.Equal(before, f.files()) {
				t.Error("the store or the lock file has changed")
			}
		})
	}
}

func TestAWrongRequestPinsNoneOfTheOthers(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	for name, want := range map[string]string{
		"ruby": "not a pack's name", "Acme/Ruby": "not a pack's name", "acme/../x": "not a pack's name",
		ruby + "@": "not a version", ruby + "@soon": "not a version",
		"acme/lua": "no such pack", "other/ruby": `registry "other", which the project does not declare`,
	} {
		wantProblem(t, f.add(ruby, name), want)
	}
	_, err := f.find()
	wantProblem(t, err, "ael pack add acme/ruby")
}
