package agent

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyOldKeysThatNobodyHoldsAreForgotten(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-2*keyLife)
	for _, name := range []string{"held", "held.lock", "idle", "idle.lock", "renewed.lock", "stray.lock", "renewed"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if name != "renewed" {
			_ = os.Chtimes(path, old, old)
		}
	}
	held, err := lockKey(t.Context(), filepath.Join(dir, "held"))
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	forgetOldKeys(dir)
	left := ""
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		left += entry.Name() + " "
	}
	if want := "held held.lock renewed renewed.lock swept "; left != want {
		t.Errorf("left %q, want %q", left, want)
	}
	if second, err := tryKey(filepath.Join(dir, "held")); second != nil || err != nil {
		t.Errorf("a second lock on the key: %v, %v", second, err)
	}
}
