// Package trust remembers the projects that their user lets run unconfined on
// a host that cannot confine them.
//
// That is kept outside the project, so that no project can arrive trusted.
package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ael-lang/ael/core/home"
)

// mark is a file that exists for a trusted project, and holds its path for people.
func mark(projectDir string) string {
	sum := sha256.Sum256([]byte(projectDir))
	return filepath.Join(home.Data(), "unconfined", hex.EncodeToString(sum[:]))
}

// Unconfined reports whether the project in that folder is trusted so.
func Unconfined(projectDir string) bool {
	_, err := os.Stat(mark(projectDir))
	return err == nil
}

// Allow trusts the project in that folder.
func Allow(projectDir string) error {
	return home.Replace(mark(projectDir), []byte(projectDir+"\n"), 0o600)
}

// Revoke takes that back.
func Revoke(projectDir string) error {
	if err := os.Remove(mark(projectDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
