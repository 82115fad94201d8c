package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	temp := t.TempDir()
	held, remove, err := Make(temp)
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	abandoned, unlockedYet, users := filepath.Join(temp, NewName()), filepath.Join(temp, NewName()), filepath.Join(temp, prefix+"notes")
	for _, folder := range []string{held + "/files", abandoned + "/files", users + "/files", unlockedYet} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(temp)
	for folder, want := range map[string]bool{held: true, users: true, unlockedYet: true, abandoned: false} {
		if _, err := os.Stat(folder); (err == nil) != want {
			t.Errorf("%s: want it kept: %t, got %v", folder, want, err)
		}
	}
}
