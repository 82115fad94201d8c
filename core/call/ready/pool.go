// Package ready keeps processes that are running before their calls come: warm
// ones, which serve one call, and resident ones, which serve many.
//
// It only obtains processes. What a run means is left to package call.
package ready

import (
	"slices"
	"sync"
	"time"

	"github.com/ael-lang/ael/core/box"
)

const (
	// Slots that a whole period could do without are closed at its end.
	period = 10 * time.Second
	// The last resident stays longer, for callers who pause to think.
	lastResidentLife = 10 * time.Minute
)

// A Kind is what a pool's processes are for.
type Kind int

// The kinds of pool.
const (
	Warm Kind = iota
	Resident
)

// A Pool has a slot for each call in progress, and keeps those that it has needed lately.
type Pool struct {
	kind   Kind
	policy box.Policy
	// closing counts the slots that are still ending.
	closing *sync.WaitGroup

	mutex sync.Mutex
	// idle has the slot that came back first at its start.
	idle []*Slot
	// unneeded is the fewest that were idle at any time in this period.
	unneeded int
	lastUse  time.Time
	sweeper  *time.Timer
	closed   bool
}

// NewPool starts nothing. Slots end in the background, as tasks of closing.
func NewPool(kind Kind, policy box.Policy, closing *sync.WaitGroup) *Pool {
	return &Pool{kind: kind, policy: policy, closing: closing}
}

// Get returns a slot that is the caller's until it is put back.
func (p *Pool) Get() (*Slot, error) {
	for s := p.takeIdle(); s != nil; s = p.takeIdle() {
		if s.usable() {
			return s, nil
		}
		p.closing.Go(s.Close)
	}
	return Open(p.kind, p.policy)
}

// takeIdle prefers the warm process that has had longest to get ready, and the
// resident that was used last, so that a light load stays with one.
func (p *Pool) takeIdle() *Slot {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	index := 0
	if p.kind == Resident {
		index = len(p.idle) - 1
	}
	s := p.idle[index]
	p.idle = slices.Delete(p.idle, index, index+1)
	p.unneeded = min(p.unneeded, len(p.idle))
	return s
}

// Put keeps a slot for another call.
func (p *Pool) Put(s *Slot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		p.closing.Go(s.Close)
		return
	}
	p.idle, p.lastUse = append(p.idle, s), time.Now()
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(period, func() { p.sweep(time.Now()) })
	}
}

func (p *Pool) sweep(now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.sweeper == nil {
		return
	}
	count := p.unneeded
	if p.kind == Warm || now.Sub(p.lastUse) < lastResidentLife {
		count = min(count, len(p.idle)-1)
	}
	p.closeOldest(max(count, 0))
}

// Close ends the idle slots, and the others when they are put back.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closed = true
	p.closeOldest(len(p.idle))
}

// Abandoned reports whether the pool holds nothing, and has not been used for long.
func (p *Pool) Abandoned() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.idle) == 0 && !p.lastUse.IsZero() && time.Since(p.lastUse) >= lastResidentLife
}

func (p *Pool) closeOldest(count int) {
	for _, s := range p.idle[:count] {
		p.closing.Go(s.Close)
	}
	p.idle = slices.Delete(p.idle, 0, count)
	if p.unneeded = len(p.idle); len(p.idle) > 0 {
		p.sweeper.Reset(period)
	} else if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
}
