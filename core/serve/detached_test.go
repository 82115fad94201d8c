package serve_test

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/serve/records"
	"github.com/ael-lang/ael/schemas/run"
)

func keyed(caller, call, input string) *run.Request {
	request := ask(as(caller), call, input)
	request.IdempotencyKey = "order 7"
	return request
}

func TestAKeyGivesOneRunHoweverManyAsk(t *testing.T) {
	var ran atomic.Int64
	p, count := newProject(t), function{name: "wait", body: func(context.Context, *run.Request, run.Live) { ran.Add(1) }}
	services := []*serve.Service{start(t, p, serve.Options{}, count), start(t, p, serve.Options{}, count)}
	ids := make([]string, 16)
	var asking sync.WaitGroup
	for i := range ids {
		asking.Go(func() {
			input := []string{`{"a":1,"b":9007199254740993}`, `{ "b": 9007199254740993, "a": 1 }`}[i/2%2]
			ids[i] = must(services[i%2].Run(t.Context(), keyed("ann", "wait", input), run.Live{})).ID
		})
	}
	asking.Wait()
	want(t, "runs", ran.Load(), 1)
	for _, id := range ids {
		want(t, "id", id, ids[0])
	}
	for _, other := range []*run.Request{keyed("ann", "wait", `{"a":1,"b":9007199254740992}`), keyed("ann", "echo", `{"a":1,"b":9007199254740993}`)} {
		_, err := services[0].Run(t.Context(), other, run.Live{})
		wantError(t, "another input or call", err, run.ErrConflict)
	}
	want(t, "another caller's run", string(must(services[0].Run(t.Context(), keyed("amy", "echo", "2"), run.Live{})).Result), "2")
}

func TestNoRoomNeitherUsesAKeyUpNorHidesItsRun(t *testing.T) {
	g := newGate()
	service := start(t, newProject(t), serve.Options{MostRuns: 1, MostQueued: 1}, g.function("wait", run.Limits{}))
	first := must(service.Run(t.Context(), keyed("amy", "echo", "1"), run.Live{}))
	begin(t.Context(), service, ask(as("ann"), "wait", "1"))
	_, last := begin(t.Context(), service, ask(as("ann"), "wait", "2"))
	want(t, "a repeat", must(service.Run(t.Context(), keyed("amy", "echo", "1"), run.Live{})).ID, first.ID)
	_, err := service.Run(t.Context(), keyed("ann", "echo", "1"), run.Live{})
	wantError(t, "a new key", err, run.ErrNoRoom)
	close(g.open)
	<-last
	want(t, "that key again", must(service.Run(t.Context(), keyed("ann", "echo", "1"), run.Live{})).Outcome, run.OK)
}

func TestADetachedRunOutlivesItsCaller(t *testing.T) {
	g := newGate()
	service := start(t, newProject(t), serve.Options{}, g.function("wait", run.Limits{}))
	id := detach(t, service, ask(as("ann"), "wait", "7"))
	<-g.started
	want(t, "while it runs", must(service.Get(t.Context(), as("ann"), id)).Outcome, "")
	close(g.open)
	want(t, "attached", string(must(service.Attach(t.Context(), as("ann"), id, run.Live{})).Result), "7")
	want(t, "stored", string(must(service.Get(t.Context(), as("ann"), id)).Envelope.Result), "7")
}

func TestAnotherServiceCanCancelAndFollowARun(t *testing.T) {
	p, g := newProject(t), newGate()
	one, other := start(t, p, serve.Options{}, g.function("wait", run.Limits{})), start(t, p, serve.Options{})
	id := detach(t, one, ask(as("ann"), "wait", "1"))
	wantError(t, "cancel", other.Cancel(t.Context(), run.CommandLine, id), nil)
	want(t, "outcome", must(other.Attach(t.Context(), run.CommandLine, id, run.Live{})).Outcome, run.Cancelled)
}

func TestAnAttachedCallerMissesNoOutput(t *testing.T) {
	chunk := bytes.Repeat([]byte("x"), 32<<10)
	service := start(t, newProject(t), serve.Options{}, function{name: "wait", body: func(_ context.Context, _ *run.Request, live run.Live) {
		for range 200 {
			live.Events(run.Event{Kind: run.EventStdout, Data: chunk})
		}
	}})
	var last int64
	must(service.Run(t.Context(), keyed("ann", "wait", "1"), run.Live{Events: func(event run.Event) {
		if event.Kind == run.EventStdout {
			want(t, "number", event.Number, last+1)
			last++
		}
	}}))
	want(t, "events", last, 200)
	id := detach(t, service, ask(as("ann"), "wait", "1"))
	want(t, "with nobody reading", must(service.Attach(t.Context(), as("ann"), id, run.Live{})).Outcome, run.OK)
}

func TestOnceItsCallerHasLeftARunHasNobodyToAsk(t *testing.T) {
	left, approved := make(chan struct{}), make(chan bool, 2)
	ctx, leave := context.WithCancel(t.Context())
	service := start(t, newProject(t), serve.Options{}, function{name: "wait", body: func(ctx context.Context, _ *run.Request, live run.Live) {
		approved <- live.Approve(ctx, "may I?")
		leave()
		<-left
		approved <- live.Approve(ctx, "and now?")
	}})
	_, err := service.Run(ctx, keyed("ann", "wait", "1"), run.Live{Approve: func(context.Context, string) bool { return true }})
	wantError(t, "the caller", err, context.Canceled)
	close(left)
	want(t, "while it was there", <-approved, true)
	want(t, "after it left", <-approved, false)
}

// slowToCheck holds a detached run back between its arrival and its claim.
type slowToCheck struct {
	serve.Runnable
	gate
}

func (s slowToCheck) CheckInput(context.Context, *run.Request) error {
	s.started <- ""
	<-s.open
	return nil
}

func TestARunThatIsSlowToBeClaimedIsNotTakenForItsOwnRepeat(t *testing.T) {
	p, checking, running := newProject(t), newGate(), newGate()
	store := records.Of(p.Dir)
	defer store.Close()
	service := serve.New(p, serve.Options{Store: store, More: func(*project.Project, serve.Inner) []serve.Runnable {
		return []serve.Runnable{slowToCheck{function{name: "echo"}, checking}, running.function("wait", run.Limits{})}
	}})
	defer service.Close()
	ctx, stop := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { service.Upkeep(ctx) })

	ended := make(chan error, 1)
	background.Go(func() {
		_, err := service.Run(ctx, keyed("ann", "echo", "1"), run.Live{})
		ended <- err
	})
	<-checking.started
	// Once a later run is in the store, the service has had its chance to put this one there too.
	later, _ := begin(ctx, service, ask(as("ann"), "wait", "1"))
	for must(store.Get(ctx, serve.View{EveryTenant: true, EveryCall: true}, later)) == nil {
		time.Sleep(10 * time.Millisecond)
	}
	close(checking.open)
	wantError(t, "the run", <-ended, nil)
}
