package plans

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A Runtime is what one pack finds on this machine. For a pack that runs
// executables as they are, Name, Path and Problem are all empty.
type Runtime struct {
	Pack string `json:"pack"`
	// Name has the version too, such as "Python 3.11.2".
	Name    string       `json:"name,omitempty"`
	Path    string       `json:"path,omitempty"`
	Problem *run.Problem `json:"problem,omitzero"`
}

// Runtimes asks each bundled runtime pack what it finds from the working directory,
// and then the other packs of a project's calls. The project may be nil.
func Runtimes(ctx context.Context, p *project.Project) ([]Runtime, error) {
	catalog, err := packs.Catalog()
	if err != nil {
		return nil, err
	}
	var runtimes []Runtime
	for _, entry := range catalog {
		if entry.Kind == "runtime" {
			runtimes = append(runtimes, Runtime{Pack: entry.Name})
		}
	}
	bundled := len(runtimes)
	for _, c := range cmp.Or(p, &project.Project{}).Calls {
		if c.On == "" && !slices.ContainsFunc(runtimes, func(known Runtime) bool { return known.Pack == c.Pack }) {
			runtimes = append(runtimes, Runtime{Pack: c.Pack})
		}
	}
	var asking sync.WaitGroup
	for i := range runtimes {
		from := p
		if i < bundled {
			from = nil
		}
		asking.Go(func() {
			if answer, err := askAboutRuntime(ctx, from, runtimes[i].Pack); err != nil {
				runtimes[i].Problem = problemOf(ctx, err, &project.Call{})
			} else {
				runtimes[i].Name, runtimes[i].Path = answer.Plan.Runtime, answer.Plan.Path
			}
		})
	}
	asking.Wait()
	return runtimes, nil
}

// askAboutRuntime asks a project's pack or, with no project, a bundled one.
func askAboutRuntime(ctx context.Context, p *project.Project, pack string) (*Answer, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	question := &Question{Declaration: Declaration{Pack: pack, Dir: dir, Start: "cold"}}
	if p == nil {
		// No project has a say here: the pack is ael's own, and the runtime is on the user's PATH.
		question.Trusted, question.Private = true, home.Folders()
		question.Installed, err = packs.Bundled(ctx, pack)
	} else {
		question.Private, question.Frozen = p.Private(), p.Frozen()
		question.Installed, err = packs.Find(ctx, p, pack)
	}
	if err != nil {
		return nil, err
	}
	return askHelper(ctx, question)
}
