package lang_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/lang"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// seed adds each paragraph of the test programs.
func seed(f *testing.F) {
	for _, path := range must(lang.Find("testdata")) {
		for paragraph := range strings.SplitSeq(string(must(os.ReadFile(path))), "\n\n") {
			f.Add(paragraph)
		}
	}
}

func FuzzFormattingChangesOnlySpace(f *testing.F) {
	seed(f)
	solid := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range []string{"", "python"} {
			file, faults := syntax.Parse(syntax.NewSource("fuzz.ael", text), language)
			if len(faults) > 0 {
				faults[len(faults)-1].Problem()
				continue
			}
			once := syntax.Format(file)
			again, faults := syntax.Parse(syntax.NewSource("fuzz.ael", once), language)
			if len(faults) > 0 {
				t.Fatalf("%v in\n%s", faults[0].Problem(), once)
			}
			if twice := syntax.Format(again); twice != once || solid(once) != solid(text) {
				t.Fatalf("once:\n%s\ntwice:\n%s", once, twice)
			}
		}
	})
}

// What passes the checker must run with no panic, and give a result of its declared type.
func FuzzCheckedProgramsRun(f *testing.F) {
	seed(f)
	p := projectOf(f, "", "")
	limits := project.GrantLimits{Run: run.Limits{Deadline: run.Duration(20 * time.Millisecond), Memory: 1 << 20, Output: 1 << 20}, Depth: 200}
	f.Fuzz(func(t *testing.T, text string) {
		file, faults := syntax.Parse(syntax.NewSource("fuzz.ael", text), "")
		checked, more := check.Files(p, callsOf(p), []*syntax.File{file})
		for _, fault := range more {
			fault.Problem()
		}
		if len(faults)+len(more) > 0 || slices.ContainsFunc(checked.Functions, func(f *check.Function) bool { return f.Syntax.Foreign != nil }) {
			return
		}
		program := eval.Compile(checked)
		for _, node := range checked.Functions {
			if !node.IsNode() {
				continue
			}
			if result, problem := runAlone(program, node, "", limits); problem == nil {
				if _, err := node.Result.Describe().CheckResult(result); err != nil {
					t.Fatalf("%s gave %s: %v", node.Name, result, err)
				}
			}
		}
	})
}
