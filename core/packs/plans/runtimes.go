package plans

import (
	"context"
	"os"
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

// Runtimes asks each bundled runtime pack what it finds from the working directory.
func Runtimes(ctx context.Context) ([]Runtime, error) {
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
	var asking sync.WaitGroup
	for i := range runtimes {
		asking.Go(func() {
			if answer, err := askAboutRuntime(ctx, runtimes[i].Pack); err != nil {
				runtimes[i].Problem = problemOf(ctx, err, &project.Call{})
			} else {
				runtimes[i].Name, runtimes[i].Path = answer.Plan.Runtime, answer.Plan.Path
			}
		})
	}
	asking.Wait()
	return runtimes, nil
}

func askAboutRuntime(ctx context.Context, pack string) (*Answer, error) {
	installed, err := packs.Bundled(ctx, pack)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// No project has a say here: the pack is ael's own, and the runtime is on the user's PATH.
	declaration := Declaration{Pack: pack, Dir: dir, Start: "cold", Trusted: true}
	return askHelper(ctx, &Question{Declaration: declaration, Installed: installed, Private: home.Folders()})
}
