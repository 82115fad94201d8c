package main

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/oci"

	"github.com/ael-lang/ael/core/cli"
	"github.com/ael-lang/ael/registry/pack"
)

// imageUser is the id that minimal images commonly give to a user who is not root.
const imageUser = 65532

// writeImage writes an OCI layout as one tar file. The image holds ael and nothing else.
func (r release) writeImage(ctx context.Context, usr string) error {
	dir, base := filepath.Join(r.dir, "image"), filepath.Join(r.dir, "base.tar.gz")
	layout, err := oci.New(dir)
	if err := errors.Join(err, writeTarGz(base, addBase)); err != nil {
		return err
	}
	layout.AutoSaveIndex = false
	manifest, err := r.writeManifest(ctx, layout, base, usr)
	if err != nil {
		return err
	}
	// Docker takes the image's name from the first, and other tools from the tag.
	manifest.Annotations = map[string]string{"io.containerd.image.name": "docker.io/library/ael:" + cli.Version}
	if err := errors.Join(layout.Tag(ctx, manifest, cli.Version), layout.SaveIndex()); err != nil {
		return err
	}
	return writeFile(filepath.Join(r.out, r.name()+".oci.tar"), func(file io.Writer) error {
		return writeTar(file, func(archive *tar.Writer) error {
			return addTrees(archive, "", dir, ocispec.ImageLayoutFile, ocispec.ImageIndexFile, ocispec.ImageBlobsDir)
		})
	})
}

func addBase(archive *tar.Writer) error {
	var err error
	for _, name := range []string{"dev", "etc", "home", "proc", "sys"} {
		err = errors.Join(err, addFolder(archive, name, 0o755, 0))
	}
	return errors.Join(err,
		addFolder(archive, "tmp", 0o1777, 0),
		addFolder(archive, "home/ael", 0o755, imageUser),
		addFolder(archive, "work", 0o755, imageUser),
		addText(archive, "etc/passwd", fmt.Sprintf("root:x:0:0::/:/nonexistent\nael:x:%[1]d:%[1]d::/home/ael:/nonexistent\n", imageUser)),
		addText(archive, "etc/group", fmt.Sprintf("root:x:0:\nael:x:%d:\n", imageUser)))
}

func (r release) writeManifest(ctx context.Context, layout *oci.Store, layerFiles ...string) (ocispec.Descriptor, error) {
	image := ocispec.Image{
		Platform: ocispec.Platform{OS: r.system, Architecture: r.processor},
		RootFS:   ocispec.RootFS{Type: "layers"},
		Config: ocispec.ImageConfig{
			User: fmt.Sprintf("%[1]d:%[1]d", imageUser), Env: []string{"PATH=/usr/local/bin:/usr/bin", "HOME=/home/ael"},
			Entrypoint: []string{"/usr/bin/ael"}, WorkingDir: "/work",
		},
	}
	options := oras.PackManifestOptions{ManifestAnnotations: map[string]string{
		ocispec.AnnotationCreated: fixedTime.Format(time.RFC3339), ocispec.AnnotationVersion: cli.Version, ocispec.AnnotationDescription: summary,
	}}
	for _, file := range layerFiles {
		layer, err := pack.WriteFile(ctx, layout, ocispec.MediaTypeImageLayerGzip, file)
		if err != nil {
			return layer, err
		}
		unpacked, err := digestUnpacked(file)
		if err != nil {
			return layer, err
		}
		options.Layers, image.RootFS.DiffIDs = append(options.Layers, layer), append(image.RootFS.DiffIDs, unpacked)
	}
	data, err := json.Marshal(image)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	config, err := oras.PushBytes(ctx, layout, ocispec.MediaTypeImageConfig, data)
	if err != nil {
		return config, err
	}
	options.ConfigDescriptor = &config
	return oras.PackManifest(ctx, layout, oras.PackManifestVersion1_1, "", options)
}

func digestUnpacked(path string) (digest.Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	return digest.SHA256.FromReader(unpacked)
}
