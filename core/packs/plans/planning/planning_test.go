//go:build unix

package planning

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/run"
)

func TestWhatAnExecutableMayRead(t *testing.T) {
	for name, c := range map[string]struct {
		// The first file is the executable. One is "name", "name -> target" or "name: text".
		files   []string
		program bool
		want    string
	}{
		"a runtime's installation": {
			files: []string{"rt/bin/x", "rt/lib/a", "rt/share/b", "rt/credentials"}, want: "rt/bin rt/lib rt/share",
		},
		"not the home folder, for a runtime in its bin": {
			files: []string{"home/bin/x", "home/bin/other", "home/lib/a", "home/share/b"}, want: "home/bin/x",
		},
		"not what others keep in .local": {
			files: []string{"home/.local/bin/x", "home/.local/lib/a", "home/.local/share/keyring"}, want: "home/.local/bin/x",
		},
		"not the project, for an environment made in its root": {
			files: []string{"p/bin/x", "p/lib/a", "p/pyvenv.cfg", "p/share/data"}, want: "p/bin/x p/pyvenv.cfg",
		},
		"an environment and what it was copied from": {
			files: []string{"p/v/bin/x", "p/v/lib/a", "p/v/pyvenv.cfg: home = ROOT/rt/bin", "rt/bin/x", "rt/lib/a"},
			want:  "p/v/bin p/v/lib p/v/pyvenv.cfg rt/bin rt/lib",
		},
		"the libraries around a linked runtime": {
			files: []string{"links/x -> ../rt/lib/name/x", "rt/lib/name/x", "rt/bin/y"}, want: "links/x rt/lib",
		},
		"nothing that a lib folder only links to": {
			files: []string{"rt/bin/x", "rt/lib -> ../home", "home/a"}, want: "rt/bin",
		},
		"a script's interpreter, and not the data beside the script": {
			files:   []string{"p/tools/bin/x: #!/usr/bin/env -S y -w", "p/tools/bin/data", "p/tools/lib/a", "rt/bin/y", "rt/lib/a"},
			program: true, want: "p/tools/bin/x p/tools/lib rt/bin rt/lib",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := fspath.Resolve(t.TempDir())
			t.Setenv("HOME", root+"/home")
			t.Setenv("PATH", root+"/rt/bin")
			var paths []string
			for _, file := range c.files {
				paths = append(paths, create(t, root, file))
			}
			p, n := newPlanning(&plans.Question{Declaration: plans.Declaration{Project: root + "/p"}}), &needs{}
			p.addExecutable(n, paths[0], c.program)
			if got := strings.ReplaceAll(strings.Join(plans.Outermost(n.read), " "), root+"/", ""); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func create(t *testing.T, root, file string) string {
	file, text, _ := strings.Cut(file, ": ")
	name, target, isLink := strings.Cut(file, " -> ")
	path := filepath.Join(root, name)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if isLink {
		err = errors.Join(err, os.Symlink(target, path))
	} else {
		err = errors.Join(err, os.WriteFile(path, []byte(strings.ReplaceAll(text, "ROOT", root)), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVersionsAreHeldToTheirRange(t *testing.T) {
	for _, c := range []struct {
		wanted, found string
		outcome       run.Outcome
	}{
		{"3.11", "3.11.7", run.OK},
		{"3.1", "3.11.7", run.Unavailable},
		{"3", "3.14.0rc1", run.OK},
		{">=3.9", "3.10.0", run.OK},
		{">=20 <25", "24.16.0", run.OK},
		{">=20 <25", "25-ea", run.Unavailable},
		{"17", "17.0.15.1", run.OK},
		{"5", "", run.Unavailable},
		{"latest", "3.11.7", ""},
	} {
		p := newPlanning(&plans.Question{Declaration: plans.Declaration{Runtime: project.Runtime{Version: c.wanted}}})
		got := run.OK
		if err := p.checkVersion("x", c.found); err != nil {
			got = plans.AsFault(err).Outcome
		}
		if got != c.outcome {
			t.Errorf("%q against %q: got %q, want %q", c.found, c.wanted, got, c.outcome)
		}
	}
}

func TestShimIsRefusedUnlessThePackNamesWhatIsBehindIt(t *testing.T) {
	p := newPlanning(&plans.Question{})
	p.probe = &packpb.ProbeResponse{Args: []string{"-v"}}
	if _, err := p.realRuntime("/manager/shims/x", ""); err == nil {
		t.Error("a shim that could choose again at each run was accepted")
	}
}

func TestOnlyWholePathsCountAsPrinted(t *testing.T) {
	paths := rapid.StringMatching(`(/[ab]{1,2}){1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		printed, asked := paths.Draw(t, "printed"), paths.Draw(t, "asked")
		form := rapid.SampledFrom([]string{"X", "home = X\r\n", `["X"]`, "/z:X/:/y"}).Draw(t, "form")
		if got := mentions(strings.Replace(form, "X", printed, 1), asked); got != (printed == asked) {
			t.Fatalf("got %v", got)
		}
	})
}
