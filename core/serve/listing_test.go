package serve_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

func TestCallersSeePathsAsTheyAreDeclared(t *testing.T) {
	p := newProject(t)
	t.Setenv("HOME", t.TempDir())
	data := filepath.Join(p.Dir, "data")
	p.Calls = []*project.Call{{
		Name: "wait", Paths: map[string]project.Path{"file": {Under: data}},
		Permissions: run.Permissions{Read: []string{data, filepath.Join(home.User(), "models"), "/srv/shared"}, Write: []string{p.Dir}},
	}}
	listed := must(start(t, p, serve.Options{}).List(t.Context(), as("ann")))[0]
	want(t, "read", strings.Join(listed.Permissions.Read, " "), "data ~/models /srv/shared")
	want(t, "write", listed.Permissions.Write[0], ".")
	want(t, "under", listed.Paths["file"].Under, "data")
	want(t, "the grant itself", p.Calls[0].Permissions.Read[0], data)
}
