package projects

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

const endless = `import "list"
_n: list.Range(0, 1000, 1)
_none: [for a in _n for b in _n for c in _n if a+b+c < 0 {a}]`

// evaluating reports whether some process is compiling the project.
func evaluating(p *rig.Project) bool {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); strings.HasSuffix(string(command), "\x00compile\x00"+p.Dir+"\x00") {
			return true
		}
	}
	return false
}

func TestEvaluationEndsWhenAelIsKilled(t *testing.T) {
	p := rig.New(t, map[string]string{"ael.cue": endless})
	ael := p.Command("list")
	if err := ael.Start(); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the project is being compiled", func() bool { return evaluating(p) })
	_ = ael.Process.Kill()
	_ = ael.Wait()
	rig.Eventually(t, "the compiler has ended", func() bool { return !evaluating(p) })
}

func TestAProjectThatSwellsIsRefused(t *testing.T) {
	text := "_0: \"0123456789abcdef\"\n"
	for i := range 27 {
		text += fmt.Sprintf("_%d: _%d + _%[2]d\n", i+1, i)
	}
	result := rig.New(t, map[string]string{"ael.cue": text}).Run("list")
	if result.Code != 2 || !strings.Contains(result.Stderr, "more than 1GiB of memory") {
		t.Errorf("exit code %d: %s", result.Code, result.Stderr)
	}
}
