package channel

import (
	"context"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

// growing raises its limit on input at each of two edits.
type growing struct {
	run.Runner
	limit run.Size
}

func (g *growing) Identify(context.Context, run.Credential) (*run.Identity, error) {
	return &run.Identity{MaxInput: g.limit}, nil
}

func (g *growing) Watch(_ context.Context, _ run.Credential, changed func()) error {
	for g.limit = 1; g.limit <= 2; g.limit++ {
		changed()
	}
	return nil
}

func TestAWatcherSeesTheIdentityOfTheEditThatItIsToldOf(t *testing.T) {
	core := &growing{}
	remembered := &identities{Runner: core, known: map[run.Credential]*run.Identity{}}
	_ = remembered.Watch(t.Context(), run.Credential{}, func() {
		if who, _ := remembered.Identify(t.Context(), run.Credential{}); who.MaxInput != core.limit {
			t.Errorf("got the limit %d, not %d", who.MaxInput, core.limit)
		}
	})
}
