package home

import (
	"os"
	"path/filepath"
	"time"
)

// cacheLife counts from an entry's making, so that reading one writes nothing.
// One that is still wanted is made again.
const cacheLife = 30 * 24 * time.Hour

// pruneIfDue removes a cache folder's old entries, at most once a day.
func pruneIfDue(folder string) {
	mark := folder + ".pruned"
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()).Abs() < 24*time.Hour {
		return
	}
	_ = os.WriteFile(mark, []byte("\n"), 0o600)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
