//go:build unix

package folder_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/ael-lang/ael/core/lang/folder"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// open grants root/in, which lies beside root/out/file.
func open(t *testing.T, writable bool) (f *folder.Folder, root string) {
	root = t.TempDir()
	t.Chdir(root)
	check(t, os.MkdirAll("in/sub", 0o755), os.Mkdir("out", 0o755),
		os.WriteFile("out/file", []byte("outside"), 0o644), os.WriteFile("in/sub/file", []byte("inside"), 0o600),
		os.Symlink("../out/file", "in/escape"), os.Symlink("../out/new", "in/dangling"), os.Symlink("../out", "in/door"),
		os.Symlink("sub/file", "in/link"), os.Symlink("main.ael", "in/code"), syscall.Mkfifo("in/pipe", 0o644))
	f, err := folder.Open("in", writable)
	check(t, err)
	t.Cleanup(f.Close)
	return f, root
}

func second[T any](_ T, err error) error { return err }

func wantCase(t *testing.T, want folder.Case, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if refused, ok := errors.AsType[*folder.Error](err); !ok || refused.Case != want {
			t.Errorf("act %d: got %#v, want %s", i, err, want)
		}
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestNoPathLeadsOut(t *testing.T) {
	f, root := open(t, true)
	for _, name := range []string{"link", "sub/../sub/file"} {
		check(t, second(f.ReadBytes(name, 99)), second(f.Stat(name)), f.Write(name, "inside"), f.Append(name, ""))
	}
	for _, name := range []string{"../out/file", filepath.Join(root, "out/file"), "escape", "dangling", "door/file", "door/new/x", "sub/../../out/file"} {
		wantCase(t, folder.Denied, second(f.ReadBytes(name, 99)), second(f.Stat(name)), f.Write(name, "x"), f.Append(name, "x"))
	}
	sub, err := f.Sub("sub")
	check(t, err)
	defer sub.Close()
	wantCase(t, folder.Denied, second(sub.ReadBytes("../link", 99)), second(f.Sub("door")), second(f.Sub("..")),
		second(f.List("door", 9)), f.Remove("door/file"), f.Write("made/../../out/file", "x"))
	if entries, _ := os.ReadDir("out"); len(entries) != 1 {
		t.Errorf("outside there is now %v", entries)
	}
	wantText(t, "out/file", "outside")
}

func TestLinkSwappedInDuringReadsLeadsNowhere(t *testing.T) {
	f, _ := open(t, false)
	var swaps sync.WaitGroup
	swaps.Go(func() {
		for range 2000 {
			for _, name := range []string{"in/sub", "in/door"} {
				if err := errors.Join(os.Rename(name, "in/swapped"), os.Rename("in/swapped", name)); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for range 10000 {
		if data, _ := f.ReadBytes("swapped/file", 99); string(data) == "outside" {
			t.Error("it read the file outside")
		}
	}
	swaps.Wait()
}

func TestWhatDoesNotFitIsAnError(t *testing.T) {
	f, _ := open(t, true)
	check(t, f.Write("sub/lines", "a\nb\n"), f.Write("open", "a\nb\nc"))
	check(t, second(f.ReadText("link", 6)), second(f.ReadLines("sub/lines", 2, 4)), second(f.ReadLines("open", 3, 99)))
	wantCase(t, folder.Limit, second(f.ReadText("link", 5)), second(f.ReadBytes("link", 5)), second(f.List("sub", 1)),
		second(f.ReadLines("sub/lines", 1, 99)), second(f.ReadLines("open", 2, 99)), second(f.ReadLines("open", 3, 4)))
	if names, err := f.List("sub", 2); !slices.Equal(names, []string{"file", "lines"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestTextIsReadAsPeopleSaveIt(t *testing.T) {
	f, _ := open(t, true)
	for _, saved := range []string{"\uFEFFé", "\xff\xfe\xe9\x00"} {
		check(t, f.Write("note", saved))
		if text, err := f.ReadText("note", 2); string(text) != "é" {
			t.Errorf("%q: got %q, %v", saved, text, err)
		}
	}
	check(t, f.Write("note", "\xe9"))
	wantCase(t, folder.Failed, second(f.ReadText("note", 9)))
}

func TestWriteGoesThroughALinkAndKeepsTheMode(t *testing.T) {
	f, _ := open(t, true)
	check(t, f.Write("link", "new"), f.Append("link", "er"), f.Write("a/b/c", "deep"), f.Remove("link"))
	wantText(t, "in/sub/file", "newer")
	wantText(t, "in/a/b/c", "deep")
	if info, _ := f.Stat("sub/file"); info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestOtherRefusals(t *testing.T) {
	f, _ := open(t, true)
	wantCase(t, folder.NotFound, second(f.ReadText("gone", 9)), second(f.Sub("gone")), second(f.Sub("pipe")), f.Remove("gone"))
	wantCase(t, folder.Failed, second(f.ReadText("pipe", 9)), second(f.ReadText("sub", 9)), f.Write("pipe", ""), f.Append("pipe", ""), f.Remove("sub"))
	wantCase(t, folder.Denied, f.Write("main.ael", ""), f.Append("code", ""))
	readOnly, _ := open(t, false)
	wantCase(t, folder.Denied, readOnly.Write("new", ""), readOnly.Append("link", ""), readOnly.Remove("link"))
}
