package home

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestACacheDropsItsOldEntriesAsItGrows(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "plans")
	old, recent, longAgo := filepath.Join(folder, "old"), filepath.Join(folder, "recent"), time.Now().Add(-cacheLife-time.Hour)
	if err := errors.Join(
		ReplaceCached(old, nil), ReplaceCached(recent, nil),
		os.Chtimes(old, longAgo, longAgo), os.Chtimes(folder+".pruned", longAgo, longAgo),
		ReplaceCached(filepath.Join(folder, "new"), nil),
	); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(folder); len(left) != 2 || left[0].Name() != "new" || left[1].Name() != "recent" {
		t.Errorf("left %v", left)
	}
}
