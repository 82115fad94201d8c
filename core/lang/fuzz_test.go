package lang_test

import (
	"math/rand/v2"
	"os"
	"regexp"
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

func FuzzCheckedProgramsRun(f *testing.F) {
	seed(f)
	p := projectOf(f, "", "")
	f.Fuzz(func(t *testing.T, text string) { checkAndRun(t, p, text) })
}

// Changed bytes seldom pass the checker. Words swapped within a sound program often do.
func TestProgramsWithSwappedWordsStaySound(t *testing.T) {
	p := projectOf(t, "", "")
	word := regexp.MustCompile(`"[^"\n]*"|[\w.]+|[-+*/%<>=!?&|]+|\[[^][\n]*]`)
	random, ran := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range []string{"values", "types"} {
		paragraphs := strings.Split(string(must(os.ReadFile("testdata/runs/"+name+".ael"))), "\n\n")
		helpers := slices.DeleteFunc(slices.Clone(paragraphs), func(text string) bool { return !strings.HasPrefix(text, "fn ") })
		for range 1500 {
			_, text, isNode := strings.Cut(paragraphs[random.IntN(len(paragraphs))], "\nnode ")
			if !isNode {
				continue
			}
			places := word.FindAllStringIndex(text, -1)
			to, from := places[random.IntN(len(places))], places[random.IntN(len(places))]
			if checkAndRun(t, p, "node "+text[:to[0]]+text[from[0]:from[1]]+text[to[1]:]+"\n"+strings.Join(helpers, "\n")) {
				ran++
			}
		}
	}
	if ran < 150 {
		t.Errorf("only %d programs passed the checker", ran)
	}
}

// checkAndRun wants what passes the checker to run with no panic, and to give a result of its declared type.
func checkAndRun(t *testing.T, p *project.Project, text string) (ran bool) {
	file, faults := syntax.Parse(syntax.NewSource("fuzz.ael", text), "")
	checked, more := check.Files(p, callsOf(p), []*syntax.File{file})
	for _, fault := range append(faults, more...) {
		if problem := fault.Problem(); problem.Hint == "" || !strings.HasSuffix(problem.Excerpt, "^") {
			t.Fatalf("%v lacks a hint or a caret", problem)
		}
	}
	if len(faults)+len(more) > 0 || slices.ContainsFunc(checked.Functions, func(f *check.Function) bool { return f.Syntax.Foreign != nil }) {
		return false
	}
	limits := project.GrantLimits{Run: run.Limits{Deadline: run.Duration(20 * time.Millisecond), Memory: 1 << 20, Output: 1 << 20}, Depth: 200}
	program := eval.Compile(checked)
	for _, node := range checked.Functions {
		if !node.IsNode() {
			continue
		}
		if result, problem := runAlone(program, node, "", limits); problem == nil {
			if _, err := node.Result.Describe().CheckResult(result); err != nil {
				t.Fatalf("%s gave %s: %v\n%s", node.Name, result, err, text)
			}
		}
	}
	return true
}
