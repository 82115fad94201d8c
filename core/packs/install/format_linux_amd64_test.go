package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/packtest"
)

// The sample was written on this platform, and stays as it is: a new format gets a new one.
func TestALockFileStoreAndMirrorOfFormatOneStillWork(t *testing.T) {
	f := &fixture{Project: &Project{Dir: packtest.Unzip(t, "testdata/format1.zip")}, t: t}
	t.Setenv("AEL_HOME", filepath.Join(f.Dir, "home"))
	f.declare(filepath.Join(f.Dir, "mirror"), filepath.Join(f.Dir, "acme.pub"))
	f.wantVersion("1.0.0")
	packtest.Check(problemsOf(f.Verify(t.Context(), nil)))
	if locked := packtest.Must(packs.ReadLock(f.Dir)).Packs[ruby]; locked.Range != "^1.0.0" {
		t.Errorf("the lock file has %+v", locked)
	}

	packtest.Check(os.RemoveAll(packs.Store()))
	packtest.Check(problemsOf(f.Install(t.Context())))
	f.wantVersion("1.0.0")
}
