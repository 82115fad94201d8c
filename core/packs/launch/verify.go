package launch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"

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
	digest, err := digestOf(program.path)
	if err == nil && digest != installed.Digest {
		err = fmt.Errorf("%s has changed since its signature was verified (its digest is %s, not %s)", installed.Path, digest, installed.Digest)
	}
	if err != nil {
		program.close()
		return nil, installed.Damaged(err)
	}
	return program, nil
}

func digestOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}
