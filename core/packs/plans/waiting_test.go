package plans

import (
	"path/filepath"
	"testing"
)

func TestAnAdapterThatNoListOfPathsCanNameIsNotUsed(t *testing.T) {
	for folder, usable := range map[string]bool{"plain": true, "a" + string(filepath.ListSeparator) + "b": false} {
		t.Setenv("AEL_HOME", filepath.Join(t.TempDir(), folder))
		if stored := (&Waiting{File: []byte("x")}).stored(&Watch{}); (stored != nil) != usable {
			t.Errorf("under %s it is %+v", folder, stored)
		}
	}
}
