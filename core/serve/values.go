package serve

import (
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
	s.unclaimed.forget(j.request.Delegation.Received)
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
	s.unclaimed.keep(new(j.ended()))
	s.note(j)
	return j.envelope, nil
}

// unclaimed has the outcomes of values that their senders may still ask for. Nearly all are
// received at once and forgotten, so only those that are left at the next upkeep are stored.
type unclaimed struct {
	mutex   sync.Mutex
	records map[string]*run.Record
}

func (u *unclaimed) keep(record *run.Record) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.records == nil {
		u.records = map[string]*run.Record{}
	}
	u.records[record.ID] = record
}

func (u *unclaimed) forget(id string) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	delete(u.records, id)
}

func (u *unclaimed) find(id string) *run.Record {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.records[id]
}

func (s *Service) storeUnclaimed() {
	s.unclaimed.mutex.Lock()
	left := maps.Clone(s.unclaimed.records)
	s.unclaimed.mutex.Unlock()
	for id, record := range left {
		if err := s.options.Store.Finish(context.Background(), *record); err != nil {
			s.options.Notice(fmt.Errorf("store the result of run %s: %w", id, err))
		}
		s.unclaimed.forget(id)
	}
}
