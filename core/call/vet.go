package call

import (
	"context"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// CheckInput returns the problem that a run would have with its input's size or type.
func (e *Engine) CheckInput(ctx context.Context, c *project.Call, request *run.Request) error {
	a := e.newAttempt(c, request, run.Live{})
	if _, err := a.checkInput(ctx); err != nil {
		return a.problem(ctx, err)
	}
	return nil
}
