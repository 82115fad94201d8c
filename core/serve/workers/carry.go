package workers

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	// retryPause is between two tries to reach a worker.
	retryPause = 100 * time.Millisecond
	// strayPatience is how long a request that the worker does not know may still be on its way.
	strayPatience = time.Second
	// cancelPatience is how long, beyond the grace period, a worker has to confirm a cancellation.
	cancelPatience = 3 * time.Second
	// A repeatable run is sent again if its worker cannot be attached to for
	// repeatPatience, and starts at most mostStarts times.
	repeatPatience = 3 * time.Second
	mostStarts     = 3
)

// A trip is one run, from its sending to its outcome.
type trip struct {
	workers *Workers
	project *project.Project
	call    *project.Call
	request run.Request
	live    run.Live
	// expires is the run's deadline.
	expires time.Time
	// seen is the number of the last event that was passed on.
	seen int64
	// answered is set once an envelope has come over the link.
	answered bool
}

// Carry sends a delegated request and waits for its outcome, but no longer
// than its deadline and grace period. With Detach it waits only until the
// worker has the run, and then gives an envelope with no outcome.
func (w *Workers) Carry(ctx context.Context, p *project.Project, c *project.Call, request *run.Request, live run.Live) *run.Envelope {
	t := &trip{workers: w, project: p, call: c, request: *request, live: live}
	t.expires = time.Now().Add(time.Duration(request.Delegation.Remaining))
	if outer, bounded := ctx.Deadline(); bounded && outer.Before(t.expires) {
		t.expires = outer
	}
	grace := time.Duration(request.Limits.Grace)
	// The worker keeps a little of the grace period back, for its answer to travel in.
	t.request.Limits.Grace = run.Duration(grace - min(grace/4, 500*time.Millisecond))

	waiting, giveUp := context.WithDeadline(context.WithoutCancel(ctx), t.expires.Add(grace))
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			return // The worker keeps to the deadline by itself.
		}
		late := time.AfterFunc(grace+cancelPatience, giveUp)
		context.AfterFunc(waiting, func() { late.Stop() })
		t.cancel(waiting)
	})()

	envelope := t.attempt(ctx, waiting)
	if c.Repeatable {
		envelope = t.repeat(ctx, waiting, envelope)
	}
	// These tell of the worker's own setup, and their position is in its files.
	if problem := envelope.Error; problem != nil && problem.Position != "" && t.answered && (envelope.Outcome == run.Unavailable || envelope.Outcome == run.NotStarted) {
		problem.Message, problem.Position = "the worker "+c.On+" says: "+problem.Position+": "+problem.Message, ""
	}
	if command := p.Workers[c.On].HostCommand; command != "" && envelope.Error != nil && envelope.Error.Hint == run.NoWorkerHint {
		envelope.Error.Hint = "check that " + command + " runs there"
	}
	if envelope.Error != nil && envelope.Error.Position == "" {
		envelope.Error.Position = c.At("on")
	}
	return envelope
}

func (t *trip) worker() run.Runner { return t.workers.Reach(t.project, t.call.On) }

func (t *trip) reconnect() time.Duration {
	return time.Duration(t.project.Workers[t.call.On].Reconnect)
}

// cancel keeps asking, since it may overtake the request or find the link down.
func (t *trip) cancel(waiting context.Context) {
	for t.worker().Cancel(waiting, run.Credential{}, t.request.Delegation.ID) != nil && pause(waiting) {
		continue
	}
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryPause):
		return true
	case <-ctx.Done():
		return false
	}
}

// attempt sends the run once.
func (t *trip) attempt(ctx, waiting context.Context) *run.Envelope {
	l, err := t.workers.hold(ctx, t.project, t.call.On)
	if err != nil && ctx.Err() != nil {
		return unsent()
	} else if err != nil {
		return run.Ending(run.AsProblem(err, run.Unavailable))
	}
	envelope, err := t.send(ctx, waiting, l)
	l.users.Done()
	switch problem := t.refusal(err); {
	case err == nil:
		t.answered = true
		return envelope
	case problem != nil:
		return run.Ending(problem)
	}
	return t.recover(waiting, t.worker(), err)
}

func unsent() *run.Envelope {
	return run.Ending(run.Problemf(run.Cancelled, "the run was cancelled before it was sent"))
}

func (t *trip) send(ctx, waiting context.Context, worker *link) (*run.Envelope, error) {
	if ctx.Err() != nil {
		return unsent(), nil
	}
	t.request.Delegation.Remaining = run.Duration(time.Until(t.expires))
	if t.request.Detach {
		id, refused, err := run.Start(waiting, worker, &t.request)
		if id != "" {
			return &run.Envelope{Started: true}, nil
		}
		return refused, err
	}
	live := run.Live{Controls: t.live.Controls}
	if t.live.Events != nil {
		live.Events = t.pass
	}
	if worker.lines.Fits(&t.request) {
		return worker.lines.Run(waiting, ctx, &t.request, live)
	}
	return worker.Run(waiting, &t.request, live)
}

// pass leaves out what was passed on before the link was lost.
func (t *trip) pass(event run.Event) {
	if event.Number > t.seen && t.live.Events != nil {
		t.seen = event.Number
		t.live.Events(event)
	}
}

// refusal is the problem of an error by which the worker says that it made no run.
func (t *trip) refusal(err error) *run.Problem {
	var outcome run.Outcome
	switch worker := t.project.Workers[t.call.On]; {
	case errors.Is(err, run.ErrNotFound) && worker.HostCommand != "":
		return run.Problemf(run.Unavailable, "what listens at %s does not serve the edge %s", worker.Address, strings.TrimPrefix(t.call.Name, run.EdgePrefix)).
			Hintf("check that %s runs there, and not another host or a worker", worker.HostCommand)
	case errors.Is(err, run.ErrUnauthenticated), errors.Is(err, run.ErrConflict):
		outcome = run.Denied
	case errors.Is(err, run.ErrNotFound), errors.Is(err, run.ErrNoRoom):
		outcome = run.Unavailable
	default:
		return nil
	}
	problem := run.AsProblem(err, outcome)
	problem.Message = "the worker " + t.call.On + " says: " + problem.Message
	return problem
}

// recover attaches again after a lost link. A worker that does not know the
// run may have lost its records, so that too leaves the outcome unknown.
func (t *trip) recover(waiting context.Context, worker run.Runner, cause error) *run.Envelope {
	patience := t.reconnect()
	if t.call.Repeatable {
		patience = min(patience, repeatPatience)
	}
	for lost := time.Now(); waiting.Err() == nil; pause(waiting) {
		left := min(time.Until(lost.Add(patience)), time.Until(t.expires))
		envelope, attached, err := t.attach(waiting, worker, max(left, strayPatience))
		if err == nil {
			return envelope
		}
		if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			cause = err
		}
		// A worker that found the run and then says this has lost its result.
		if errors.Is(err, run.ErrNotFound) && (attached || time.Since(lost) > strayPatience) {
			break
		}
		if attached {
			lost = time.Now()
		} else if left <= 0 {
			break
		}
	}
	why := "it gave no answer in time"
	if problem, ok := errors.AsType[*run.Problem](cause); ok {
		why = problem.Message
	}
	return run.Ending(run.Problemf(run.Unknown, "the run was sent to the worker %s, and its outcome was lost: %s", t.call.On, why).
		Hintf("it may have run, or be running still; ask later with: ael runs %s", t.request.Delegation.ID))
}

// attach gives up if the worker has not found the run within patience.
func (t *trip) attach(waiting context.Context, worker run.Runner, patience time.Duration) (envelope *run.Envelope, attached bool, err error) {
	ctx, hangUp := context.WithCancel(waiting)
	defer hangUp()
	late := time.AfterFunc(patience, hangUp)
	defer late.Stop()
	envelope, err = worker.Attach(ctx, run.Credential{}, t.request.Delegation.ID, run.Live{Controls: t.live.Controls, Events: func(event run.Event) {
		if event.Kind == run.EventAccepted {
			if attached = late.Stop(); t.request.Detach {
				hangUp()
			}
		}
		t.pass(event)
	}})
	if attached && t.request.Detach {
		return &run.Envelope{Started: true}, true, nil
	}
	return envelope, attached, err
}

// repeat sends a repeatable run again while its outcome is unknown. A later
// try that starts nothing says nothing of the first, so it settles nothing.
func (t *trip) repeat(ctx, waiting context.Context, envelope *run.Envelope) *run.Envelope {
	for starts, lost := 1, time.Now(); envelope.Outcome == run.Unknown && starts < mostStarts; {
		if time.Since(lost) > t.reconnect() || time.Now().After(t.expires) || !pause(ctx) {
			break
		}
		t.request.Delegation.Again, t.seen = true, 0 // A new try numbers its events from the start.
		if again := t.attempt(ctx, waiting); again.Started {
			envelope, starts, lost = again, starts+1, time.Now()
		}
	}
	return envelope
}
