package stage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func TestANameTakenDuringTheRunIsKeptAndExplained(t *testing.T) {
	under := t.TempDir()
	var set Set
	defer set.Close()
	staged, err := set.Add(project.Path{Under: under, Write: true}, "a.txt")
	if err != nil {
		t.Fatal(err)
	}
	taken := filepath.Join(under, "a.txt")
	for _, path := range []string{staged, taken} {
		if err := os.WriteFile(path, []byte(path), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := set.Commit(); err == nil || !strings.Contains(run.AsProblem(err, "").Hint, "another name") {
		t.Errorf("want a hint to use another name, got %v", err)
	}
	if data, _ := os.ReadFile(taken); string(data) != taken {
		t.Errorf("the other file now holds %q", data)
	}
}
