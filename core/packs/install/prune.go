package install

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"

	"github.com/ael-lang/ael/core/packs"
)

// keptBuilds is more than one since several installations may share the store,
// and a server that is running may start its packs again after an upgrade.
const keptBuilds = 3

// prune removes the copies of a bundled pack that old builds of ael installed.
// A build that is still in use installs its own again, and what cannot be
// removed now is tried again at the next build.
func prune(newest packs.Pin) {
	all := readRecords(filepath.Dir(newest.RecordPath()))
	kept, inUse := 1, map[string]bool{}
	var old []stored
	for _, each := range all {
		earlier := each.Format == packs.Format && each.Bundled && each.Name == newest.Name && each.Pin != newest
		if earlier && kept == keptBuilds {
			old = append(old, each)
			continue
		}
		if earlier {
			kept++
		}
		inUse[each.Digest] = true
	}
	for _, each := range old {
		if os.Remove(each.RecordPath()) != nil {
			continue
		}
		_ = os.Remove(each.ProofPath())
		if !inUse[each.Digest] && digest.Digest(each.Digest).Validate() == nil {
			_ = os.Remove(packs.ProgramPath(each.Digest))
		}
	}
}

type stored struct {
	packs.Installed
	written time.Time
}

// readRecords lists the records that can be read, newest first.
func readRecords(dir string) []stored {
	entries, _ := os.ReadDir(dir)
	var all []stored
	for _, entry := range entries {
		var each stored
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if info, missing := entry.Info(); err == nil && missing == nil && json.Unmarshal(data, &each.Installed) == nil {
			each.written = info.ModTime()
			all = append(all, each)
		}
	}
	slices.SortFunc(all, func(a, b stored) int { return b.written.Compare(a.written) })
	return all
}
