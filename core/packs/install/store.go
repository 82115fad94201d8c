package install

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk"
	"github.com/ael-lang/ael/sign"
)

// install verifies a release and puts it in the store. Files there are named
// by their content and replaced whole, so installers need no lock, and a pack
// that is running is not disturbed.
func (r *release) install(ctx context.Context, progress Progress) (*packs.Installed, error) {
	verified, err := pack.Fetch(ctx, r.repository, r.index, r.name, r.version, r.keys)
	if err != nil {
		return nil, r.explain(err)
	}
	if verified.Protocol != sdk.Protocol {
		return nil, r.explain(run.Problemf(run.Unavailable, "it speaks protocol %d, and this ael speaks protocol %d", verified.Protocol, sdk.Protocol).
			Hintf("add a version of the pack that was made for this ael"))
	}
	record := recordOf(verified)
	record.Bundled = r.bundled
	if err := record.CheckFormat(); err != nil {
		return nil, err
	}
	// The proof and the program wait for the disk together. The record, which makes them count, comes last.
	var storing errgroup.Group
	if checkProgram(record.Digest) != nil {
		staged, err := r.download(ctx, verified, progress)
		if err != nil {
			return nil, r.explain(err)
		}
		storing.Go(func() error { return keepProgram(staged, record.Digest) })
	}
	storing.Go(func() error { return packs.WriteJSON(record.ProofPath(), verified.Proof) })
	if err := storing.Wait(); err != nil {
		return nil, err
	}
	if err := packs.WriteJSON(record.RecordPath(), record); err != nil {
		return nil, err
	}
	if r.bundled {
		prune(record.Pin)
	}
	return record.Installed()
}

func recordOf(verified *pack.Verified) packs.Installed {
	return packs.Installed{
		Format: packs.Format,
		Pin:    packs.Pin{Name: verified.Name, Version: verified.Version, Index: verified.Proof.Index.Digest.String(), Signer: verified.Signer},
		Kind:   verified.Kind, Description: verified.Description, Protocol: verified.Protocol, Options: verified.Options,
		Digest: verified.Program.Digest.String(),
	}
}

func (r *release) download(ctx context.Context, verified *pack.Verified, progress Progress) (staged *os.File, _ error) {
	staging := filepath.Join(packs.Store(), "staging")
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return nil, err
	}
	sweep(staging)
	file, err := os.CreateTemp(staging, "")
	if err != nil {
		return nil, err
	}
	var to io.Writer = file
	if progress != nil && !r.bundled {
		bar := progress(r.name, verified.Program.Size)
		defer bar.Close()
		to = io.MultiWriter(file, bar)
	}
	if err := verified.CopyProgram(ctx, to, r.repository); err != nil {
		_, _ = file.Close(), os.Remove(file.Name())
		return nil, err
	}
	return file, nil
}

func keepProgram(file *os.File, digest string) error {
	defer os.Remove(file.Name())
	path := packs.ProgramPath(digest)
	if err := errors.Join(file.Chmod(0o755), file.Sync(), file.Close(), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// sweep removes what killed installers left. A live download is never idle this long.
func sweep(staging string) {
	entries, _ := os.ReadDir(staging)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(staging, entry.Name())) // The next sweep tries again.
		}
	}
}

func checkProgram(want string) error {
	if err := digest.Digest(want).Validate(); err != nil {
		return err
	}
	file, err := os.Open(packs.ProgramPath(want))
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		return errors.New("its program is not executable")
	}
	got, err := digest.SHA256.FromReader(file)
	if err == nil && got.String() != want {
		return errors.New("its program has been changed, and does not match the signed digest")
	}
	return err
}

// verifyInstalled follows the chain from a trusted key to the bytes in the store.
func verifyInstalled(ctx context.Context, pin packs.Pin, keys []sign.Key) (*packs.Installed, error) {
	installed, err := pin.Installed()
	if err != nil {
		return nil, err
	}
	if err := checkAgainstProof(ctx, *installed, keys); err != nil {
		return nil, pin.Damaged(err)
	}
	return installed, nil
}

func checkAgainstProof(ctx context.Context, installed packs.Installed, keys []sign.Key) error {
	var proof pack.Proof
	data, err := os.ReadFile(installed.ProofPath())
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(data, &proof) != nil {
		return errors.New("its signature is missing or unreadable")
	}
	if err != nil {
		return err
	}
	verified, err := proof.Verify(ctx, installed.Name, installed.Version, keys)
	if err != nil {
		return err
	}
	if installed.Path, installed.Bundled = "", false; installed != recordOf(verified) {
		return errors.New("its record differs from what was signed")
	}
	return checkProgram(installed.Digest)
}
