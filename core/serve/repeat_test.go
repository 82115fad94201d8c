package serve_test

import (
	"context"
	"strings"
	"testing"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func TestAKeyIsNotUsedUpByARunThatWasUnavailable(t *testing.T) {
	p := newProject(t)
	p.Calls = []*project.Call{{Name: "wait", Pack: "execution/python"}}
	refused := must(start(t, p, serve.Options{}).Run(t.Context(), keyed("ann", "wait", ""), run.Live{}))
	want(t, "without its pack", refused.Outcome, run.Unavailable)

	mended := *p
	mended.Calls = nil
	service := start(t, &mended, serve.Options{}, function{name: "wait", body: func(_ context.Context, request *run.Request, _ run.Live) {
		request.Input = []byte("1")
	}})
	want(t, "tried again", must(service.Run(t.Context(), keyed("ann", "wait", ""), run.Live{})).Outcome, run.OK)
	want(t, "the first try", must(service.Get(t.Context(), as("ann"), refused.ID)).Outcome, run.Unavailable)
}

// Sorting copies a value once for each level above it.
func TestAKeyedInputThatIsTooDeepIsNotSorted(t *testing.T) {
	service := start(t, newProject(t), serve.Options{})
	nested := func(inner string) string {
		return strings.Repeat("[", shape.MaxDepth) + inner + strings.Repeat("]", shape.MaxDepth)
	}
	must(service.Run(t.Context(), keyed("ann", "echo", nested(`{"a":1,"b":2}`)), run.Live{}))
	_, err := service.Run(t.Context(), keyed("ann", "echo", nested(`{"b":2,"a":1}`)), run.Live{})
	wantError(t, "in another order", err, run.ErrConflict)
}

func TestChoosingTheIDOfAnotherTenantsRunShowsNothingOfIt(t *testing.T) {
	p, g := newProject(t), newGate()
	worker := func() *serve.Service {
		return start(t, p, serve.Options{IsWorker: true}, g.function("wait", run.Limits{}))
	}
	one, other := worker(), worker()
	theirs := must(one.Run(t.Context(), keyed("ann", "echo", `"ann's"`), run.Live{}))
	delegated := ask(as("bob"), "wait", `"bob's"`)
	delegated.Delegation = &run.Delegation{ID: theirs.ID, Remaining: 1 << 50}
	detach(t, one, delegated)
	seen := must(other.Attach(t.Context(), as("bob"), theirs.ID, run.Live{Events: func(run.Event) { close(g.open) }}))
	want(t, "result", string(seen.Result), `"bob's"`)
}
