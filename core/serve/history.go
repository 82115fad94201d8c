package serve

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// A Store holds the runs of every process that works in the project. A run
// whose process died reads as [run.Unknown].
type Store interface {
	// Claim stores a run on disk before it starts, unless its key or id has an earlier claim.
	Claim(ctx context.Context, claim Claim) (earlier *Claim, err error)
	// Claimed returns what Claim would, and stores nothing.
	Claimed(ctx context.Context, claim Claim) (*Claim, error)
	// Finish stores the outcome and envelope of a claimed run.
	Finish(ctx context.Context, record run.Record) error
	// Leave says that this process no longer waits for a run that it sent to a worker.
	Leave(ctx context.Context, record run.Record) error
	// Get returns a run in the view, or nil.
	Get(ctx context.Context, view View, id string) (*run.Record, error)
	// Recent returns the newest runs in the view, without envelopes.
	Recent(ctx context.Context, view View, count int) ([]run.Record, error)
	// AskToCancel leaves word for the process that has the run.
	AskToCancel(ctx context.Context, record *run.Record) error
	// Sync says which runs this process has, and returns the ids of those it is asked to cancel.
	Sync(ctx context.Context, running []run.Record) (cancel []string, err error)
}

// A Claim is a run whose result is to be stored. Key and Request are digests
// that tell a repeat of it, and are nil if there can be none.
type Claim struct {
	Record       run.Record
	Key, Request []byte
	// Durable makes it survive a power cut, and not only a killed process.
	Durable bool
	// Again lets it replace a claim of the same id whose outcome is unknown.
	Again bool
}

// A View is the runs that one caller may see.
type View struct {
	Tenant      string
	EveryTenant bool
	Calls       []string
	EveryCall   bool
	// OnlyHere leaves out runs that were sent to a worker.
	OnlyHere bool
}

func (e *edition) viewOf(who principal) View {
	view := View{Tenant: who.tenant, EveryTenant: who.owner, EveryCall: who.inside, OnlyHere: e.isWorker}
	for _, each := range e.offeredTo(who) {
		view.Calls = append(view.Calls, each.name)
	}
	return view
}

func (v View) holds(record *run.Record) bool {
	return (v.EveryTenant || record.Tenant == v.Tenant) && (v.EveryCall || slices.Contains(v.Calls, record.Call)) &&
		(!v.OnlyHere || record.Worker == "")
}

func noSuchRun(id string) error {
	return run.Refuse(run.ErrNotFound, run.Problemf("", "there is no run %.100q", id).Hintf("ael runs lists those that are kept"))
}

// lookUp finds a run, and its job if it is in this process. Another tenant's run does not exist.
func (s *Service) lookUp(ctx context.Context, view View, id string) (*run.Record, *job, error) {
	s.mutex.Lock()
	j := s.active[id]
	s.mutex.Unlock()
	record := s.ledger.find(id)
	var err error
	switch {
	case j != nil:
		record = &j.record
	case record == nil && s.options.Store != nil:
		if record, err = s.options.Store.Get(ctx, view, id); err != nil {
			return nil, nil, err
		}
	}
	if record == nil || !view.holds(record) {
		return nil, nil, noSuchRun(id)
	}
	return record, j, nil
}

// recognise returns an edition whose declarations, though not its engine, stay good to use.
func (s *Service) recognise(caller run.Credential) (*edition, principal, error) {
	e := s.current()
	defer e.release()
	who, err := e.identify(caller)
	return e, who, err
}

// Get implements [run.Runner].
func (s *Service) Get(ctx context.Context, caller run.Credential, id string) (*run.Record, error) {
	e, who, err := s.recognise(caller)
	if err != nil {
		return nil, err
	}
	record, j, err := s.lookUp(ctx, e.viewOf(who), id)
	if err == nil && j == nil && s.onlyItsWorkerKnows(record) {
		record, err = s.askWorker(ctx, *record)
	}
	if err != nil {
		return nil, err
	}
	return new(showRecord(e.project.Reports, caller.Channel, *record)), nil
}

// Cancel implements [run.Runner].
func (s *Service) Cancel(ctx context.Context, caller run.Credential, id string) error {
	e, who, err := s.recognise(caller)
	if err != nil {
		return err
	}
	record, j, err := s.lookUp(ctx, e.viewOf(who), id)
	switch {
	case err != nil:
		return err
	case j != nil:
		j.cancel(nil)
		return nil
	case s.onlyItsWorkerKnows(record):
		return s.options.Workers.Reach(e.project, record.Worker).Cancel(ctx, run.Credential{}, id)
	case record.Outcome != "":
		return nil
	}
	return s.options.Store.AskToCancel(ctx, record)
}

// Attach implements [run.Runner].
func (s *Service) Attach(ctx context.Context, caller run.Credential, id string, live run.Live) (*run.Envelope, error) {
	e, who, err := s.recognise(caller)
	if err != nil {
		return nil, err
	}
	return s.attach(ctx, e, who, caller.Channel, id, live)
}

func (s *Service) attach(ctx context.Context, e *edition, who principal, channel, id string, live run.Live) (*run.Envelope, error) {
	record, j, err := s.lookUp(ctx, e.viewOf(who), id)
	if err != nil {
		return nil, err
	}
	var envelope *run.Envelope
	switch {
	case j == nil && s.onlyItsWorkerKnows(record):
		if who.name != record.Caller {
			live.Controls = nil
		}
		envelope, err = s.attachToWorker(ctx, *record, live)
	case j == nil:
		accept(live, id)
		envelope, err = s.awaitStored(ctx, record)
	default:
		var joined *reader
		if j.feed != nil {
			joined = j.feed.join()
		}
		envelope, err = s.follow(ctx, j, joined, who.name == record.Caller, live)
	}
	return showEnvelope(e.project.Reports, channel, envelope), err
}

// awaitStored waits for a run that has ended or is in another process.
func (s *Service) awaitStored(ctx context.Context, record *run.Record) (*run.Envelope, error) {
	// A delegated run's id is its caller's choice, so another's run may have it too.
	same := View{Tenant: record.Tenant, Calls: []string{record.Call}, OnlyHere: record.Worker == ""}
	for id := record.ID; record.Outcome == ""; {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		var err error
		if record, _, err = s.lookUp(ctx, same, id); err != nil {
			return nil, err
		}
	}
	if record.Envelope == nil {
		return nil, run.Refuse(run.ErrNotFound, run.Problemf("", "run %s ended with %s, and its result is not stored", record.ID, record.Outcome).
			Hintf("only detached runs have their results stored, and only for a time"))
	}
	return record.Envelope, nil
}

const (
	usualRecent = 50
	// mostRecentServed keeps one caller's question from costing the others much.
	mostRecentServed = 1000
)

// Recent implements [run.Runner].
func (s *Service) Recent(ctx context.Context, caller run.Credential, count int) ([]run.Record, error) {
	e, who, err := s.recognise(caller)
	if err != nil {
		return nil, err
	}
	if count <= 0 {
		count = usualRecent
	}
	if !who.inside {
		count = min(count, mostRecentServed)
	}
	view, jobs := e.viewOf(who), s.jobs()
	records := []run.Record{}
	if s.options.Store != nil {
		if records, err = s.options.Store.Recent(ctx, view, count); err != nil {
			return nil, err
		}
	}
	for _, j := range jobs {
		if view.holds(&j.record) && !slices.ContainsFunc(records, func(r run.Record) bool { return r.ID == j.record.ID }) {
			records = append(records, j.record)
		}
	}
	slices.SortFunc(records, func(a, b run.Record) int { return cmp.Or(b.Began.Compare(a.Began), cmp.Compare(b.ID, a.ID)) })
	records = records[:min(count, len(records))]
	for i := range records {
		records[i] = showRecord(e.project.Reports, caller.Channel, records[i])
	}
	return records, nil
}
