//go:build unix

// Package examples runs the commands in each example's README.
package examples

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/e2e/rig"
	"github.com/ael-lang/ael/e2e/rig/page"
)

func TestExamplesDoWhatTheySay(t *testing.T) {
	projects, _ := filepath.Glob(filepath.Join(rig.Checkout(), "examples", "*", "ael.cue"))
	if len(projects) == 0 {
		t.Fatal("no examples found")
	}
	for _, declarations := range projects {
		dir := filepath.Dir(declarations)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			readme, err := os.ReadFile(filepath.Join(dir, "README.md"))
			if err != nil || !strings.Contains(string(readme), "\n$ ael ") {
				t.Fatalf("want a README.md with commands to run: %v", err)
			}
			p := rig.New(t, nil)
			if err := os.CopyFS(p.Dir, os.DirFS(dir)); err != nil {
				t.Fatal(err)
			}
			page.Run(t, p, string(readme))
		})
	}
}
