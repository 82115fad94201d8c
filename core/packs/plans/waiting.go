package plans

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
)

// Waiting is a command that runs nothing of the program's until it is given a
// call. Package schemas/sdk describes its fields, and how it is given one.
type Waiting struct {
	Args      []string          `json:"args"`
	Env       map[string]string `json:"env,omitempty"`
	Adapter   string            `json:"adapter,omitempty"`
	Unless    []string          `json:"unless,omitempty"`
	Forks     bool              `json:"forks,omitzero"`
	EarlyArgs bool              `json:"earlyArgs,omitzero"`
	File      []byte            `json:"file,omitempty"`
	Extension string            `json:"extension,omitempty"`
	// Path is where File is kept, in the cache.
	Path string `json:"-"`
}

// What a waiting command writes for its file, and for whether memory or CPU time is limited.
const (
	AdapterFile = "\x00adapter\x00"
	Counted     = "\x00counted\x00"
)

// stored is nil if the file cannot be kept, and the call is then cold.
func (w *Waiting) stored(watch *Watch) *Waiting {
	if w == nil || len(w.File) == 0 {
		return w
	}
	sum := sha256.Sum256(w.File)
	path := filepath.Join(home.Cache(), "adapters", hex.EncodeToString(sum[:])+filepath.Ext(w.Extension))
	if strings.ContainsRune(fspath.Resolve(path), filepath.ListSeparator) {
		return nil // Runtimes take the file in a list of paths.
	}
	if kept, _ := os.ReadFile(path); !bytes.Equal(kept, w.File) && home.ReplaceCached(path, w.File) != nil {
		return nil
	}
	watch.Add(path)
	placed := *w
	placed.Path = fspath.Resolve(path)
	return &placed
}
