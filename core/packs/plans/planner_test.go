//go:build unix

package plans

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A bench is a project whose planners count how often they would start the helper.
type bench struct {
	testing.TB
	project *project.Project
	call    *project.Call
	digest  string
	asked   atomic.Int32
}

func newBench(t testing.TB) *bench {
	t.Setenv("AEL_HOME", t.TempDir())
	dir := fspath.Resolve(t.TempDir())
	tree(t, dir, "main.py", "m.py", ".runtime", "ael.lock")
	call := &project.Call{Name: "a", Pack: "test/pack", Program: "main.py", Dir: dir, Positions: map[string]string{"program": "ael.cue:3:2"}}
	return &bench{TB: t, project: &project.Project{Dir: dir}, call: call}
}

func (b *bench) path(name string) string { return filepath.Join(b.project.Dir, name) }

func (b *bench) planner() *Planner {
	planner := New(b.project)
	planner.find = func(context.Context, *project.Project, string) (*packs.Installed, error) {
		return &packs.Installed{Digest: b.digest}, nil
	}
	planner.ask = func(_ context.Context, q *Question) (*Answer, error) {
		b.asked.Add(1)
		answer := &Answer{Watch: NewWatch(time.Now()), Plan: Plan{Path: "/bin/sh"}, Code: Code{Program: b.path(q.Program), Files: []string{"*.py"}}}
		time.Sleep(Tick)
		answer.Watch.Add(b.path(".runtime"), b.path(".version"))
		answer.Watch.AddVariable("RUNTIME_VERSION")
		return answer, nil
	}
	return planner
}

func (b *bench) plan(planner *Planner) *Plan {
	b.Helper()
	plan, err := planner.Plan(b.Context(), b.call, Options{})
	if err != nil {
		b.Fatal(err)
	}
	return plan
}

func (b *bench) wantAsked(times int32) {
	b.Helper()
	if got := b.asked.Load(); got != times {
		b.Fatalf("the pack was asked %d times, want %d", got, times)
	}
}

func TestConcurrentCallsShareOnePlan(t *testing.T) {
	b := newBench(t)
	planner := b.planner()
	var callers sync.WaitGroup
	got := make([]*Plan, 16)
	for i := range got {
		callers.Go(func() { got[i], _ = planner.Plan(t.Context(), b.call, Options{}) })
	}
	callers.Wait()
	if len(slices.Compact(got)) != 1 || got[0] == nil {
		t.Errorf("got the plans %v", got)
	}
	b.plan(b.planner())
	b.wantAsked(1)
}

func TestCallsNeverShareAPointer(t *testing.T) {
	b := newBench(t)
	planner := b.planner()
	first := b.plan(planner)
	b.call.Name = "b"
	if b.plan(planner) == first {
		t.Error("two calls have one plan, and so would have one pool of boxes")
	}
	b.wantAsked(1)
}

func TestPackIsAskedAgainAfterAChange(t *testing.T) {
	for name, change := range map[string]func(*bench){
		"pack":        func(b *bench) { b.digest = "other"; tree(b, b.project.Dir, "ael.lock") },
		"declaration": func(b *bench) { b.call.Runtime.Flags = []string{"-O"} },
		"variable":    func(b *bench) { b.Setenv("RUNTIME_VERSION", "2") },
		"new file":    func(b *bench) { tree(b, b.project.Dir, ".version") },
		"runtime, with its time set back": func(b *bench) {
			before, _ := os.Stat(b.path(".runtime"))
			tree(b, b.project.Dir, ".runtime")
			must(b, os.Chtimes(b.path(".runtime"), before.ModTime(), before.ModTime()))
		},
	} {
		for _, process := range []string{"same process", "new process"} {
			t.Run(name+", "+process, func(t *testing.T) {
				b := newBench(t)
				planner := b.planner()
				b.plan(planner)
				change(b)
				if process == "new process" {
					planner = b.planner()
				}
				b.plan(planner)
				b.wantAsked(2)
			})
		}
	}
}

func TestCodeIsFoundAgainWithoutThePack(t *testing.T) {
	b := newBench(t)
	planner := b.planner()
	first := b.plan(planner)

	tree(t, b.project.Dir, "output.csv")
	if b.plan(planner) != first {
		t.Error("a new data file made a new plan")
	}
	tree(t, b.project.Dir, ".saved")
	must(t, os.Rename(b.path(".saved"), b.path("m.py")))
	if b.plan(planner) == first {
		t.Error("a file that an editor replaced kept its plan, and so the grant of the old file")
	}
	tree(t, b.project.Dir, "new.py")
	for _, planner := range []*Planner{planner, b.planner()} {
		if read := b.plan(planner).Read; !slices.Contains(read, b.path("new.py")) {
			t.Errorf("a new module is not among %q", read)
		}
	}
	b.wantAsked(1)
}

func TestRemovedProgramIsNotStarted(t *testing.T) {
	b := newBench(t)
	planner := b.planner()
	b.plan(planner)
	os.Remove(b.path("main.py"))
	_, err := planner.Plan(t.Context(), b.call, Options{})
	if err == nil || run.AsProblem(err, "").Outcome != run.NotStarted || run.AsProblem(err, "").Position != "ael.cue:3:2" {
		t.Fatalf("got %#v", err)
	}
}

func TestDamagedRecordIsMadeAgain(t *testing.T) {
	b := newBench(t)
	b.plan(b.planner())
	records, _ := filepath.Glob(filepath.Join(home.Cache(), "plans", "*"))
	must(t, os.Truncate(records[0], 100))
	b.plan(b.planner())
	b.wantAsked(2)
}

func TestLoweredMemoryLimitsShareFewPlans(t *testing.T) {
	sizes := map[int64]bool{}
	for size := int64(64 << 20); size < 128<<20; size += 4093 {
		rounded := roundDown(size)
		if sizes[rounded] = true; rounded > size || rounded < size/8*7 {
			t.Fatalf("%d became %d", size, rounded)
		}
	}
	if len(sizes) != 8 {
		t.Fatalf("got %d sizes", len(sizes))
	}
}

// BenchmarkCachedPlan is what a served call pays for its plan.
func BenchmarkCachedPlan(b *testing.B) {
	project := newBench(b)
	planner := project.planner()
	for b.Loop() {
		project.plan(planner)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
