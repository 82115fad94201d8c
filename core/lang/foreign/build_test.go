package foreign

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/toolchain"
)

func TestOldBuildsGoUnlessAnotherUnitStillUsesThem(t *testing.T) {
	unitIn := func(path string) *unit {
		return &unit{Unit: toolchain.Unit{Path: path}, toolchain: &project.Call{Name: "python"}}
	}
	rebuilt, other, gone, all := unitIn("a.ael"), unitIn("b.ael"), unitIn("c.ael"), t.TempDir()
	builds := []struct {
		name string
		days time.Duration
		kept bool
	}{
		{rebuilt.prefix() + "new", 0, true}, {rebuilt.prefix() + "old", 2, false}, {other.prefix() + "old", 2, true}, {gone.prefix() + "old", 2, false},
	}
	for _, build := range builds {
		path, made := filepath.Join(all, build.name), time.Now().Add(-build.days*24*time.Hour)
		if err := errors.Join(os.Mkdir(path, 0o700), os.Chtimes(path, made, made)); err != nil {
			t.Fatal(err)
		}
	}
	(&Functions{units: map[*check.Function]*unit{{}: rebuilt, {}: other}}).dropOldBuilds(rebuilt, all)
	for _, build := range builds {
		if _, err := os.Stat(filepath.Join(all, build.name)); (err == nil) != build.kept {
			t.Errorf("%+v: got %v", build, err)
		}
	}
}
