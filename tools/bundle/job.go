package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/author"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/sign"
)

type job struct {
	out                        packs.Bundle
	keyFile, platform, version string
}

type input struct {
	manifest pack.Manifest
	program  string
}

func (j job) run(ctx context.Context, args []string) error {
	inputs, err := j.readInputs(args)
	if err != nil {
		return err
	}
	catalog := packs.CatalogFile{Format: packs.Format}
	if catalog.Inputs, err = j.identify(inputs); err != nil {
		return err
	}
	if old, err := j.out.Read(); err == nil && old.Inputs == catalog.Inputs {
		return nil
	}
	signer, err := j.signer()
	if err != nil {
		return err
	}
	// The catalog goes first and comes back last, so an interrupted job is done again.
	if err := errors.Join(os.RemoveAll(j.out.Catalog()), os.RemoveAll(j.out.Registry()), os.MkdirAll(j.out.Registry(), 0o755)); err != nil {
		return err
	}
	for _, input := range inputs {
		entry, err := j.write(ctx, input, signer)
		if err != nil {
			return fmt.Errorf("bundle %s: %w", input.manifest.Name, err)
		}
		catalog.Packs = append(catalog.Packs, entry)
	}
	for _, scratch := range []string{"ingest", ".lock"} {
		if err := os.RemoveAll(filepath.Join(j.out.Registry(), scratch)); err != nil {
			return err
		}
	}
	if err := os.WriteFile(j.out.Key(), signer.Public.PEM, 0o644); err != nil {
		return err
	}
	return packs.WriteJSON(j.out.Catalog(), catalog)
}

func (j job) readInputs(args []string) ([]input, error) {
	if err := pack.CheckVersion(j.version); err != nil {
		return nil, err
	}
	var inputs []input
	for _, arg := range args {
		dir, program, found := strings.Cut(arg, "=")
		if !found {
			return nil, fmt.Errorf("%q is not SOURCE_FOLDER=PROGRAM", arg)
		}
		manifest, err := author.ReadManifest(dir)
		if err != nil {
			return nil, err
		}
		manifest.Version = j.version
		inputs = append(inputs, input{manifest, program})
	}
	slices.SortFunc(inputs, func(a, b input) int { return strings.Compare(a.manifest.Name, b.manifest.Name) })
	return inputs, nil
}

// identify hashes contents, since go build touches even a program that it leaves as it is.
func (j job) identify(inputs []input) (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, pack.ArtifactType, j.platform)
	var files []string
	if j.keyFile != "" {
		files = append(files, j.keyFile)
	}
	for _, input := range inputs {
		fmt.Fprintf(hash, "%#v\n", input.manifest)
		files = append(files, input.program)
	}
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(hash, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (j job) signer() (*sign.Signer, error) {
	if j.keyFile == "" {
		return sign.NewSigner()
	}
	return author.ReadSigner(j.keyFile)
}

func (j job) write(ctx context.Context, input input, signer *sign.Signer) (packs.Entry, error) {
	manifest := input.manifest
	layout, err := client.OpenFolder(j.out.Registry())
	if err != nil {
		return packs.Entry{}, err
	}
	repository, err := layout.Repository(manifest.Name)
	if err != nil {
		return packs.Entry{}, err
	}
	index, err := pack.Write(ctx, repository, manifest, map[string]string{j.platform: input.program})
	if err != nil {
		return packs.Entry{}, err
	}
	return packs.Entry{
		Pin:  packs.Pin{Name: manifest.Name, Version: manifest.Version, Index: index.Digest.String(), Signer: signer.Public.ID},
		Kind: manifest.Kind, Description: manifest.Description, Options: manifest.Options,
	}, errors.Join(pack.Sign(ctx, repository, index, signer), repository.Tag(ctx, index, manifest.Version))
}
