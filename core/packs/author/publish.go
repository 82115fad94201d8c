package author

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"oras.land/oras-go/v2/errdef"

	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
)

// A Publication is one version of a pack, to be built from its source.
type Publication struct {
	Dir, Version string
	Platforms    []string
	KeyFile      string
	// To is a registry's address, or a folder.
	To string
	// Building is told of each platform in turn.
	Building func(platform string)
}

// Published says what a registry now holds.
type Published struct{ Name, Digest, Signer string }

// Publish builds, signs and uploads a pack. Doing so again with the same
// content changes nothing, or adds a signature if the key is another.
func Publish(ctx context.Context, p Publication) (Published, error) {
	manifest, err := readSource(ctx, p.Dir)
	if err != nil {
		return Published{}, err
	}
	manifest.Version = p.Version
	to, err := p.checkTarget(ctx, manifest)
	if err != nil {
		return Published{}, err
	}
	signer, err := ReadSigner(p.KeyFile)
	if err != nil {
		return Published{}, err
	}
	scratch, err := os.MkdirTemp("", "ael-publish-")
	if err != nil {
		return Published{}, err
	}
	defer os.RemoveAll(scratch)
	programs := map[string]string{}
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(p.Platforms))) {
		p.Building(platform)
		if programs[platform], err = build(ctx, p.Dir, platform, scratch); err != nil {
			return Published{}, err
		}
	}
	digest, err := upload(ctx, to, scratch, manifest, programs, signer)
	if err != nil {
		return Published{}, client.Explain(to, err)
	}
	return Published{Name: manifest.Name, Digest: digest, Signer: signer.Public.ID}, nil
}

// checkTarget finds what can be found wrong before the slow part.
func (p Publication) checkTarget(ctx context.Context, manifest pack.Manifest) (client.Registry, error) {
	if err := pack.CheckVersion(p.Version); err != nil {
		return nil, err
	}
	for _, platform := range p.Platforms {
		if _, err := pack.ParsePlatform(platform); err != nil {
			return nil, err
		}
	}
	to, err := client.Open(p.To)
	if err != nil {
		return nil, err
	}
	repository, err := to.Repository(manifest.Name)
	if err == nil {
		_, err = repository.Resolve(ctx, p.Version)
	}
	if err != nil && !errors.Is(err, errdef.ErrNotFound) {
		return nil, client.Explain(to, err)
	}
	return to, nil
}

// upload puts the release together in a scratch folder, then copies it whole.
func upload(ctx context.Context, to client.Registry, scratch string, manifest pack.Manifest, programs map[string]string, signer *sign.Signer) (string, error) {
	layout, err := client.OpenFolder(filepath.Join(scratch, "layout"))
	if err != nil {
		return "", err
	}
	local, err := layout.Repository(manifest.Name)
	if err != nil {
		return "", err
	}
	remote, err := to.Repository(manifest.Name)
	if err != nil {
		return "", err
	}
	index, err := pack.Write(ctx, local, manifest, programs)
	if err != nil {
		return "", err
	}
	if err := client.Upload(ctx, local, remote, index, manifest.Version); err != nil {
		return "", err
	}
	if err := pack.Sign(ctx, remote, index, signer); err != nil {
		return "", err
	}
	return index.Digest.String(), remote.Tag(ctx, index, manifest.Version)
}

// build makes a static program whose bytes depend only on the source and Go's version.
func build(ctx context.Context, dir, platform, into string) (string, error) {
	system, processor, _ := strings.Cut(platform, "/")
	program, err := filepath.Abs(filepath.Join(into, system+"-"+processor+".exe"))
	if err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program, ".")
	command.Dir = dir
	command.Env = append(withoutSecrets(os.Environ()), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	output, err := command.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return "", errInterrupted
	case errors.Is(err, exec.ErrNotFound):
		return "", run.Problemf(run.Unavailable, "a pack is built with Go, and go is not on PATH").Hintf("install it from https://go.dev/dl")
	case err != nil:
		return "", run.Problemf(run.Failed, "it does not build for %s:\n%s", platform, cmp.Or(string(output), err.Error())).At(dir)
	}
	return program, nil
}

func withoutSecrets(environment []string) []string {
	return slices.DeleteFunc(environment, func(entry string) bool {
		return strings.HasPrefix(entry, PasswordVariable+"=") || strings.HasPrefix(entry, client.TokenVariable+"=")
	})
}
