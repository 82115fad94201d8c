package install

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/sign"
)

// installFromNewBuild acts as a build of ael with a key of its own, some days ago.
func installFromNewBuild(t *testing.T, name, program string, daysAgo int) packs.Pin {
	folder, signer := t.TempDir(), packtest.Must(sign.NewSigner())
	packtest.Pack{Name: name, Version: "1.0.0", Program: packtest.Program(program)}.Publish(t, folder, signer)
	from := &source{Registry: packtest.Must(client.OpenFolder(folder)), keys: []sign.Key{signer.Public}, bundled: true}
	installed := packtest.Must(packtest.Must(from.find(t.Context(), request{name: name})).install(t.Context(), nil))
	packtest.Check(os.Chtimes(installed.RecordPath(), time.Time{}, time.Now().AddDate(0, 0, -daysAgo)))
	return installed.Pin
}

func TestOnlyBundledPacksOfOldBuildsArePruned(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	packtest.Check(f.add(ruby))
	other := installFromNewBuild(t, "execution/other", "other", 9)
	var builds []packs.Pin
	// The first has the very program that the project's own pack has.
	for i, program := range []string{"1.0.0", "old", "same", "same", "newer", "newest"} {
		builds = append(builds, installFromNewBuild(t, ruby, program, 8-i))
	}
	for i, pin := range append(builds, other) {
		if _, err := pin.Installed(); (err == nil) != (i >= len(builds)-keptBuilds) {
			t.Errorf("build %d: %v", i, err)
		}
	}
	f.wantVersion("1.0.0")
	for _, folder := range []string{"programs", "records", "proofs"} {
		if files := packtest.Must(os.ReadDir(filepath.Join(packs.Store(), folder))); len(files) != keptBuilds+2 {
			t.Errorf("there are %d %s", len(files), folder)
		}
	}
}
