//go:build unix

package fspath

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWithinGoesByWholeNames(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"/a", "/a"}: true, {"/a/b", "/a"}: true, {"/a", "/"}: true,
		{"/ab", "/a"}: false, {"/a", "/a/b"}: false, {"/a", ""}: false,
	} {
		if Within(pair[0], pair[1]) != want {
			t.Errorf("Within%q is not %v", pair, want)
		}
	}
}

func TestFollowGoesOnPastWhatExists(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"first": "second/below", "second": root + "/absent", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	target, links := Follow(root + "/first/file")
	if target != root+"/absent/below/file" || !slices.Equal(links, []string{root + "/first", root + "/second"}) {
		t.Errorf("it leads to %s by %v", target, links)
	}
	if target := Resolve(root + "/loop"); target != root+"/loop" {
		t.Errorf("a loop leads to %s", target)
	}
}
