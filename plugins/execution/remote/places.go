package main

import (
	"context"
	"sync"
	"time"
)

// arrivalPatience is how long a place is kept for a run whose caller accepted the offer.
const arrivalPatience = 2 * time.Second

// places counts the runs that a worker has, or has offered to take.
type places struct {
	mutex sync.Mutex
	// taken counts the holds on each run's place.
	taken map[string]int
	// lapses ends the hold of an offer, by the run's id.
	lapses map[string]func()
	freed  chan struct{}
}

func newPlaces() *places {
	return &places{taken: map[string]int{}, lapses: map[string]func(){}, freed: make(chan struct{}, 1)}
}

func (p *places) has(id string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.taken[id] > 0
}

// take holds a run's place until release, which may be called more than once.
func (p *places) take(id string) (release func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.taken[id]++
	return sync.OnceFunc(func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.taken[id]--; p.taken[id] == 0 {
			delete(p.taken, id)
			delete(p.lapses, id)
		}
		select {
		case p.freed <- struct{}{}:
		default:
		}
	})
}

// reserve holds a place until its run arrives, release is called, or the run is overdue.
func (p *places) reserve(id string) (release func()) {
	release = p.take(id)
	overdue := time.AfterFunc(brokerPatience+arrivalPatience, release)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.lapses[id] = func() {
		overdue.Stop()
		release()
	}
	return release
}

// arrive is take for a run that may have a place reserved.
func (p *places) arrive(id string) (release func()) {
	release = p.take(id)
	p.mutex.Lock()
	lapse := p.lapses[id]
	p.mutex.Unlock()
	if lapse != nil {
		lapse()
	}
	return release
}

// awaitFewer returns how many places are taken once that is below most. It is for one goroutine at a time.
func (p *places) awaitFewer(ctx context.Context, most int) (taken int, ok bool) {
	for ctx.Err() == nil {
		p.mutex.Lock()
		taken = len(p.taken)
		p.mutex.Unlock()
		if taken < most {
			return taken, true
		}
		select {
		case <-p.freed:
		case <-ctx.Done():
		}
	}
	return 0, false
}
