package lang_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ael-lang/ael/core/lang"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/compile"
	"github.com/ael-lang/ael/schemas/run"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// projectOf copies a folder of testdata, or none, into a project that has testdata/types.cue.
func projectOf(t testing.TB, folder, declarations string) *project.Project {
	t.Helper()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("AEL_HOME", t.TempDir())
	if folder != "" {
		from := filepath.Join("testdata", folder)
		for _, path := range must(lang.Find(from)) {
			write(t, filepath.Join(dir, must(filepath.Rel(from, path))), string(must(os.ReadFile(path))))
		}
		declarations += string(must(os.ReadFile(filepath.Join(from, "grants.cue"))))
	}
	write(t, filepath.Join(dir, "ael.cue"), string(must(os.ReadFile("testdata/types.cue")))+declarations)
	compiled := compile.Project(dir, func(_, _ string) (string, bool, []string, error) { return "", false, nil, nil })
	if compiled.Project == nil {
		t.Fatal(project.Join(compiled.Problems))
	}
	return compiled.Project
}

func callsOf(p *project.Project) (calls []run.Callable) {
	for _, c := range p.Calls {
		calls = append(calls, run.Callable{Name: c.Name, Input: c.Input, Result: c.Result})
	}
	return calls
}

func load(p *project.Project) (*check.Program, []*run.Problem) {
	program, err := lang.Load(p, callsOf(p), must(lang.Find(p.Dir)))
	var problems []*run.Problem
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			problems = append(problems, run.AsProblem(each, ""))
		}
	}
	return program, problems
}

// Each `# want "pattern"` must match the message and hint of a fault on its line, and no other fault may be found.
func TestFaultsAreFoundWhereTheyAreMarked(t *testing.T) {
	p := projectOf(t, "faults", "")
	_, problems := load(p)
	quoted := regexp.MustCompile(`"(\\.|[^"\\])*"`)
	for _, path := range must(lang.Find(p.Dir)) {
		for i, line := range strings.Split(string(must(os.ReadFile(path))), "\n") {
			_, marks, _ := strings.Cut(line, "# want ")
			place := fmt.Sprintf("%s:%d:", p.Relative(path), i+1)
			for _, mark := range quoted.FindAllString(marks, -1) {
				pattern := regexp.MustCompile(must(strconv.Unquote(mark)))
				at := slices.IndexFunc(problems, func(problem *run.Problem) bool {
					return strings.HasPrefix(problem.Position, place) && pattern.MatchString(problem.Message+"; "+problem.Hint)
				})
				if at < 0 {
					t.Errorf("%s no fault matches %s", place, mark)
					continue
				}
				if problems[at].Hint == "" || !strings.HasSuffix(problems[at].Excerpt, "^") {
					t.Errorf("%v lacks a hint or a caret", problems[at])
				}
				problems = slices.Delete(problems, at, at+1)
			}
		}
	}
	for _, problem := range problems {
		t.Errorf("not marked: %v; %s", problem, problem.Hint)
	}
}

// aloneHost is for nodes that use nothing outside the program.
type aloneHost struct{ eval.Host }

func (aloneHost) Emit(run.Event) {}

func runAlone(program *eval.Program, node *check.Function, input string, limits project.GrantLimits) ([]byte, *run.Problem) {
	late := run.Problemf(run.Deadline, "past %s", limits.Run.Deadline)
	ctx, cancel := context.WithTimeoutCause(context.Background(), time.Duration(limits.Run.Deadline), late)
	defer cancel()
	return program.Run(ctx, node, []byte(input), aloneHost{}, limits)
}

// The comment above each node is "takes JSON", if it does, and then "gives JSON" or "ends OUTCOME: pattern".
func TestNodesDoWhatTheirCommentsSay(t *testing.T) {
	p := projectOf(t, "runs", "")
	checked, problems := load(p)
	if problems != nil {
		t.Fatal(project.Join(problems))
	}
	program := eval.Compile(checked)
	comment := regexp.MustCompile(`^(?:takes (.*?) )?(?:gives (.*)|ends (\w+): (.*))$`)
	for _, node := range checked.Functions {
		if !node.IsNode() {
			continue
		}
		t.Run(node.Name, func(t *testing.T) {
			want := comment.FindStringSubmatch(node.Syntax.Doc)
			result, problem := runAlone(program, node, want[1], p.Grant(node.Name).Limits)
			if want[3] == "" && string(result) != want[2] {
				t.Errorf("got %s %v\nwant %s", result, problem, want[2])
			}
			if want[3] != "" && (problem == nil || string(problem.Outcome) != want[3] || !regexp.MustCompile(want[4]).MatchString(problem.Message)) {
				t.Errorf("got %s %#v\nwant %s: %s", result, problem, want[3], want[4])
			}
		})
	}
}

func TestFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "node lines() -> text {\n    return `a\né`;\n}\nfn python f() {\n    pass\n}\n"
	p := projectOf(t, "", "")
	path := filepath.Join(p.Dir, "main.ael")
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, saved := range map[string]string{
		"BOM": "\uFEFF" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
	} {
		write(t, path, saved)
		checked, problems := load(p)
		if problems != nil {
			t.Fatal(name, problems)
		}
		if result, _ := runAlone(eval.Compile(checked), checked.Functions[0], "", project.DefaultGrantLimits()); string(result) != `"a\né"` {
			t.Errorf("%s: got %s", name, result)
		}
		if !must(lang.Format(p, path, true)) || string(must(os.ReadFile(path))) != clean {
			t.Errorf("%s: formatted as %q", name, must(os.ReadFile(path)))
		}
	}
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestExtremeSourcesAreRefused(t *testing.T) {
	const many = 20_000
	in := func(body string) string { return "fn f(a: int) -> int { " + body + " }" }
	p := projectOf(t, "", "")
	for source, want := range map[string]string{
		in("return " + strings.Repeat("(", many)):                                           "nested more than 500",
		in("return " + strings.Repeat("-", many) + "a;"):                                    "nested more than 500",
		in("return a" + strings.Repeat("+a", many) + ";"):                                   "nested more than 500",
		in("return a" + strings.Repeat(".a", many) + ";"):                                   "nested more than 500",
		in("return " + strings.Repeat(`"${`, many)):                                         "nested more than 500",
		in(strings.Repeat("if a {", many)):                                                  "nested more than 500",
		in(strings.Repeat("if a {} else ", many) + "{}"):                                    "nested more than 500",
		in("let b: " + strings.Repeat("list<", many)):                                       "nested more than 500",
		in(strings.Repeat("if true { let a = {x: a, y: a};", 99) + strings.Repeat("}", 99)): "more than 2000 parts",
		strings.Repeat(" ", 5<<20):                                                          "larger than 4MiB",
		in("return " + strings.Repeat("{", 4*many)):                                         "nested more than 500",
		numbered(1001, "node n%d() {}\n"):                                                   "at most 1000 nodes",
		in(numbered(many/2, "let v%d = w%[1]d;") + "return 1;"):                             "no variable named w0",
		"fn \xff() {}": "not UTF-8",
	} {
		write(t, filepath.Join(p.Dir, "main.ael"), source)
		if _, problems := load(p); len(problems) == 0 || !strings.Contains(problems[0].Message, want) || len(problems[0].Excerpt) > 1000 {
			t.Errorf("%.60q: got %.300v, want %s", source, problems, want)
		}
	}
}

func TestDeclarationsAreHeldAgainstTheProgram(t *testing.T) {
	for declarations, want := range map[string]string{
		`grants: mane: calls: ["score"]`:                                                       `grants.mane: there is no node of that name; did you mean "main"`,
		`grants: main: folders: f: {path: ".", access: "write"}`:                               "covers ael.cue",
		`grants: main: folders: f: {path: "keys", access: "read"}, secrets: s: file: "keys/s"`: "reading keys covers keys/s",
		`calls: score: permissions: write: ["nodes"]`:                                          "score may write to this file",
	} {
		p := projectOf(t, "", declarations)
		write(t, filepath.Join(p.Dir, "nodes", "main.ael"), "node main() {}")
		if _, problems := load(p); len(problems) != 1 || !strings.Contains(problems[0].Message+"; "+problems[0].Hint, want) {
			t.Errorf("%s: got %v, want %s", declarations, problems, want)
		}
	}
}

func TestOtherProjectsAndHiddenFoldersAreLeftOut(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a/b.ael", "a/.#b.ael", ".git/c.ael", "node_modules/d.ael", "out/ael.cue", "out/e.ael"} {
		write(t, filepath.Join(dir, name), "")
	}
	if found := must(lang.Find(dir)); !slices.Equal(found, []string{filepath.Join(dir, "a", "b.ael")}) {
		t.Errorf("got %q", found)
	}
}
