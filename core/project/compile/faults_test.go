package compile_test

import (
	"fmt"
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
