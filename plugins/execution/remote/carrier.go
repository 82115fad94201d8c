package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/run/rpc"
)

// A way leads to workers. Taking it sends them nothing that could start a run.
type way interface {
	// find returns the worker that has a run, or with no id any worker.
	find(ctx context.Context, id string) (worker run.Runner, done func(), err error)
	// choose returns the worker for a new run, and how long the run queued for it.
	choose(ctx context.Context, id string) (worker run.Runner, done func(), queued time.Duration, err error)
}

// A carrier knows for certain whether a request has left.
type carrier struct {
	run.Runner
	way way
	// unsent has the cancel function of each run that has no worker yet.
	unsent sync.Map
}

func newCarrier(way way) *carrier { return &carrier{Runner: rpc.Through(way.find), way: way} }

func (c *carrier) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	expires := time.Now().Add(time.Duration(request.Delegation.Remaining))
	for {
		envelope, err := c.send(ctx, request, live, expires)
		// A worker that has no room has started nothing, and in a pool another may have some.
		if _, isPool := c.way.(*pool); !isPool || !errors.Is(err, run.ErrNoRoom) || !pause(ctx, retryPause) {
			return envelope, err
		}
	}
}

func (c *carrier) send(ctx context.Context, request *run.Request, live run.Live, expires time.Time) (*run.Envelope, error) {
	worker, done, queued, err := c.choose(ctx, request.Delegation.ID, expires)
	if err != nil {
		return unsent(run.AsProblem(err, run.Unavailable), queued), nil
	}
	defer done()
	if problem := tooLarge(ctx, worker, request); problem != nil {
		return unsent(problem, queued), nil
	}
	request.Delegation.Remaining = run.Duration(time.Until(expires))
	envelope, err := worker.Run(ctx, request, live)
	if err == nil && envelope.Report != nil && envelope.Report.ElapsedMS != nil {
		envelope.Report.AddWait(queued)
	}
	return envelope, err
}

func unsent(problem *run.Problem, queued time.Duration) *run.Envelope {
	envelope := rpc.Unsent(problem)
	envelope.Report.AddWait(queued)
	return envelope
}

// anyWorkerTakes is a size of message that no worker hangs up on.
const anyWorkerTakes = 512 << 10

// tooLarge asks first, since a worker that hangs up on a message gives no outcome.
func tooLarge(ctx context.Context, worker run.Runner, request *run.Request) *run.Problem {
	size := request.Size()
	if size < anyWorkerTakes {
		return nil
	}
	who, err := worker.Identify(ctx, run.Credential{})
	if err != nil {
		return run.AsProblem(err, run.Unavailable)
	}
	if size <= who.MaxInput {
		return nil
	}
	problem := run.Problemf(run.BadInput, "the input is larger than the worker's limit of %s", who.MaxInput)
	problem.Limit = "input"
	return problem.Hintf("send less, or raise limits.input on the worker")
}

func (c *carrier) choose(ctx context.Context, id string, expires time.Time) (run.Runner, func(), time.Duration, error) {
	ctx, cancel := context.WithDeadline(ctx, expires)
	defer cancel()
	c.unsent.Store(id, cancel)
	worker, done, queued, err := c.way.choose(ctx, id)
	// Whoever takes the entry decides, so a run that is cancelled here is never sent.
	if _, mine := c.unsent.LoadAndDelete(id); !mine {
		if err == nil {
			done()
		}
		err = run.Problemf(run.Cancelled, "the run was cancelled before a worker had it")
	}
	return worker, done, queued, err
}

func (c *carrier) Cancel(ctx context.Context, caller run.Credential, id string) error {
	if cancel, found := c.unsent.LoadAndDelete(id); found {
		cancel.(context.CancelFunc)()
		return nil
	}
	return c.Runner.Cancel(ctx, caller, id)
}
