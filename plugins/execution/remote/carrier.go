package main

import (
	"context"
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
	worker, done, queued, err := c.choose(ctx, request.Delegation.ID, expires)
	if err != nil {
		envelope := &run.Envelope{Report: &run.Report{ElapsedMS: run.Milliseconds(queued), QueuedMS: run.Milliseconds(queued)}}
		envelope.Fail(run.AsProblem(err, run.Unavailable))
		return envelope, nil
	}
	defer done()
	request.Delegation.Remaining = run.Duration(time.Until(expires))
	envelope, err := worker.Run(ctx, request, live)
	if err == nil && envelope.Report != nil && envelope.Report.ElapsedMS != nil {
		envelope.Report.AddWait(queued)
	}
	return envelope, err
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
	if cancel, unsent := c.unsent.LoadAndDelete(id); unsent {
		cancel.(context.CancelFunc)()
		return nil
	}
	return c.Runner.Cancel(ctx, caller, id)
}
