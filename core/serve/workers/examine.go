package workers

import (
	"context"
	"slices"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Examine says why a worker would not run all the calls that are declared on it. Of a pool it asks one member.
func (w *Workers) Examine(ctx context.Context, p *project.Project, name string) error {
	offered, err := w.Reach(p, name).List(ctx, run.Credential{})
	if err != nil {
		return err
	}
	for _, c := range p.Calls {
		if c.On == name && !slices.ContainsFunc(offered, func(each run.Callable) bool { return each.Name == c.Name }) {
			return run.Problemf(run.Unavailable, "it answers, but does not offer %s to this caller", c.Name).
				Hintf("declare that call in the worker's project, and allow it under callers there")
		}
	}
	return nil
}
