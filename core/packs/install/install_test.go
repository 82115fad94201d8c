package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/registry/client"
	"github.com/ael-lang/ael/registry/pack"
	"github.com/ael-lang/ael/registry/packtest"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/sign"
)

const ruby = "acme/ruby"

// A fixture is a project with a store of its own, and the registry "acme" in a folder.
type fixture struct {
	*Project
	t           *testing.T
	folder, key string
	signer      *sign.Signer
}

func newFixture(t *testing.T) *fixture {
	t.Setenv("AEL_HOME", t.TempDir())
	f := &fixture{Project: &Project{Dir: t.TempDir()}, t: t, folder: t.TempDir()}
	f.signer, f.key = packtest.NewKey(t)
	f.declare(f.folder, f.key)
	return f
}

func (f *fixture) declare(location string, keys ...string) {
	f.Registries = map[string]project.Registry{"acme": {URL: location, Keys: keys}}
}

func (f *fixture) publish(versions ...string) {
	for _, version := range versions {
		packtest.Pack{Name: ruby, Version: version}.Publish(f.t, f.folder, f.signer)
	}
}

func (f *fixture) add(names ...string) error {
	_, err := f.Add(f.t.Context(), names)
	return err
}

func (f *fixture) find() (*packs.Installed, error) {
	return packs.Find(f.t.Context(), &project.Project{Dir: f.Dir, Registries: f.Registries}, ruby)
}

func (f *fixture) wantVersion(want string) {
	f.t.Helper()
	installed, err := f.find()
	if err != nil || installed.Version != want || !bytes.Equal(packtest.Must(os.ReadFile(installed.Path)), packtest.Program(want)) {
		f.t.Fatalf("want version %s, got %+v, %v", want, installed, err)
	}
}

// files is all that is in the project and the store.
func (f *fixture) files() map[string]string {
	files := map[string]string{}
	for _, root := range []string{f.Dir, os.Getenv("AEL_HOME")} {
		packtest.Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path] = string(packtest.Must(os.ReadFile(path)))
			}
			return err
		}))
	}
	return files
}

func problemsOf(statuses []Status, err error) error {
	for _, status := range statuses {
		err = errors.Join(err, status.Err)
	}
	return err
}

func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want %q, got no error", want)
	}
	if problem := run.AsProblem(err, ""); !strings.Contains(problem.Message+"\n"+problem.Hint, want) || problem.Hint == "" {
		t.Fatalf("want %q and a hint, got %+v", want, problem)
	}
}

func TestARangePicksTheNewestVersionInItAndBoundsUpdates(t *testing.T) {
	for versions, want := range map[string][2]string{
		"":        {"2.0.0", "3.0.0"},
		"@1.2.0":  {"1.2.0", "1.11.0"},
		"@=1.2.0": {"1.2.0", "1.2.0"},
		"@^1":     {"1.10.0", "1.11.0"},
		"@1.2":    {"1.2.0", "1.2.0"},

		"@>=1.3 <3":   {"2.0.0", "2.0.0"},
		"@3.0.0-rc.1": {"3.0.0-rc.1", "3.0.0"},
	} {
		t.Run(versions, func(t *testing.T) {
			f := newFixture(t)
			f.publish("1.10.0", "1.2.0", "2.0.0", "3.0.0-rc.1")
			packtest.Check(f.add(ruby + versions))
			f.wantVersion(want[0])
			f.publish("1.11.0", "3.0.0")
			packtest.Check(f.add(ruby))
			f.wantVersion(want[0])
			packtest.Must(f.Update(t.Context(), nil))
			f.wantVersion(want[1])
		})
	}
}

func TestALockFileFromAnotherMachineInstallsUnchanged(t *testing.T) {
	f := newFixture(t)
	index := packtest.Pack{Name: ruby, Version: "1.0.0", Platforms: []string{"plan9/arm", pack.ThisPlatform}}.Publish(t, f.folder, f.signer)
	f.publish("1.1.0")
	// No field of a lock file depends on the platform that wrote it.
	lock := packs.Lock{Format: 1, Packs: map[string]packs.Locked{ruby: {Version: "1.0.0", Digest: index.Digest.String(), Signer: f.signer.Public.ID}}}
	packtest.Check(lock.Write(f.Dir))
	before := f.files()[packs.LockPath(f.Dir)]
	_, err := f.find()
	wantProblem(t, err, "ael pack install")

	packtest.Check(problemsOf(f.Install(t.Context())))
	f.wantVersion("1.0.0")
	if f.files()[packs.LockPath(f.Dir)] != before {
		t.Error("installing changed the lock file")
	}
}

func TestADamagedStoreIsFoundOfflineAndRepaired(t *testing.T) {
	for name, damage := range map[string]func(*packs.Installed){
		"changed program": func(i *packs.Installed) { packtest.Corrupt(i.Path) },
		"missing program": func(i *packs.Installed) { packtest.Check(os.Remove(i.Path)) },
		"not executable":  func(i *packs.Installed) { packtest.Check(os.Chmod(i.Path, 0o644)) },
		"missing proof":   func(i *packs.Installed) { packtest.Check(os.Remove(i.ProofPath())) },
		"broken record":   func(i *packs.Installed) { packtest.Corrupt(i.RecordPath()) },
		"edited record": func(i *packs.Installed) {
			i.Options = "anything: _"
			packtest.Check(packs.WriteJSON(i.RecordPath(), i))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.publish("1.0.0")
			packtest.Check(f.add(ruby))
			f.declare(filepath.Join(f.folder, "gone"), f.key)
			packtest.Check(problemsOf(f.Verify(t.Context(), nil)))
			packtest.Check(problemsOf(f.Install(t.Context())))

			damage(packtest.Must(f.find()))
			wantProblem(t, problemsOf(f.Verify(t.Context(), nil)), "ael pack install")
			f.declare(f.folder, f.key)
			packtest.Check(problemsOf(f.Install(t.Context())))
			packtest.Check(problemsOf(f.Verify(t.Context(), nil)))
			f.wantVersion("1.0.0")
		})
	}
}

func TestAStoreOfANewerFormatIsRefusedAndKept(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	packtest.Check(f.add(ruby))
	packtest.Check(os.WriteFile(packtest.Must(f.find()).RecordPath(), []byte(`{"format": 2, "new": true}`), 0o644))
	before := f.files()
	_, err := f.find()
	wantProblem(t, err, "format 2")
	wantProblem(t, problemsOf(f.Install(t.Context())), "format 2")
	if !maps.Equal(before, f.files()) {
		t.Error("the newer record was replaced")
	}
}

func TestOneProjectsTrustIsNotAnothers(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	packtest.Check(f.add(ruby))
	other, otherKey := packtest.NewKey(t)
	f.declare(f.folder, otherKey)
	_, err := f.find()
	wantProblem(t, err, "signed by another key")

	// Nor does it help to write the other key into the lock file.
	lock := packtest.Must(packs.ReadLock(f.Dir))
	locked := lock.Packs[ruby]
	locked.Signer = other.Public.ID
	lock.Packs[ruby] = locked
	packtest.Check(lock.Write(f.Dir))
	wantProblem(t, problemsOf(f.Install(t.Context())), "signed by another key")
	_, err = f.find()
	wantProblem(t, err, "not installed")
}

func TestKeysCanBeRotated(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	next, nextKey := packtest.NewKey(t)
	f.declare(f.folder, nextKey, f.key)
	packtest.Check(f.add(ruby))
	f.wantVersion("1.0.0")

	packtest.Pack{Name: ruby, Version: "1.0.0"}.Publish(t, f.folder, next)
	f.declare(f.folder, nextKey)
	packtest.Check(f.add(ruby))
	if installed := packtest.Must(f.find()); installed.Signer != next.Public.ID {
		t.Errorf("it is pinned to %s", installed.Signer)
	}
}

func TestFollowingAHintKeepsThePinsRange(t *testing.T) {
	follow := func(f *fixture, err error, version, versions string) {
		t.Helper()
		wantProblem(t, err, "ael pack add ")
		_, argument, _ := strings.Cut(run.AsProblem(err, "").Hint, "ael pack add ")
		packtest.Check(f.add(strings.Trim(argument, `"`)))
		if locked := packtest.Must(packs.ReadLock(f.Dir)).Packs[ruby]; locked.Version != version || locked.Range != versions {
			t.Errorf("after adding %s: %+v", argument, locked)
		}
	}
	f := newFixture(t)
	f.publish("1.0.0", "1.0.1")
	packtest.Check(f.add(ruby + "@=1.0.0"))
	f.signer, f.key = packtest.NewKey(t)
	f.publish("1.0.0", "1.0.1")
	f.declare(f.folder, f.key)
	_, err := f.find()
	follow(f, err, "1.0.0", "=1.0.0")

	packtest.Check(f.add(ruby + "@>=1 <1.1"))
	f.folder = t.TempDir()
	f.declare(f.folder, f.key)
	f.publish("1.0.0")
	_, err = f.Update(t.Context(), nil)
	follow(f, err, "1.0.0", ">=1 <1.1")
}

func TestAVersionThatWasReplacedIsRefused(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	packtest.Check(f.add(ruby))
	elsewhere := t.TempDir()
	packtest.Pack{Name: ruby, Version: "1.0.0", Program: packtest.Program("other")}.Publish(t, elsewhere, f.signer)
	f.declare(elsewhere, f.key)
	wantProblem(t, f.add(ruby), "changed since ael.lock pinned")
	t.Setenv("AEL_HOME", t.TempDir())
	wantProblem(t, problemsOf(f.Install(t.Context())), "does not have the content that ael.lock pins")
}

func TestAnUpdateNeverGoesBack(t *testing.T) {
	f := newFixture(t)
	f.publish("1.1.0")
	packtest.Check(f.add(ruby))
	f.folder = t.TempDir()
	f.declare(f.folder, f.key)
	f.publish("1.0.0")
	_, err := f.Update(t.Context(), nil)
	wantProblem(t, err, "older than the pinned 1.1.0")
	packtest.Check(f.add(ruby + "@1.0.0"))
	f.wantVersion("1.0.0")
}

func TestAddsThatRunAtOnceKeepEachOthersEntries(t *testing.T) {
	f := newFixture(t)
	var group sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("acme/pack", i)
		group.Go(func() {
			packtest.Pack{Name: name, Version: "1.0.0"}.Publish(t, f.folder, f.signer)
			packtest.Check(f.add(name))
		})
	}
	group.Wait()
	if statuses, err := f.Verify(t.Context(), nil); len(statuses) != 8 || problemsOf(statuses, err) != nil {
		t.Errorf("got %+v, %v", statuses, err)
	}
}

func TestAMirrorHasWhatIsPinnedWithEveryPlatform(t *testing.T) {
	f := newFixture(t)
	index := packtest.Pack{Name: ruby, Version: "1.0.0", Platforms: []string{"plan9/arm", pack.ThisPlatform}}.Publish(t, f.folder, f.signer)
	packtest.Check(f.add(ruby))
	f.publish("1.1.0")
	mirror := filepath.Join(t.TempDir(), "new", "mirror")
	for range 2 {
		packtest.Check(f.Mirror(t.Context(), nil, packtest.Must(client.Open(mirror)), func(string, string) {}))
	}
	t.Setenv("AEL_HOME", t.TempDir())
	f.declare(mirror, f.key)
	packtest.Must(f.Update(t.Context(), nil))
	f.wantVersion("1.0.0")
	repository := packtest.Repository(mirror, ruby)
	packtest.Must(packtest.Must(pack.ReadRelease(t.Context(), repository, index)).Build(t.Context(), repository, "plan9/arm"))
}

func TestAMirrorIsNotScatteredAmongOtherFiles(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0")
	packtest.Check(f.add(ruby))
	err := f.Mirror(t.Context(), nil, packtest.Must(client.Open(f.Dir)), func(string, string) {})
	wantProblem(t, err, `holds other things, such as "ael.lock"`)
	if entries := packtest.Must(os.ReadDir(f.Dir)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestSearchListsOnlyWhatCouldBeAdded(t *testing.T) {
	f := newFixture(t)
	f.publish("1.0.0", "1.1.0", "2.0.0-rc.1")
	packtest.Pack{Name: "acme/lua", Version: "0.1.0-rc.1"}.Publish(t, f.folder, f.signer)
	packtest.Pack{Name: "other/ruby", Version: "1.0.0"}.Publish(t, f.folder, f.signer)
	found := packtest.Must(f.Search(t.Context(), []string{"RUBY"}))
	if !slices.Equal(found, []Listing{{ruby, "1.1.0", "runtime", "The pack acme/ruby."}}) || len(packtest.Must(f.Search(t.Context(), nil))) != 2 {
		t.Errorf("got %v", found)
	}
}

func TestOptionsAppearWithThePackAndSayWhatToWatch(t *testing.T) {
	f := newFixture(t)
	packtest.Pack{Name: ruby, Version: "1.0.0", Options: "gems?: [...string]"}.Publish(t, f.folder, f.signer)
	if _, found, consulted, err := packs.Options(f.Dir, ruby); found || err != nil || !slices.Contains(consulted, packs.LockPath(f.Dir)) {
		t.Errorf("before it is added: %v, %v, %v", found, consulted, err)
	}
	packtest.Check(f.add(ruby))
	schema, _, consulted, err := packs.Options(f.Dir, ruby)
	if schema != "gems?: [...string]" || err != nil || !slices.Contains(consulted, packtest.Must(f.find()).RecordPath()) {
		t.Errorf("after: %q, %v, %v", schema, consulted, err)
	}
}
