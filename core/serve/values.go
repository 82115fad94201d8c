package serve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/ael-lang/ael/schemas/run"
)

// runValue handles a value that an edge has sent to this host.
//
// An edge never sends an id twice, so nothing is stored beforehand. As with any delegated
// run, it goes on if the link is lost, and its sender can attach to it.
func (s *Service) runValue(ctx context.Context, j *job, live run.Live) (*run.Envelope, error) {
	s.ledger.forget(j.request.Delegation.Received)
	j.feed = newFeed()
	switch twin, err := s.register(context.WithoutCancel(ctx), j); {
	case twin != nil:
		return nil, run.ErrConflict
	case err != nil:
		return s.turnAway(j, live, run.AsProblem(err, run.Unavailable)), nil
	}
	var following sync.WaitGroup
	defer following.Wait()
	defer s.unregister(j)
	defer j.feed.end()
	if err := s.room.enter(j.place); err != nil {
		return nil, err
	}
	accept(live, j.record.ID)
	var follow sync.Once // Most values have no events, and then need no second goroutine.
	s.perform(j, run.Live{Events: func(event run.Event) {
		follow.Do(func() {
			reader := j.feed.join()
			following.Go(func() { reader.deliver(ctx, live.Events) })
		})
		j.feed.publish(event)
	}})
	s.ledger.add(j.ended())
	return j.envelope, nil
}

// A ledger has the values that ended since the last upkeep, which records them.
// Only an outcome that its sender is not known to have received is stored with its result.
type ledger struct {
	mutex      sync.Mutex
	unreceived map[string]*run.Record
	ended      []run.Record
}

func (l *ledger) add(record run.Record) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.unreceived == nil {
		l.unreceived = map[string]*run.Record{}
	}
	l.unreceived[record.ID] = new(record)
	record.Envelope = nil
	l.ended = append(l.ended, record)
}

func (l *ledger) forget(id string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.unreceived, id)
}

func (l *ledger) find(id string) *run.Record {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.unreceived[id]
}

func (s *Service) recordValues() {
	l := &s.ledger
	l.mutex.Lock()
	unreceived, ended := maps.Clone(l.unreceived), l.ended
	l.ended = nil
	l.mutex.Unlock()
	var fault error
	for id, record := range unreceived {
		fault = cmp.Or(s.options.Store.Finish(context.Background(), *record), fault)
		l.forget(id)
	}
	if len(ended) > 0 {
		fault = cmp.Or(s.journal.Append(ended...), fault)
	}
	if fault != nil {
		s.options.Notice(fmt.Errorf("record the values that were handled: %w", fault))
	}
}
