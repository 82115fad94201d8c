package agent

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// The pause before a queue is looked at again doubles while its values cannot be delivered.
const shortestPause, longestPause = time.Second, 30 * time.Second

// A retry says when a queue is looked at next.
type retry struct {
	underWay bool
	due      time.Time
	pause    time.Duration
}

// Backlog is how a server delivers stored values that no run is seeing to. It gives a job
// for each tenant's queue that is due, and each must be run. A job tells of what went wrong.
// Once taking ends, it only sees to the end of what a receiver has.
// Unless before is zero, only values that were accepted by then are delivered.
func (r *Route) Backlog(before time.Time) (jobs []func(ctx, taking context.Context, notice func(error))) {
	if !r.AtLeastOnce {
		return nil
	}
	entries, _ := os.ReadDir(r.queuesDir()) // What keeps it from being read also refuses each new value.
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.retries == nil {
		r.retries = map[queue]retry{}
	}
	for _, entry := range entries {
		q := queue(filepath.Join(r.queuesDir(), entry.Name()))
		last := r.retries[q]
		if last.underWay || time.Now().Before(last.due) {
			continue
		}
		r.retries[q] = retry{underWay: true}
		jobs = append(jobs, func(ctx, taking context.Context, notice func(error)) {
			pause := shortestPause
			if !r.deliverLeft(ctx, taking, q, before, notice) {
				pause = min(max(pause, 2*last.pause), longestPause)
			}
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.retries[q] = retry{due: time.Now().Add(pause), pause: pause}
		})
	}
	return jobs
}

func (r *Route) deliverLeft(ctx, taking context.Context, q queue, before time.Time, notice func(error)) (done bool) {
	left, err := q.claimLeft()
	if err != nil {
		notice(err)
	}
	s := NewSender(ctx, run.Live{})
	s.taking = taking
	var stuck atomic.Bool
	for _, value := range left {
		if !r.mayDeliver(value) || !before.IsZero() && value.Accepted.After(before) {
			value.release()
			continue
		}
		t := s.queue(r)
		s.pending.Go(func() {
			envelope := s.deliverStored(t, value, run.Live{})
			// Those behind one that is kept have nothing to add.
			if envelope.Outcome != run.OK && taking.Err() == nil && (value.aside || r.handled(envelope) || !stuck.Swap(true)) {
				notice(r.problemOf(envelope))
			}
		})
	}
	s.pending.Wait()
	return err == nil && !stuck.Load()
}
