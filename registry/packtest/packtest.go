// Package packtest publishes packs for tests, with nothing to compile.
package packtest

import (
	"archive/zip"
	"os"
	"path/filepath"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/sign"
)

// A Pack is a release to publish. Only its name and version are needed.
type Pack struct {
	Name, Version string
	// Program is by default [Program] of the version.
	Program []byte
	// Platforms is by default this machine's.
	Platforms []string
	Options   string
	// Protocol is by default 1.
	Protocol int
}

// Program is a short file that starts as an executable does, and cannot be run.
func Program(text string) []byte { return []byte("\x7fELF" + text) }

// Must gives the value, or panics, which fails the test.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check panics on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Repository opens a pack's repository, at an address or in a folder.
func Repository(location, name string) client.Repository {
	return Must(Must(client.Open(location)).Repository(name))
}

// Publish puts the pack in a registry, signed by each of the signers.
func (p Pack) Publish(t testing.TB, location string, signers ...*sign.Signer) ocispec.Descriptor {
	t.Helper()
	if p.Program == nil {
		p.Program = Program(p.Version)
	}
	if p.Platforms == nil {
		p.Platforms = []string{pack.ThisPlatform}
	}
	file, programs := filepath.Join(t.TempDir(), "program"), map[string]string{}
	Check(os.WriteFile(file, p.Program, 0o644))
	for _, platform := range p.Platforms {
		programs[platform] = file
	}
	repository := Repository(location, p.Name)
	manifest := pack.Manifest{Name: p.Name, Version: p.Version, Kind: "runtime", Description: "The pack " + p.Name + ".", Protocol: max(p.Protocol, 1), Options: p.Options}
	index := Must(pack.Write(t.Context(), repository, manifest, programs))
	for _, signer := range signers {
		Check(pack.Sign(t.Context(), repository, index, signer))
	}
	Check(repository.Tag(t.Context(), index, p.Version))
	return index
}

// NewKey makes a signer, and a file with its public key.
func NewKey(t testing.TB) (signer *sign.Signer, publicFile string) {
	signer, publicFile = Must(sign.NewSigner()), filepath.Join(t.TempDir(), "key.pub")
	Check(os.WriteFile(publicFile, signer.Public.PEM, 0o644))
	return signer, publicFile
}

// Corrupt changes the last byte of a file in place.
func Corrupt(path string) {
	data := Must(os.ReadFile(path))
	data[len(data)-1] ^= 1
	Check(os.Chmod(path, 0o755))
	Check(os.WriteFile(path, data, 0))
}

// Unzip lays out an archive in a new folder.
func Unzip(t testing.TB, archive string) string {
	dir, files := t.TempDir(), Must(zip.OpenReader(archive))
	defer files.Close()
	Check(os.CopyFS(dir, files))
	return dir
}
