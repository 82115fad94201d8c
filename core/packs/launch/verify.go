package launch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/schemas/run"
)

// A verified is a private copy of a pack's program, which nothing can change.
type verified struct {
	path string
	// file is set where an open file can be executed.
	file *os.File
}

// openVerified hashes the copy and not the original, so that what was checked is what runs.
func openVerified(installed *packs.Installed) (*verified, error) {
	original, err := os.Open(installed.Path)
	if err != nil {
		return nil, installed.Damaged(err)
	}
	defer original.Close()
	program, err := privateCopy(original)
	if err != nil {
		return nil, run.Problemf(run.Unavailable, "cannot make a private copy of the pack %s: %v", installed.Name, err)
	}
	if err := program.check(installed); err != nil {
		program.close()
		return nil, installed.Damaged(err)
	}
	return program, nil
}

// check keeps hints in the cache, which make the next check quicker and cannot change its answer.
func (v *verified) check(installed *packs.Installed) error {
	file, err := os.Open(v.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	cached := filepath.Join(home.Cache(), "hashes", filepath.Base(installed.Path))
	hints, _ := os.ReadFile(cached)
	digest, states, err := digestOf(file, info.Size(), hints)
	switch {
	case err != nil:
		return err
	case digest != installed.Digest:
		return fmt.Errorf("%s has changed since its signature was verified (its digest is %s, not %s)", installed.Path, digest, installed.Digest)
	case !bytes.Equal(states, hints):
		_ = home.ReplaceCached(cached, states)
	}
	return nil
}
