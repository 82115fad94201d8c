package stage

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedScratchFoldersAreSwept(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	held, remove, err := Scratch()
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	abandoned, unrelated := filepath.Join(temp, scratchPrefix+"left"), filepath.Join(temp, "other")
	for _, folder := range []string{abandoned, unrelated} {
		if err := os.MkdirAll(filepath.Join(folder, "files"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	SweepScratch()
	for folder, want := range map[string]bool{held: true, unrelated: true, abandoned: false} {
		if _, err := os.Stat(folder); (err == nil) != want {
			t.Errorf("%s: want it kept: %t, got %v", folder, want, err)
		}
	}
}
