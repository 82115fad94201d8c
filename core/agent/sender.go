package agent

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/ael-lang/ael/schemas/run"
)

// A Sender is one run's end of its edges. [Sender.Wait] must follow.
type Sender struct {
	// ctx is the run's, and ends what is still under way. Once taking ends, no stored value gets another try.
	ctx, taking context.Context
	// live gets the logs of what is delivered later.
	live    run.Live
	pending sync.WaitGroup
	// name is made with the first value that is stored.
	name  string
	named sync.Once

	mutex   sync.Mutex
	lanes   map[*Route]*lane
	failure *run.Problem
}

// A lane is the values that one run sends on one route.
type lane struct {
	// last is closed when the newest value, and so each before it, is done with.
	last chan struct{}
	// stuck says that a value was left in store, which no later one may pass.
	stuck bool
}

// NewSender starts a run's sending.
func NewSender(ctx context.Context, live run.Live) *Sender {
	return &Sender{ctx: ctx, taking: ctx, live: live, lanes: map[*Route]*lane{}}
}

// Send gives a value to a route. For an event or a callback, the result is whether it was accepted.
func (s *Sender) Send(ctx context.Context, r *Route, request *run.Request, live run.Live) *run.Envelope {
	if r.AtLeastOnce {
		return s.sendStored(ctx, r, request)
	}
	if !r.enter(request) {
		return r.refusal()
	}
	t := s.queue(r)
	if !r.Mode.Later() {
		defer r.leave(request)
		return t.deliver(ctx, request, live)
	}
	s.pending.Go(func() {
		defer r.leave(request)
		defer t.end()
		t.wait(s.ctx)
		s.report(r, r.callBack(s.ctx, request, r.attempt(s.ctx, request, s.live), s.live))
	})
	return Answer(true)
}

func (r *Route) refusal() *run.Envelope {
	if r.Mode.Later() {
		return Answer(false)
	}
	return r.full()
}

// A turn is a value's place in its lane.
type turn struct {
	route        *Route
	lane         *lane
	before, done chan struct{}
}

func (s *Sender) queue(r *Route) turn {
	// A stream's items are in order by themselves, and its reader may open another.
	if r.AnyOrder || r.Mode == Stream {
		return turn{route: r, lane: &lane{}}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.lanes[r] == nil {
		s.lanes[r] = &lane{}
	}
	t := turn{r, s.lanes[r], s.lanes[r].last, make(chan struct{})}
	t.lane.last = t.done
	return t
}

func (t turn) due() bool {
	select {
	case <-t.before:
		return true
	default:
		return t.before == nil
	}
}

func (t turn) wait(ctx context.Context) {
	if !t.due() {
		select {
		case <-t.before:
		case <-ctx.Done():
		}
	}
}

// end lets the next value go, but never ahead of an earlier one.
func (t turn) end() {
	switch {
	case t.done == nil:
	case t.due():
		close(t.done)
	default:
		go func() { <-t.before; close(t.done) }()
	}
}

// deliver counts the wait for its turn against the deadline, since the sender waits too.
func (t turn) deliver(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	defer t.end()
	if !t.due() {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, t.route.Deadline)
		defer stop()
		if t.wait(ctx); ctx.Err() != nil {
			return t.route.late(ctx, run.Ending(run.Problemf(run.Cancelled, "it was cancelled before it was sent")))
		}
	}
	return t.route.attempt(ctx, request, live)
}

// report tells of a value that nobody waits for. A callback's failure is the run's.
// An event's is only logged, unless it was the end of the run that cut it off.
func (s *Sender) report(r *Route, envelope *run.Envelope) {
	if envelope.Outcome == run.OK {
		return
	}
	if r.Mode != Callback && s.ctx.Err() == nil {
		s.log(r, envelope)
		return
	}
	problem := r.problemOf(envelope)
	if s.ctx.Err() != nil {
		problem.Outcome = run.Cancelled
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.failure = cmp.Or(s.failure, problem)
}

func (s *Sender) log(r *Route, envelope *run.Envelope) {
	if problem := r.problemOf(envelope); s.live.Events != nil {
		s.live.Events(run.Event{Kind: run.EventStderr, Data: fmt.Appendf(nil, "%s (%s)\n", problem.Message, problem.Outcome)})
	}
}

func (r *Route) problemOf(envelope *run.Envelope) *run.Problem {
	problem := *envelope.Error
	problem.Outcome, problem.Message = envelope.Outcome, r.Name+": "+problem.Message
	return &problem
}

// Wait waits for the values that were accepted, and gives the problem of the first that is the run's.
func (s *Sender) Wait() *run.Problem {
	s.pending.Wait()
	return s.failure
}
