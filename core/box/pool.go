package box

import (
	"slices"
	"sync"
	"time"
)

const (
	mostIdle = 16
	// Spare boxes go soon after a burst. The last stays longer, for callers who pause to think.
	spareLife = 10 * time.Second
	lastLife  = 10 * time.Minute
)

// A Pool keeps boxes of one policy ready, so that a run does not wait for one.
type Pool struct {
	policy Policy

	mutex sync.Mutex
	// idle is oldest first.
	idle    []idleBox
	sweeper *time.Timer
	closed  bool
}

type idleBox struct {
	*Box
	since time.Time
}

// NewPool starts nothing.
func NewPool(policy Policy) *Pool { return &Pool{policy: policy} }

// Get returns a box that is the caller's until it is put back.
func (p *Pool) Get() (*Box, error) {
	for b := p.takeIdle(); b != nil; b = p.takeIdle() {
		if b.Usable() {
			return b, nil
		}
		b.Close()
	}
	return Open(p.policy)
}

func (p *Pool) takeIdle() *Box {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	newest := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return newest.Box
}

// Put keeps a box for another run, or closes it.
func (p *Pool) Put(b *Box) {
	p.mutex.Lock()
	keep := !p.closed && len(p.idle) < mostIdle
	if keep {
		p.idle = append(p.idle, idleBox{b, time.Now()})
		if p.sweeper == nil {
			p.sweeper = time.AfterFunc(spareLife, p.sweep)
		}
	}
	p.mutex.Unlock()
	if !keep {
		b.Close()
	}
}

func (p *Pool) sweep() {
	p.closeIdle(func(index int, b idleBox) bool {
		return time.Since(b.since) >= lastLife || time.Since(b.since) >= spareLife && index < len(p.idle)-1
	})
}

// Close ends the idle boxes, and the others when they are put back.
func (p *Pool) Close() {
	p.mutex.Lock()
	p.closed = true
	p.mutex.Unlock()
	p.closeIdle(func(int, idleBox) bool { return true })
}

// closeIdle closes the oldest boxes, for as long as they are due.
func (p *Pool) closeIdle(due func(index int, b idleBox) bool) {
	p.mutex.Lock()
	count := 0
	for count < len(p.idle) && due(count, p.idle[count]) {
		count++
	}
	old := slices.Clone(p.idle[:count])
	if p.idle = slices.Delete(p.idle, 0, count); len(p.idle) > 0 {
		p.sweeper.Reset(spareLife)
	} else if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	p.mutex.Unlock()
	for _, b := range old {
		b.Close()
	}
}
