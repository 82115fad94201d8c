package serve

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/ael-lang/ael/schemas/run"
)

// A job is a run that is in this process.
type job struct {
	// record is as the run began.
	record  run.Record
	request run.Request
	who     principal
	edition *edition
	offer   *offer
	place   *place
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// expires, unless zero, is when a delegated run's time is up.
	expires time.Time
	claim   Claim
	// admitted is set once it is sure to get a record, and has its claim if it needs one.
	admitted atomic.Bool
	// feed is set for a run that outlives its caller.
	feed *feed
	// envelope is set before done is closed.
	envelope *run.Envelope
	done     chan struct{}
}

// Run implements [run.Runner].
func (s *Service) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	e := s.current()
	defer e.release()
	who, err := e.identify(request.Caller)
	if err != nil {
		return nil, err
	}
	offered, err := e.find(who, request.Call)
	if err != nil {
		return nil, err
	}
	j := newJob(e, offered, who, request)
	if problem := j.takeDelegation(); problem != nil {
		return s.turnAway(j, live, problem), nil
	}
	switch {
	case !who.may(offered.name):
		return s.turnAway(j, live, run.Problemf(run.Denied, "the caller %s may not call %s", who.name, offered.name).
			Hintf("add it to callers.%s.calls", who.name)), nil
	case s.options.IsHost && request.Delegation != nil:
		return s.runValue(ctx, j, live)
	case request.Outlives() && (offered.worker == "" || !who.inside):
		return s.runDetached(ctx, j, live)
	case offered.worker != "" && s.options.Store != nil:
		return s.runRemote(ctx, j, live)
	}
	if _, err := s.register(ctx, j); err != nil {
		return s.turnAway(j, live, run.AsProblem(err, "")), nil
	}
	defer s.unregister(j)
	if err := s.room.enter(j.place); err != nil {
		s.tally.noRoom(&j.record)
		return nil, err
	}
	accept(live, j.record.ID)
	s.perform(j, live)
	s.note(j)
	return j.envelope, nil
}

func newJob(e *edition, offered *offer, who principal, request *run.Request) *job {
	j := &job{request: *request, who: who, edition: e, offer: offered, done: make(chan struct{})}
	j.request.ID, j.request.Who = uuid.Must(uuid.NewV7()).String(), run.Identity{Name: who.name, Tenant: who.tenant}
	j.request.Caller.Token = ""
	j.record = run.Record{
		ID: j.request.ID, Call: offered.name, Caller: who.name, Tenant: who.tenant, Channel: request.Caller.Channel, Began: time.Now(),
		Worker: offered.worker,
	}
	concurrency := offered.limits.Narrow(request.Limits).Concurrency
	j.place = &place{call: offered.name, tenant: who.tenant, concurrency: concurrency, shared: concurrency > 0 && offered.worker == ""}
	return j
}

func accept(live run.Live, id string) {
	if live.Events != nil {
		live.Events(run.Event{Kind: run.EventAccepted, Data: []byte(id)})
	}
}

// register makes the job known, and unregister must follow. If it returns
// a job that has the same id, or an error, it did not.
func (s *Service) register(ctx context.Context, j *job) (twin *job, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if twin := s.active[j.record.ID]; twin != nil {
		return twin, nil
	}
	if s.taking.Err() != nil {
		return nil, run.Problemf(run.Unavailable, "ael is stopping, and takes no new runs").Hintf("nothing ran, so try again shortly")
	}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	j.edition.users.Add(1)
	s.active[j.record.ID] = j
	s.runs.Add(1)
	return nil, nil
}

func (s *Service) unregister(j *job) {
	s.mutex.Lock()
	delete(s.active, j.record.ID)
	s.mutex.Unlock()
	j.cancel(nil)
	close(j.done)
	j.edition.release()
	s.runs.Done()
}

// turnAway ends a job that was never let in.
func (s *Service) turnAway(j *job, live run.Live, problem *run.Problem) *run.Envelope {
	if !j.request.Outlives() {
		accept(live, j.record.ID)
	}
	// A delegated id may belong to a run that did start, whose record this must not touch.
	if j.request.Delegation != nil {
		j.record.ID = uuid.Must(uuid.NewV7()).String()
	}
	s.observe(j, func() *run.Envelope { return notRun(problem) })
	s.note(j)
	return j.envelope
}

func notRun(problem *run.Problem) *run.Envelope {
	envelope := &run.Envelope{Report: &run.Report{ElapsedMS: new(0.0), Tokens: run.UnknownTokens()}}
	envelope.Fail(problem)
	return envelope
}

// perform takes a job that has entered the room to its envelope.
func (s *Service) perform(j *job, live run.Live) {
	defer s.room.leave(j.place)
	j.admitted.Store(true)
	s.observe(j, func() *run.Envelope {
		waited, problem := s.awaitTurn(j)
		var envelope *run.Envelope
		if problem != nil {
			envelope = notRun(problem)
		} else {
			envelope = j.run(withPatience(live))
		}
		if envelope.Outcome == run.Cancelled && envelope.Error != nil && errors.Is(context.Cause(j.ctx), errStopping) {
			stopped := *envelope.Error
			stopped.Message += ", because the server was stopping"
			stopped.Hint = "call again once it is back; its --drain says how long runs have to end"
			envelope.Error = &stopped
		}
		if report := envelope.Report; waited > 0 && report != nil {
			report.AddWait(waited)
		}
		return envelope
	})
}

func (j *job) run(live run.Live) *run.Envelope {
	if j.expires.IsZero() {
		return j.offer.Run(j.ctx, &j.request, live)
	}
	ctx, stop := context.WithDeadline(j.ctx, j.expires)
	defer stop()
	return j.offer.Run(ctx, &j.request, live)
}

func (s *Service) observe(j *job, perform func() *run.Envelope) {
	ended := func(*run.Envelope) {}
	if s.options.Observe != nil {
		ended = s.options.Observe(&j.request)
	}
	envelope := perform()
	envelope.ID, envelope.Call = j.record.ID, j.record.Call
	envelope.Report = shown(j.edition.project.Reports, j.record.Channel, envelope.Report)
	if j.request.Delegation == nil {
		envelope.Spent = 0
	}
	j.envelope = envelope
	s.tally.ended(&j.record, envelope)
	ended(envelope)
}

// awaitTurn lets a served run wait as long as its deadline. The program then
// has its whole deadline, so that a busy server cuts nothing off half done.
func (s *Service) awaitTurn(j *job) (time.Duration, *run.Problem) {
	until := j.expires
	if deadline := j.offer.limits.Narrow(j.request.Limits).Deadline; until.IsZero() && deadline > 0 && j.record.Channel != run.CommandLine.Channel {
		until = j.record.Began.Add(time.Duration(deadline))
	}
	waited, err := s.room.await(j.ctx, j.place, until)
	var problem *run.Problem
	switch {
	case err == nil && !waited:
		return 0, nil
	case err == nil:
	case j.ctx.Err() != nil:
		problem = run.Problemf(run.Cancelled, "it was cancelled while it waited for room")
	case errors.Is(err, context.DeadlineExceeded):
		problem = run.Problemf(run.Deadline, "its deadline passed while it waited for room, so it never started").
			Hintf("try again later, or allow more runs at once")
	default:
		problem = run.Problemf(run.Unavailable, "cannot keep to limits.concurrency: %v", err).Hintf("make AEL_HOME a folder that can be written")
	}
	return time.Since(j.record.Began), problem
}

// approvalPatience keeps a question that nobody answers from holding a place for ever.
const approvalPatience = 15 * time.Minute

func withPatience(live run.Live) run.Live {
	if ask := live.Approve; ask != nil {
		live.Approve = func(ctx context.Context, question string) bool {
			ctx, stop := context.WithTimeout(ctx, approvalPatience)
			defer stop()
			return ask(ctx, question)
		}
	}
	return live
}

// ended is the job's record once it has an envelope.
func (j *job) ended() run.Record {
	record := j.record
	record.Outcome, record.Envelope = j.envelope.Outcome, j.envelope
	if j.envelope.Report != nil {
		record.ElapsedMS = j.envelope.Report.ElapsedMS
	}
	return record
}

// note records a run whose result is not stored.
func (s *Service) note(j *job) {
	if err := s.journal.Append(j.ended()); err != nil {
		s.options.Notice(fmt.Errorf("record run %s: %w", j.record.ID, err))
	}
}
