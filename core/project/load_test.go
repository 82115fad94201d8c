package project_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/compile"
	"github.com/ael-lang/ael/schemas/run"
)

// The test binary is its own ael-cue. It adds a byte to the file "compiled"
// each time, and takes every pack's options from the file "options".
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "compile" {
		os.Exit(m.Run())
	}
	dir := os.Args[2]
	count, _ := os.ReadFile(filepath.Join(dir, "compiled"))
	compiled := compile.Project(dir, func(dir, _ string) (string, bool, []string, error) {
		path := filepath.Join(dir, "options")
		schema, err := os.ReadFile(path)
		return string(schema), err == nil, []string{path}, nil
	})
	if errors.Join(os.WriteFile(filepath.Join(dir, "compiled"), append(count, 'x'), 0o644), json.MarshalWrite(os.Stdout, compiled)) != nil {
		os.Exit(1)
	}
}

type folder struct {
	t           testing.TB
	dir, helper string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFolder(t testing.TB, declarations string) *folder {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("AEL_HOME", filepath.Join(root, "ael"))
	f := &folder{t: t, dir: filepath.Join(root, "project"), helper: must(os.Executable())}
	f.write("ael.cue", declarations)
	return f
}

func (f *folder) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// write gives every file the same time, as edits in one instant would have.
func (f *folder) write(name, text string) {
	path, then := f.path(name), time.Unix(1e9, 0)
	f.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755), os.Chtimes(path, then, then)))
}

func (f *folder) try() (*project.Project, error) {
	return project.LoadWith(f.t.Context(), f.dir, f.helper, time.Minute)
}

func (f *folder) load() *project.Project {
	f.t.Helper()
	p, err := f.try()
	f.check(err)
	return p
}

func (f *folder) compilations() int { return len(must(os.ReadFile(f.path("compiled")))) }

const oneCall = `include: ["more.cue"], calls: a: {pack: "test/a", program: "~/one"}`

func TestAnyChangeIsSeen(t *testing.T) {
	for name, change := range map[string]func(*folder){
		"an edit of the same size": func(f *folder) { f.write("ael.cue", strings.Replace(oneCall, "one", "two", 1)) },
		"an included file":         func(f *folder) { f.write("more.cue", "_n: 2") },
		"a file that appears":      func(f *folder) { f.write("options", "program!: string") },
		"another home":             func(f *folder) { f.t.Setenv("HOME", f.t.TempDir()) },
		"another store":            func(f *folder) { f.t.Setenv("AEL_HOME", f.t.TempDir()) },
		"a new build of ael": func(f *folder) {
			f.check(errors.Join(os.Remove(f.helper), os.Symlink(f.path("copy"), f.helper)))
			f.write("copy", string(must(os.ReadFile(must(os.Executable())))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, oneCall)
			f.write("more.cue", "_n: 1")
			f.check(os.Symlink(f.helper, f.path("helper")))
			f.helper = f.path("helper")
			f.load()
			before := f.load()
			if !before.Fresh() || f.compilations() != 1 {
				t.Fatalf("with no change: fresh %v after %d compilations", before.Fresh(), f.compilations())
			}
			change(f)
			if before.Fresh() {
				t.Error("the old project is still fresh")
			}
			if after := f.load(); !after.Fresh() || f.compilations() != 2 {
				t.Errorf("after the change: fresh %v after %d compilations", after.Fresh(), f.compilations())
			}
		})
	}
}

func TestABrokenCacheChangesNoAnswer(t *testing.T) {
	f := newFolder(t, `calls: a: {pack: "test/a", program: "one"}`)
	f.load()
	entry := must(filepath.Glob(filepath.Join(home.Cache(), "projects", "*")))[0]
	whole := string(must(os.ReadFile(entry)))
	wantOne := func(what string) {
		if got := f.load().Call("a").Program; got != "one" {
			t.Errorf("%s: the program is %q", what, got)
		}
	}
	for what, damaged := range map[string]string{"empty": "", "cut": whole[:len(whole)/2], "altered": strings.ReplaceAll(whole, "one", "two")} {
		f.check(os.WriteFile(entry, []byte(damaged), 0o600))
		wantOne(what)
	}
	f.check(errors.Join(os.RemoveAll(home.Cache()), os.WriteFile(home.Cache(), nil, 0o600)))
	wantOne("not a folder")
}

func TestALinkMadeLaterCannotWidenAWriteGrant(t *testing.T) {
	for name, link := range map[string]func(*folder) error{
		"to the project":  func(f *folder) error { return os.Symlink(".", f.path("out")) },
		"to a later lock": func(f *folder) error { return os.Symlink("ael.lock", f.path("out")) },
		"into the store":  func(f *folder) error { return os.Symlink(home.Data(), f.path("out")) },
		"that an include passes through": func(f *folder) error {
			return errors.Join(os.Rename(f.path("cue"), f.path("real")), os.Mkdir(f.path("out"), 0o755),
				os.Symlink("../real", f.path("out/step")), os.Symlink("out/step", f.path("cue")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, `include: ["cue/more.cue"], calls: a: {pack: "test/a", permissions: write: ["out"]}`)
			f.write("cue/more.cue", "")
			before := f.load()
			f.check(link(f))
			if _, err := f.try(); before.Fresh() || !strings.Contains(fmt.Sprint(err), "could grant itself anything") {
				t.Errorf("fresh %v, error %v", before.Fresh(), err)
			}
		})
	}
}

const endless = `import "list"
_n: list.Range(0, 1000, 1)
_none: [for a in _n for b in _n for c in _n if a+b+c < 0 {a}]`

func TestEvaluationIsBounded(t *testing.T) {
	f := newFolder(t, endless)
	if _, err := project.LoadWith(t.Context(), f.dir, f.helper, 200*time.Millisecond); !strings.Contains(fmt.Sprint(err), "more than 200ms") {
		t.Errorf("past its time: got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := project.LoadWith(ctx, f.dir, f.helper, time.Hour); err == nil || run.AsProblem(err, "").Outcome != run.Cancelled {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestSecretsAreReadAsPeopleSaveThem(t *testing.T) {
	f := newFolder(t, `secrets: {saved: file: "key", set: env: "AEL_TEST_SECRET"}`)
	p := f.load()
	unavailable := func(name string) {
		t.Helper()
		if _, err := p.ReadSecret(name); err == nil || run.AsProblem(err, "").Outcome != run.Unavailable {
			t.Errorf("%s: got %v, want unavailable", name, err)
		}
	}
	unavailable("saved")
	unavailable("set")
	unavailable("undeclared")
	for saved, want := range map[string]string{
		"ab": "ab", "ab\n": "ab", "\ufeffab\r\n": "ab", "\xff\xfea\x00b\x00\r\x00\n\x00": "ab", " a\nb \n\n": " a\nb", "ab\r": "ab",
	} {
		f.write("key", saved)
		if got, err := p.ReadSecret("saved"); got != want {
			t.Errorf("saved as %q: got %q, %v", saved, got, err)
		}
	}
	for _, saved := range []string{"\n", strings.Repeat("x", 3<<20)} {
		f.write("key", saved)
		unavailable("saved")
	}
	t.Setenv("AEL_TEST_SECRET", "value")
	if got, err := p.ReadSecret("set"); got != "value" {
		t.Errorf("from a variable: got %q, %v", got, err)
	}
}

func TestWhatProgramsMustNotTouch(t *testing.T) {
	f := newFolder(t, `include: ["more.cue"], secrets: a: file: "token", registries: acme: {url: "packs", key: "acme.pub"}`)
	f.write("more.cue", "")
	f.write("acme.key", "")
	p := f.load()
	if want := []string{os.Getenv("AEL_HOME"), f.path("acme.key"), f.path("token")}; !slices.Equal(p.Private(), want) {
		t.Errorf("private: got %q, want %q", p.Private(), want)
	}
	for _, want := range []string{f.path("ael.cue"), f.path("more.cue"), f.path("ael.lock"), f.path("acme.pub"), home.Share()} {
		if !slices.Contains(p.Frozen(), want) {
			t.Errorf("%s is not frozen", want)
		}
	}
}

// BenchmarkLoad compares a load from the cache with the compilation it saves.
func BenchmarkLoad(b *testing.B) {
	declarations := `#Claim: {id: =~"^C-[0-9]+$", amount: number & >=0, items: [...{sku: string, qty: int & >0}]}
_scorer: {pack: "test/a", program: "a", runtime: version: "3", input: #Claim, result: {id: string, units: int & >=0, high: bool}}
`
	for _, calls := range []int{10, 100} {
		text := declarations
		for i := range calls {
			text += fmt.Sprintf("calls: score%d: _scorer\n", i)
		}
		f := newFolder(b, text)
		f.load()
		b.Run(fmt.Sprint("cached/", calls), func(b *testing.B) {
			for b.Loop() {
				f.load()
			}
		})
		b.Run(fmt.Sprint("compiled/", calls), func(b *testing.B) {
			for b.Loop() {
				f.check(os.RemoveAll(home.Cache()))
				f.load()
			}
		})
	}
}
