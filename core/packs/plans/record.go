package plans

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
)

// A record is a plan as the cache on disk has it.
type record struct {
	Key    string  `json:"-"`
	Answer *Answer `json:"answer"`
	Found  found   `json:"found"`
}

// recordKey changes with the format, so a record of another is never read.
func recordKey(digest string, declaration []byte) string {
	const format = "2"
	parts := []string{format, digest, string(declaration), os.Getenv("PATH"), home.User(), home.Prefix()}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

func (r *record) path() string { return filepath.Join(home.Cache(), "plans", r.Key+".json") }

// load leaves the record without an answer if it is missing or damaged.
func (r *record) load() {
	data, err := os.ReadFile(r.path())
	if err != nil || json.Unmarshal(data, r) != nil {
		r.Answer = nil
	}
}

// save may fail: a cache that cannot be written costs only time.
func (r *record) save() {
	if data, err := json.Marshal(r); err == nil {
		_ = home.ReplaceCached(r.path(), data)
	}
}

func (r *record) plan() *Plan {
	plan := r.Answer.Plan
	plan.Read = Outermost(slices.Concat(plan.Read, r.Found.Read))
	plan.Visible = Outermost(r.Found.Visible)
	return &plan
}
