package agent

import (
	"context"
	"errors"
	"sync"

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
	// Deployment names the placement that values are sent in.
	Deployment string

	mutex sync.Mutex
	// held counts each tenant's values, so that none can crowd another out.
	held map[string]int
	// retries are keyed by queue.
	retries map[queue]retry
}

func (r *Route) enter(request *run.Request) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.held[request.Who.Tenant] >= r.Capacity {
		return false
	}
	if r.held == nil {
		r.held = map[string]int{}
	}
	r.held[request.Who.Tenant]++
	return true
}

func (r *Route) leave(request *run.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.held[request.Who.Tenant]--; r.held[request.Who.Tenant] == 0 {
		delete(r.held, request.Who.Tenant)
	}
}

const capacityLimit = "capacity"

func (r *Route) full() *run.Envelope {
	problem := run.Problemf(run.Limit, "the edge %s is full: its capacity is %d", r.Name, r.Capacity).Hintf("try again later, or raise its capacity")
	problem.Limit = capacityLimit
	return run.Ending(problem)
}

// Receive handles a value that has come over the network.
func (r *Route) Receive(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	if !r.enter(request) {
		return r.full()
	}
	defer r.leave(request)
	return r.attempt(ctx, request, live)
}

// attempt carries a value once, within the deadline.
func (r *Route) attempt(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	ctx, stop := withTimeout(ctx, r.Deadline)
	defer stop()
	if r.Key != "" && !r.Remote {
		return r.late(ctx, r.receiveOnce(ctx, request, live))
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
func (r *Route) handled(envelope *run.Envelope) bool {
	switch envelope.Outcome {
	case run.Unknown, run.Cancelled, run.Unavailable, run.NotStarted:
		return false
	case run.Denied: // A host that turns the sender away has enforced nothing on a run.
		return len(envelope.Enforced) > 0
	case run.Deadline: // It was cut off, which is the end only of a value that may be lost.
		return envelope.Started && !r.AtLeastOnce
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
	if r.Key == "" {
		return r.Handle(ctx, &back, live)
	}
	return r.handleOnce(ctx, request, func() *run.Envelope { return r.Handle(ctx, &back, live) })
}
