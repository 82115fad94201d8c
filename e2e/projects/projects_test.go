// Package projects tests how ael finds, reads and starts a project.
package projects

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
)

func TestScripts(t *testing.T) { rig.Scripts(t, "testdata") }

func TestTheCallInANewProjectsCommentWorks(t *testing.T) {
	p := rig.New(t, map[string]string{"other": ""})
	p.Must("init")
	starter, err := os.ReadFile(filepath.Join(p.Dir, "ael.cue"))
	if err != nil {
		t.Fatal(err)
	}
	p.Write("ael.cue", strings.NewReplacer("//\tael draft", "//", "//\t", "").Replace(string(starter)))
	p.Must("pack", "add", "execution/process")
	if got := p.Must("call", "count_words", "text=a b c").Stdout; got != "3\n" {
		t.Errorf("got %q", got)
	}
}
