package plans

import (
	"context"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// Wrap asks a toolchain's pack for a program around a unit. The answer is not kept.
func (p *Planner) Wrap(ctx context.Context, c *project.Call, unit *toolchain.Unit, options Options) (*toolchain.Wrapper, error) {
	installed, err := p.find(ctx, p.project, c.Pack)
	if err != nil {
		return nil, problemOf(ctx, err, c)
	}
	answer, err := p.ask(ctx, &Question{
		Declaration: p.declare(c, options), Installed: installed, Private: p.project.Private(), Frozen: p.project.Frozen(), Unit: unit,
	})
	if err != nil {
		return nil, problemOf(ctx, err, c)
	}
	return answer.Wrapper, nil
}
