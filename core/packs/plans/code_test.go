//go:build unix

package plans

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ael-lang/ael/core/fspath"
)

// tree makes files, and links written as "name -> target".
func tree(t testing.TB, root string, entries ...string) {
	t.Helper()
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, nil, 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhatCountsAsAProgramsCode(t *testing.T) {
	for name, c := range map[string]struct {
		files                              []string
		program                            string
		libraries, folders, data, writable []string
		want                               string
	}{
		"code beside it, and no data or dotfile": {
			files: []string{"p/m.py", "p/data.csv", "p/.env", "p/.hidden.py", "p/data/rows.csv", "p/.git/hook.py"},
			want:  "p/m.py p/main.py",
		},
		"the subfolders that hold code, and not those above them": {
			files: []string{"p/pkg/a.py", "p/pkg/table.csv", "p/src/notes.txt", "p/src/deep/b.py"},
			want:  "p/main.py p/pkg p/src/deep",
		},
		"no dotfile that holds secrets, however deep in a folder of code": {
			files: []string{
				"p/pkg/a.py", "p/pkg/.env.local", "p/pkg/.keep", "p/pkg/.git/config", "p/pkg/rows/1.csv", "p/pkg/in/t.csv", "p/pkg/in/.aws/credentials",
				"p/pkg/node_modules/x/.npmrc", "p/pkg/settings -> .env.local",
			},
			want: "p/main.py p/pkg/.keep p/pkg/a.py p/pkg/in/t.csv p/pkg/node_modules p/pkg/rows",
		},
		"nor in a library of the project's own": {
			libraries: []string{"p/lib"}, files: []string{"p/lib/a.py", "p/lib/.netrc"},
			want: "p/lib/a.py p/main.py",
		},
		"no link to what is not code, hidden or elsewhere": {
			files: []string{
				"p/secret.txt", "p/.private/k.py", "other/s.py", "p/a.py -> secret.txt", "p/b.py -> ../other/s.py",
				"p/c.py -> .private/k.py", "p/d -> ../other", "p/up -> ..", "p/data/rows.csv", "p/data/e.py -> ../main.py",
			},
			want: "p/main.py",
		},
		"links to code in the project": {
			program: "p/app/main.py",
			files:   []string{"p/common/u.py", "p/one/v.py", "p/one/data.csv", "p/app/common -> ../common", "p/app/v.py -> ../one/v.py"},
			want:    "p/app/main.py p/common p/one/v.py",
		},
		"the code beside a linked program's target": {
			files: []string{"other/real.py", "other/m.py", "other/data.csv", "p/link.py -> ../other/real.py"}, program: "p/link.py",
			want: "other/m.py other/real.py p/link.py",
		},
		"no subfolder of the home folder": {
			program: "home/tool.py", files: []string{"home/m.py", "home/Documents/x.py", "home/taxes.csv"},
			want: "home/m.py home/tool.py",
		},
		"not the project, for a program above it": {
			program: "tool.py", files: []string{"p/a.py", "p/secret.txt"},
			want: "tool.py",
		},
		"only the code of a library that is the project": {
			program: "p/bin/main.py", libraries: []string{"p"}, files: []string{"p/m.py", "p/.env", "p/secret.txt"},
			want: "p/bin/main.py p/m.py",
		},
		"only the code of another project on the import path": {
			folders: []string{"other"}, files: []string{"other/.env", "other/pkg/a.py"},
			want: "other/pkg p/main.py",
		},
		"a library whole, but only if it has code": {
			libraries: []string{"lib", "keys", "keys/id"}, files: []string{"lib/a/b.py", "lib/table.csv", "keys/id"},
			want: "lib p/main.py",
		},
		"no folder of uploads, though one is a script": {
			data: []string{"p/uploads"}, files: []string{"p/uploads/x.py", "p/uploads/private.csv"},
			want: "p/main.py",
		},
		"no link out of a folder that a run could have written it in": {
			program: "p/app/main.py", writable: []string{"p/app"},
			files: []string{"other/a.py", "p/admin/b.py", "p/app/modules -> ../../other", "p/app/admin -> ../admin"},
			want:  "p/app/main.py",
		},
		"libraries above it, and packages linked into them": {
			program: "p/app/main.py",
			files:   []string{"p/modules/a/i.py", "p/modules/@s/w -> ../../work", "p/work/i.py", "p/work/.env", "p/modules/root -> ..", "p/secret.txt"},
			want:    "p/app/main.py p/modules p/work/i.py",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := fspath.Resolve(t.TempDir())
			t.Setenv("HOME", filepath.Join(root, "home"))
			tree(t, root, c.files...)
			if c.program == "" {
				c.program = "p/main.py"
			}
			if _, err := os.Stat(filepath.Join(root, c.program)); err != nil {
				tree(t, root, c.program)
			}
			in := func(names []string) (paths []string) {
				for _, name := range names {
					paths = append(paths, filepath.Join(root, name))
				}
				return paths
			}
			found, err := findCode(Declaration{Project: filepath.Join(root, "p"), Data: in(c.data), Writable: in(c.writable)}, &Answer{Code: Code{
				Program: filepath.Join(root, c.program), Files: []string{"*.py"}, Nearby: []string{"modules"},
				Libraries: in(c.libraries), Folders: in(c.folders),
			}})
			if got := strings.ReplaceAll(strings.Join(Outermost(found.Read), " "), root+"/", ""); err != nil || got != c.want {
				t.Errorf("got  %s (%v)\nwant %s", got, err, c.want)
			}
		})
	}
}

func TestProgramAmongTheSystemsGrantsNothing(t *testing.T) {
	found, err := findCode(Declaration{Project: t.TempDir()}, &Answer{Code: Code{Program: "/bin/sh", Files: []string{"*"}, Nearby: []string{"lib"}}})
	if err != nil || len(found.Read)+len(found.Visible) > 0 || len(found.Watch.Stamps) != 1 {
		t.Fatalf("got %+v, %v", found, err)
	}
}

func TestProgramThatARunCouldHaveRedirectedIsRefused(t *testing.T) {
	root := fspath.Resolve(t.TempDir())
	tree(t, root, "secret", "out/main.py -> ../secret")
	answer := &Answer{Code: Code{Program: root + "/out/main.py"}}
	if _, err := findCode(Declaration{Project: root}, answer); err != nil {
		t.Fatal(err)
	}
	if found, err := findCode(Declaration{Project: root, Writable: []string{root + "/out"}}, answer); err == nil {
		t.Fatalf("got %q", found.Read)
	}
}

func TestOutermostCoversTheSamePaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		paths := rapid.SliceOf(rapid.StringMatching(`(/(a|a-b|ab)){1,3}`)).Draw(t, "paths")
		outer := Outermost(paths)
		for _, path := range paths {
			covering := slices.DeleteFunc(slices.Clone(outer), func(folder string) bool { return !fspath.Within(path, folder) })
			if len(covering) != 1 || !slices.Contains(paths, covering[0]) {
				t.Fatalf("%s is covered by %q", path, covering)
			}
		}
	})
}
