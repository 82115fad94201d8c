package serve

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// An Inner runs a call for a node, in the edition that the node runs in. A call
// that the project does not declare, such as a toolchain's, runs here.
// Whether the node may make it is the node's to say.
type Inner func(ctx context.Context, c *project.Call, request *run.Request, live run.Live) *run.Envelope

func (s *Service) innerOf(e *edition, engine *call.Engine) Inner {
	// The node has a place in the service's room. If its calls needed one too,
	// a room full of nodes would wait for ever. The rooms share each call's lock files.
	own := newRoom(0, 0, s.journal.Journal)
	return func(ctx context.Context, c *project.Call, request *run.Request, live run.Live) *run.Envelope {
		request.ID = uuid.Must(uuid.NewV7()).String()
		if e.project.Call(c.Name) != c {
			return engine.Run(ctx, c, request, live)
		}
		offered, err := e.find(principal{inside: true}, c.Name)
		if err != nil {
			return notRun(run.AsProblem(err, run.Unavailable))
		}
		concurrency := offered.limits.Concurrency
		turn := &place{call: c.Name, tenant: request.Who.Tenant, concurrency: concurrency, shared: concurrency > 0 && offered.worker == ""}
		if err = own.enter(turn); err == nil {
			defer own.leave(turn)
			_, err = own.await(ctx, turn, time.Time{})
		}
		if err != nil {
			return notRun(run.Problemf(run.Unavailable, "it got no turn under its limits.concurrency: %v", err))
		}
		if offered.worker != "" && s.options.Store != nil {
			return s.runInnerRemote(ctx, e, offered, request, live)
		}
		return offered.Run(ctx, request, live)
	}
}

// runInnerRemote stores the run as any other that goes to a worker, so that it can be asked about later.
func (s *Service) runInnerRemote(ctx context.Context, e *edition, offered *offer, request *run.Request, live run.Live) *run.Envelope {
	j := &job{record: run.Record{
		ID: request.ID, Call: offered.name, Caller: request.Who.Name, Tenant: request.Who.Tenant,
		Channel: request.Caller.Channel, Began: time.Now(), Worker: offered.worker,
	}}
	if _, err := s.options.Store.Claim(ctx, Claim{Record: j.record}); err != nil {
		return notRun(run.AsProblem(err, run.Unavailable))
	}
	envelope := offered.Run(ctx, request, live)
	envelope.ID, envelope.Call = j.record.ID, j.record.Call
	j.envelope = showEnvelope(e.project.Reports, j.record.Channel, envelope)
	s.store(j)
	return envelope
}
