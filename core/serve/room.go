package serve

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ael-lang/ael/core/serve/journal"
	"github.com/ael-lang/ael/schemas/run"
)

// A room lets runs start as far as the limits allow, and queues the others.
// Each tenant has its own share of the queue, and a free place goes to the
// tenant with the fewest runs, so that none can crowd the others out.
type room struct {
	mostRuns, mostQueued int
	// locks holds the files by which processes share a call's concurrency.
	locks journal.Journal

	mutex                    sync.Mutex
	running                  int
	byCall, byTenant, queued map[string]int
	waiting                  []*place
}

// A place is one run's turn.
type place struct {
	call, tenant string
	// concurrency is the call's limit, or zero. With shared, it holds across processes.
	concurrency int
	shared      bool
	// ready is nil if the run did not have to wait. Else it is closed on its turn.
	ready chan struct{}
	lock  *flock.Flock
}

func newRoom(mostRuns, mostQueued int, locks journal.Journal) *room {
	return &room{
		mostRuns: mostRuns, mostQueued: mostQueued, locks: locks,
		byCall: map[string]int{}, byTenant: map[string]int{}, queued: map[string]int{},
	}
}

// enter gives p a turn now or a place in the queue. Unless it fails, leave must follow.
func (r *room) enter(p *place) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case r.fits(p):
		r.count(p, 1)
	case r.mostQueued > 0 && r.queued[p.tenant] >= r.mostQueued:
		return run.Refuse(run.ErrNoRoom, run.Problemf("", "there is no room: %d of your runs are waiting already", r.mostQueued).
			Hintf("nothing ran, so try again shortly"))
	default:
		p.ready = make(chan struct{})
		r.waiting = append(r.waiting, p)
		add(r.queued, p.tenant, 1)
	}
	return nil
}

func (r *room) fits(p *place) bool {
	return (r.mostRuns == 0 || r.running < r.mostRuns) && (p.concurrency == 0 || r.byCall[p.call] < p.concurrency)
}

func (r *room) count(p *place, change int) {
	r.running += change
	add(r.byCall, p.call, change)
	add(r.byTenant, p.tenant, change)
}

func add(counts map[string]int, key string, change int) {
	if counts[key] += change; counts[key] == 0 {
		delete(counts, key)
	}
}

func (r *room) leave(p *place) {
	if p.lock != nil {
		p.lock.Close()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.dequeue(p) {
		return
	}
	r.count(p, -1)
	for next := r.next(); next != nil; next = r.next() {
		r.dequeue(next)
		r.count(next, 1)
		close(next.ready)
	}
}

func (r *room) dequeue(p *place) bool {
	at := slices.Index(r.waiting, p)
	if at >= 0 {
		r.waiting = slices.Delete(r.waiting, at, at+1)
		add(r.queued, p.tenant, -1)
	}
	return at >= 0
}

func (r *room) next() *place {
	var next *place
	for _, p := range r.waiting {
		if r.fits(p) && (next == nil || r.byTenant[p.tenant] < r.byTenant[next.tenant]) {
			next = p
		}
	}
	return next
}

// await returns on p's turn, and says whether that meant waiting. It waits until a time, unless that is zero.
func (r *room) await(ctx context.Context, p *place, until time.Time) (waited bool, err error) {
	if !until.IsZero() && time.Now().After(until) {
		return true, context.DeadlineExceeded
	}
	if p.ready == nil && !p.shared {
		return false, nil
	}
	if !until.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadline(ctx, until)
		defer stop()
	}
	if waited = p.ready != nil; waited {
		select {
		case <-p.ready:
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
	for p.shared {
		if p.lock, err = r.tryLock(p); p.lock != nil || err != nil {
			break
		}
		waited = true
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
	return waited, err
}

// tryLock takes one of the call's lock files, which a killed process lets go of too.
func (r *room) tryLock(p *place) (*flock.Flock, error) {
	if err := os.MkdirAll(r.locks.Path("turns"), 0o700); err != nil {
		return nil, err
	}
	for turn := range p.concurrency {
		lock := flock.New(r.locks.Path(fmt.Sprintf("turns/%s.%d", p.call, turn)))
		locked, err := lock.TryLock()
		if locked {
			return lock, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}
