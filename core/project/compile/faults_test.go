package compile_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

// Each file marks its faults with "// want PATTERN", which is matched against
// the cause and the hint. A fault that is not marked fails the test too.
func TestEveryFaultIsReportedOnItsLine(t *testing.T) {
	files, _ := filepath.Glob("testdata/faults/*.cue")
	if len(files) == 0 {
		t.Fatal("no files")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			problems := compileFiles(t, map[string]string{"ael.cue": string(text)}).Problems
			for i, line := range strings.Split(string(text), "\n") {
				for _, want := range strings.Split(line, " // want ")[1:] {
					found := slices.IndexFunc(problems, func(p *run.Problem) bool {
						return strings.HasPrefix(p.Position, fmt.Sprintf("ael.cue:%d:", i+1)) && p.Hint != "" &&
							regexp.MustCompile(want).MatchString(p.Message+"; "+p.Hint)
					})
					if found < 0 {
						t.Errorf("line %d: no fault matches %s", i+1, want)
						continue
					}
					problems = slices.Delete(problems, found, found+1)
				}
			}
			for _, problem := range problems {
				t.Errorf("unmarked: %v; %s", problem, problem.Hint)
			}
		})
	}
}

func TestAnyValueInAnyPlaceGivesAProjectOrFaults(t *testing.T) {
	text, err := os.ReadFile("testdata/faults/routes.cue")
	if err != nil {
		t.Fatal(err)
	}
	const helpers = 6
	lines := strings.Split(regexp.MustCompile(`//.*`).ReplaceAllString(string(text), ""), "\n")
	calls := slices.DeleteFunc(slices.Clone(lines[helpers:]), func(line string) bool { return !regexp.MustCompile(`^\t\w.*\} *$`).MatchString(line) })
	value := regexp.MustCompile(`"[^"]*"|\{[^{}]*\}|\[[^\[\]]*\]|\b(string|int|true)\b`)
	others := []string{"null", "1", `""`, "true", "[]", "[[]]", "[{}]", "{}", "{a: 1}", "_", "string", "'b'", "1 | 2", "{join: []}", "{from: 1}"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		call := calls[random.IntN(len(calls))]
		places := value.FindAllStringIndex(call, -1)
		at := places[random.IntN(len(places))]
		call = call[:at[0]] + others[random.IntN(len(others))] + call[at[1]:]
		compiled := compileFiles(t, map[string]string{"ael.cue": strings.Join(lines[:helpers], "\n") + "\ncalls: " + call})
		if (compiled.Project == nil) == (len(compiled.Problems) == 0) {
			t.Fatalf("%s: got %+v", call, compiled)
		}
		for _, problem := range compiled.Problems {
			if strings.Count(problem.Position, ":") != 2 || problem.Hint == "" {
				t.Errorf("%s: %+v lacks a place or a hint", call, problem)
			}
		}
	}
}
