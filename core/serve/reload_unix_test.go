//go:build unix

package serve

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/fspath"
)

func TestAnEditThatKeepsTimeAndSizeIsSeen(t *testing.T) {
	path, long := filepath.Join(t.TempDir(), "ael.cue"), time.Unix(1e9, 0)
	write := func(text string) {
		if err := errors.Join(os.WriteFile(path, []byte(text), 0o644), os.Chtimes(path, long, long)); err != nil {
			t.Fatal(err)
		}
	}
	write("a: 1")
	e := &edition{}
	e.settled.Store(&[]fspath.Stamp{fspath.StampOf(path)})
	if !e.untouched() {
		t.Fatal("it counts as edited before the edit")
	}
	time.Sleep(coarsestTick) // An edition settles no sooner.
	if write("a: 2"); e.untouched() {
		t.Fatal("the edit was missed")
	}
}
