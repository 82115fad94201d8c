package serve

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Workers reaches the workers that a project declares.
type Workers interface {
	// Carry sees a delegated run through to its outcome, over lost links too.
	Carry(ctx context.Context, p *project.Project, c *project.Call, request *run.Request, live run.Live) *run.Envelope
	// Reach returns a worker, to ask about runs that were sent to it.
	Reach(p *project.Project, worker string) run.Runner
}

// A remoteCall is declared on a worker.
type remoteCall struct {
	localCall
	project *project.Project
	workers Workers
}

// Run gives an envelope with no outcome if the command line has asked to leave the run to its worker.
func (r remoteCall) Run(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	if r.workers == nil {
		return notRun(run.Problemf(run.Unavailable, "it is declared on the worker %q, and this command reaches no workers", r.call.On).
			Hintf("call it with ael call, or through ael serve").At(r.call.At("on")))
	}
	return r.engine.Send(ctx, r.call, request, live, func(ctx context.Context, sent *run.Request, live run.Live) *run.Envelope {
		sent.Detach = request.Detach && request.Caller.Channel == run.CommandLine.Channel
		if sent.Detach && len(sent.Delegation.Writes) > 0 {
			return notRun(run.Problemf(run.Unavailable, "it writes files, and nobody would be here to put them in place").Hintf("leave out --detach"))
		}
		return r.workers.Carry(ctx, r.project, r.call, sent, live)
	})
}

// runRemote stores a run before it is sent, so that it can be asked about if this process dies.
func (s *Service) runRemote(ctx context.Context, j *job, live run.Live) (*run.Envelope, error) {
	j.claim = Claim{Record: j.record, Durable: j.request.Detach}
	switch earlier, err := s.admit(ctx, j); {
	case earlier != nil:
		return nil, run.ErrConflict
	case errors.Is(err, run.ErrNoRoom):
		s.tally.noRoom(&j.record)
		return nil, err
	case err != nil:
		return s.turnAway(j.copy(), live, run.AsProblem(err, run.Unavailable)), nil
	}
	defer s.unregister(j)
	if !j.request.Detach {
		accept(live, j.record.ID)
	}
	if s.perform(j, live); j.envelope.Outcome != "" {
		s.store(j)
		return j.envelope, nil
	}
	if err := s.options.Store.Leave(ctx, j.record); err != nil {
		s.options.Notice(err)
	}
	accept(live, j.record.ID)
	return nil, context.Canceled
}

// workerChannel is what records call the way by which delegated runs come.
const workerChannel = "worker"

// takeDelegation gives a delegated job its caller's id and time. The tenant
// that the caller names lies within the one that its certificate gives it.
func (j *job) takeDelegation() *run.Problem {
	if j.edition.isWorker {
		j.request.Who.Tenant = withoutSlash(j.request.Who.Tenant)
	}
	delegation := j.request.Delegation
	if delegation == nil {
		return nil
	}
	if !j.edition.isWorker {
		return run.Problemf(run.Unavailable, "this server is not a worker").Hintf("start it with ael worker")
	}
	if id, err := uuid.Parse(delegation.ID); err != nil || id.String() != delegation.ID || len(delegation.Tenant) > 256 {
		return run.Problemf(run.BadInput, "a delegated run needs a UUID as its id, and a tenant of at most 256 bytes")
	}
	j.request.ID, j.request.IdempotencyKey, j.request.Caller.Channel = delegation.ID, "", workerChannel
	j.record.ID, j.record.Channel, j.record.OnBehalfOf = delegation.ID, workerChannel, delegation.Tenant
	if delegation.Tenant != "" {
		j.request.Who.Tenant += "/" + delegation.Tenant
	}
	j.expires = j.record.Began.Add(time.Duration(delegation.Remaining))
	return nil
}

// withoutSlash keeps the tenant "a/b" apart from the "b" that a caller of the tenant "a" names.
func withoutSlash(tenant string) string {
	return strings.ReplaceAll(strings.ReplaceAll(tenant, "%", "%25"), "/", "%2F")
}

func (s *Service) onlyItsWorkerKnows(record *run.Record) bool {
	return s.options.Workers != nil && record.Worker != "" && (record.Left || record.Outcome == run.Unknown)
}

const askPatience = 10 * time.Second

// askWorker brings a record up to date. If it cannot, the outcome is unknown for now.
func (s *Service) askWorker(ctx context.Context, record run.Record) (*run.Record, error) {
	e := s.hold()
	defer e.release()
	asking, stop := context.WithTimeout(ctx, askPatience)
	defer stop()
	theirs, err := s.options.Workers.Reach(e.project, record.Worker).Get(asking, run.Credential{}, record.ID)
	switch {
	case err != nil:
		return stillUnknown(record, err), ctx.Err()
	case theirs.Outcome == "":
		record.Outcome, record.ElapsedMS, record.Envelope = "", nil, nil
		return &record, nil
	case theirs.Envelope == nil:
		return stillUnknown(record, run.Problemf("", "it says %s, but no longer has the result", theirs.Outcome)), nil
	}
	return s.takeLate(ctx, e, record, theirs.Envelope)
}

func (s *Service) attachToWorker(ctx context.Context, record run.Record, live run.Live) (*run.Envelope, error) {
	e := s.hold()
	defer e.release()
	envelope, err := s.options.Workers.Reach(e.project, record.Worker).Attach(ctx, run.Credential{}, record.ID, live)
	if err != nil {
		return stillUnknown(record, err).Envelope, ctx.Err()
	}
	taken, err := s.takeLate(ctx, e, record, envelope)
	if err != nil {
		return nil, err
	}
	return taken.Envelope, nil
}

// takeLate checks and stores an envelope that was asked for later.
func (s *Service) takeLate(ctx context.Context, e *edition, record run.Record, envelope *run.Envelope) (*run.Record, error) {
	c := e.project.Call(record.Call)
	if c == nil {
		return stillUnknown(record, run.Problemf("", "its answer cannot be checked, since %s is no longer declared", record.Call)), nil
	}
	if err := e.engine.TakeLate(ctx, c, envelope); err != nil {
		return stillUnknown(record, err), nil
	}
	envelope.ID, envelope.Call, envelope.Report = record.ID, record.Call, shown(e.project.Reports, record.Channel, envelope.Report)
	record.Left = false
	ended := (&job{record: record, envelope: envelope}).ended()
	return &ended, s.options.Store.Finish(ctx, ended)
}

func stillUnknown(record run.Record, cause error) *run.Record {
	why := run.AsProblem(cause, "")
	problem := run.Problemf(run.Unknown, "asking the worker %s did not settle it: %s", record.Worker, why.Message)
	problem.Hint = why.Hint
	record.Outcome, record.ElapsedMS, record.Envelope = run.Unknown, nil, &run.Envelope{ID: record.ID, Call: record.Call, Started: true}
	record.Envelope.Fail(problem)
	return &record
}
