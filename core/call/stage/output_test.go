package stage

import (
	"errors"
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

func TestOfTwoRunsThatChangeOneFileNeitherIsLostInSilence(t *testing.T) {
	for _, name := range []string{"new", "old", "folder"} {
		under := t.TempDir()
		if err := errors.Join(os.WriteFile(under+"/old", nil, 0o600), os.Mkdir(under+"/folder", 0o700)); err != nil {
			t.Fatal(err)
		}
		inside := map[string]string{"folder": "/file"}[name]
		var first, second Set
		for text, set := range map[string]*Set{"first": &first, "second": &second} {
			defer set.Close()
			path, err := set.Add(project.Path{Under: under, Write: true, Overwrite: true}, name)
			if err := errors.Join(err, os.WriteFile(path+inside, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		if err := first.Commit(); err != nil {
			t.Fatal(err)
		}
		err := second.Commit()
		if kept, _ := os.ReadFile(under + "/" + name + inside); err == nil || string(kept) != "first" {
			t.Errorf("%s holds %q, and the second run got %v", name, kept, err)
		}
	}
}
