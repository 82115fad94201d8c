package packs

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/schemas/run"
)

// A Pin names one release exactly, and who must have signed it. The store is
// keyed by all of it, so what one project trusts means nothing to another.
type Pin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Index is the digest of the release's index.
	Index string `json:"index"`
	// Signer is the id of a public key.
	Signer string `json:"signer"`
}

// Installed is a pack in the store, whose signature has been verified.
type Installed struct {
	Format int `json:"format"`
	Pin
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	Protocol    int    `json:"protocol"`
	Options     string `json:"options,omitempty"`
	// Bundled says that it came with some build of ael, which can install it again.
	Bundled bool `json:"bundled,omitzero"`
	// Path is the program, and Digest is "sha256:" and the hex digits that its
	// bytes must hash to. They are not checked here.
	Path   string `json:"path,omitempty"`
	Digest string `json:"digest"`
}

// Store is the folder of installed packs. Each file in it is put in place
// whole, and a pack's record last, so that a pack is there entirely or not at all.
func Store() string { return filepath.Join(home.Data(), "packs") }

// ProgramPath is where the store keeps the program with this digest.
func ProgramPath(digest string) string {
	name := strings.TrimPrefix(digest, "sha256:")
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(Store(), "programs", name)
}

// RecordPath is where the store describes the pack, once it is installed.
func (p Pin) RecordPath() string { return filepath.Join(Store(), "records", p.fileName()) }

// ProofPath is where the store keeps what is needed to verify the pack again.
func (p Pin) ProofPath() string { return filepath.Join(Store(), "proofs", p.fileName()) }

func (p Pin) fileName() string {
	sum := sha256.Sum256([]byte(strings.Join([]string{p.Name, p.Version, p.Index, p.Signer, runtime.GOOS, runtime.GOARCH}, "\x00")))
	return hex.EncodeToString(sum[:]) + ".json"
}

// Installed finds the pack in the store. The error is [fs.ErrNotExist] if it is not there.
func (p Pin) Installed() (*Installed, error) {
	installed, err := p.record()
	if err != nil {
		return nil, err
	}
	installed.Path = ProgramPath(installed.Digest)
	if _, err := os.Stat(installed.Path); err != nil {
		return nil, p.unreadable(err)
	}
	return installed, nil
}

func (p Pin) record() (*Installed, error) {
	data, err := os.ReadFile(p.RecordPath())
	if err != nil {
		return nil, p.unreadable(err)
	}
	var installed Installed
	err = decodeStored(p.RecordPath(), data, &installed, &installed.Format)
	switch {
	case installed.Format > Format:
		return &installed, run.AsProblem(err, run.Unavailable)
	case err != nil:
		return nil, p.Damaged(err)
	case installed.Pin != p || !isDigest(installed.Digest):
		return nil, p.Damaged(errors.New("its record is of another pack"))
	}
	return &installed, nil
}

// CheckFormat fails if a newer ael wrote the pack's record, which is then not ours to replace.
func (p Pin) CheckFormat() error {
	if record, err := p.record(); record != nil {
		return err
	}
	return nil
}

func (p Pin) unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return p.Damaged(err)
}

// NotInstalled is the problem of a pinned pack that the store lacks.
func (p Pin) NotInstalled() *run.Problem {
	return run.Problemf(run.Unavailable, "the pack %s %s is not installed", p.Name, p.Version).Hintf("run: ael pack install")
}

// Damaged is the problem of a pack whose files in the store are wrong.
func (p Pin) Damaged(cause error) *run.Problem {
	return run.Problemf(run.Unavailable, "the installed copy of %s %s is damaged: %v", p.Name, p.Version, cause).
		Hintf("to repair it, run: ael pack install")
}
