package stage

import (
	"path/filepath"
	"testing"
)

func TestPathsToWriteMayNotOverlap(t *testing.T) {
	for second, want := range map[string]bool{"/o/a/b": false, "/o/a": false, "/o/a/b/c/d": false, "/o/a/bc": true, "/o/x/y": true} {
		var s Set
		if !s.take(filepath.FromSlash("/o/a/b")) || s.take(filepath.FromSlash(second)) != want {
			t.Errorf("%s after /o/a/b: want %v", second, want)
		}
	}
}
