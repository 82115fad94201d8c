package serve_test

import (
	"context"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

func TestAFullQueueRefusesOnlyItsOwnTenant(t *testing.T) {
	g := newGate()
	service := start(t, newProject(t), serve.Options{MostRuns: 2, MostQueued: 2}, g.function("wait", run.Limits{}))
	for range 4 {
		begin(t.Context(), service, ask(as("ann"), "wait", `"ann"`))
	}
	<-g.started
	<-g.started
	_, err := service.Run(t.Context(), ask(as("ann"), "echo", "1"), run.Live{})
	wantError(t, "one more", err, run.ErrNoRoom)

	_, ended := begin(t.Context(), service, ask(as("bob"), "wait", `"bob"`))
	g.open <- struct{}{}
	want(t, "the next to start", <-g.started, `"bob"`)
	close(g.open)
	if report := (<-ended).Report; report.QueuedMS == nil || *report.ElapsedMS < *report.QueuedMS {
		t.Fatalf("the wait is not in the report: %+v", report)
	}
}

func TestACallAtItsLimitHoldsUpNoOther(t *testing.T) {
	g := newGate()
	service := start(t, newProject(t), serve.Options{MostRuns: 2, MostQueued: 8}, g.function("wait", run.Limits{Concurrency: 1}))
	begin(t.Context(), service, ask(as("ann"), "wait", "1"))
	waiting, leave := context.WithCancel(t.Context())
	_, ended := begin(waiting, service, ask(as("ann"), "wait", "2"))
	want(t, "another call", must(service.Run(t.Context(), ask(as("ann"), "echo", "1"), run.Live{})).Outcome, run.OK)
	leave()
	envelope := <-ended
	want(t, "outcome", envelope.Outcome, run.Cancelled)
	want(t, "started", envelope.Started, false)
}

func TestConcurrencyHoldsAcrossServices(t *testing.T) {
	p, g := newProject(t), newGate()
	wait := g.function("wait", run.Limits{Concurrency: 1})
	one, other := start(t, p, serve.Options{}, wait), start(t, p, serve.Options{}, wait)
	begin(t.Context(), one, ask(as("ann"), "wait", "1"))
	<-g.started
	hasty := ask(as("ann"), "wait", "2")
	hasty.Limits.Deadline = run.Duration(30 * time.Millisecond)
	late := must(other.Run(t.Context(), hasty, run.Live{}))
	want(t, "outcome", late.Outcome, run.Deadline)
	want(t, "started", late.Started, false)

	_, ended := begin(t.Context(), other, ask(as("ann"), "wait", "3"))
	close(g.open)
	want(t, "once there is room", (<-ended).Outcome, run.OK)
}
