package lang_test

import (
	"context"

	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// An agent that runs alone has no caller, and reaches nobody.

func (aloneHost) Caller() run.Identity { return run.Identity{} }

func (aloneHost) Send(context.Context, string, []byte, func([]byte)) *run.Envelope {
	return run.Ending(run.Problemf(run.Unavailable, "alone"))
}

func (aloneHost) Spawn(context.Context, string, [][]byte, project.GrantLimits) (func() *run.Envelope, *run.Problem) {
	return nil, run.Problemf(run.Unavailable, "alone")
}

func (aloneHost) Memory(context.Context) value.Pool {
	return func(int) (together, budget int) { return 0, 1 }
}
