package agent

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/ael-lang/ael/schemas/run"
)

// A Route is an edge with its receiver. All runs in a process share it.
type Route struct {
	Rules
	// Carry leads to the receiver, and Handle to a callback's handler.
	Carry, Handle Carrier
	// Remote says that the receiver's own host remembers keys.
	Remote bool
	// Dir is where values and keys are stored. It is made when first needed.
	Dir string

	held atomic.Int64
}

func (r *Route) enter() bool {
	if r.held.Add(1) > int64(r.Capacity) {
		r.leave()
		return false
	}
	return true
}

func (r *Route) leave() { r.held.Add(-1) }

const capacityLimit = "capacity"

func (r *Route) full() *run.Envelope {
	problem := run.Problemf(run.Limit, "the edge %s is full: its capacity is %d", r.Name, r.Capacity).Hintf("try again later, or raise its capacity")
	problem.Limit = capacityLimit
	return Ending(problem)
}

// Receive handles a value that has come over the network.
func (r *Route) Receive(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	if !r.enter() {
		return r.full()
	}
	defer r.leave()
	return r.attempt(ctx, request, live)
}

// attempt carries a value once, within the deadline.
func (r *Route) attempt(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	ctx, stop := context.WithTimeout(ctx, r.Deadline)
	defer stop()
	if r.Key != "" && !r.Remote {
		return r.late(ctx, r.once(ctx, request, live))
	}
	return r.late(ctx, r.Carry(ctx, request, live))
}

// late names the deadline where that is why a receiver was stopped.
func (r *Route) late(ctx context.Context, envelope *run.Envelope) *run.Envelope {
	if envelope.Outcome == run.Cancelled && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		envelope.Fail(r.tooLate())
	}
	return envelope
}

func (r *Route) tooLate() *run.Problem {
	return run.Problemf(run.Deadline, "there was no answer within the edge's deadline of %s", r.Deadline).Hintf("raise the deadline of the edge %s", r.Name)
}

// handled says whether the receiver has had its whole turn with a value, well or badly.
func handled(envelope *run.Envelope) bool {
	switch envelope.Outcome {
	case run.Unknown, run.Cancelled, run.Unavailable, run.NotStarted:
		return false
	case run.Denied: // A host that turns the sender away has enforced nothing on a run.
		return len(envelope.Enforced) > 0
	case run.Deadline:
		return envelope.Started
	case run.Limit:
		return envelope.Started || envelope.Error.Limit != capacityLimit
	}
	return true
}

// callBack gives a callback's reply to its handler.
func (r *Route) callBack(ctx context.Context, request *run.Request, reply *run.Envelope, live run.Live) *run.Envelope {
	if r.Mode != Callback || reply.Outcome != run.OK {
		return reply
	}
	back := *request
	back.Input = reply.Result
	return r.Handle(ctx, &back, live)
}
