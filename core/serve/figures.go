package serve

import (
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/schemas/run"
)

// A tally counts runs for [Service.Figures]. The zero value is ready.
type tally struct {
	mutex sync.Mutex
	calls map[tenantsCall]*run.CallFigures
}

type tenantsCall struct{ tenant, call string }

// of needs the mutex.
func (t *tally) of(record *run.Record) *run.CallFigures {
	key := tenantsCall{record.Tenant, record.Call}
	if t.calls == nil {
		t.calls = map[tenantsCall]*run.CallFigures{}
	}
	if t.calls[key] == nil {
		t.calls[key] = &run.CallFigures{Ended: run.Counts{}, Tokens: run.Counts{}}
	}
	return t.calls[key]
}

func (t *tally) noRoom(record *run.Record) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.of(record).NoRoom++
}

func (t *tally) ended(record *run.Record, envelope *run.Envelope) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	figures, report := t.of(record), envelope.Report
	figures.Ended.Add(record.Channel, string(envelope.Outcome), 1)
	if report != nil && report.ElapsedMS != nil {
		seconds := *report.ElapsedMS / 1000
		figures.Timed++
		figures.Seconds += seconds
		for i, bound := range run.DurationBounds {
			if seconds <= bound {
				figures.Within[i]++
			}
		}
	}
	if report != nil && report.Tokens != nil {
		addTokens(figures.Tokens, "input", report.Tokens.Input)
		addTokens(figures.Tokens, "output", report.Tokens.Output)
	}
}

func addTokens(to run.Counts, kind string, tokens *run.TokenCount) {
	if tokens != nil && tokens.Count != nil && *tokens.Count >= 0 {
		to.Add(kind, string(tokens.Status), uint64(*tokens.Count))
	}
}

// Figures gives [run.Figures] as JSON: the caller's tenant's, for the calls that it may make, as with records.
func (s *Service) Figures(caller run.Credential) ([]byte, error) {
	e, who, err := s.recognise(caller)
	if err != nil {
		return nil, err
	}
	view, figures := e.viewOf(who), run.Figures{Calls: map[string]*run.CallFigures{}}
	for _, j := range s.jobs() {
		if view.holds(&j.record) {
			figures.InFlight++
		}
	}
	s.tally.mutex.Lock()
	defer s.tally.mutex.Unlock()
	for _, name := range view.Calls {
		if counted := s.tally.calls[tenantsCall{who.tenant, name}]; counted != nil {
			figures.Calls[name] = counted
		}
	}
	return json.Marshal(figures)
}
