package value

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/ael-lang/ael/schemas/run"
)

// A Meter holds one run to its memory budget, and lets it be stopped.
//
// Each allocation is charged first. When the charges pass the budget, the
// meter measures what can still be reached, so garbage never ends a run.
type Meter struct {
	budget, left int
	// building is what a value under construction has taken, which no root reaches yet.
	building int
	roots    func() []Value
	epoch    uint64
	stopped  atomic.Pointer[run.Problem]
	poll     func() (again bool)
	// pool is set once there are subagents, and has counted the bytes in told.
	pool Pool
	told int
}

// Start sets the budget, in bytes, and says where the run's values are.
func (m *Meter) Start(budget int, roots func() []Value) {
	m.budget, m.left, m.roots = budget, budget, roots
}

// Budget is the most that the run may hold.
func (m *Meter) Budget() int { return m.budget }

// Stop ends the run at its next [Meter.Tick]. Any goroutine may call it.
func (m *Meter) Stop(why *run.Problem) {
	_ = m.stopped.CompareAndSwap(polling, why) || m.stopped.CompareAndSwap(nil, why)
}

// polling stands where a reason to stop would, so that a tick has only one thing to look at.
var polling = new(run.Problem)

// Poll has each tick call poll, until that gives false. It comes before any Stop.
func (m *Meter) Poll(poll func() (again bool)) {
	m.poll = poll
	m.stopped.Store(polling)
}

// Flagged says whether a tick has anything to do.
func (m *Meter) Flagged() bool { return m.stopped.Load() != nil }

// Look is [Meter.Stopped], after a poll if one is due.
func (m *Meter) Look() *run.Problem {
	if m.stopped.Load() == polling && !m.poll() {
		m.stopped.CompareAndSwap(polling, nil)
	}
	return m.Stopped()
}

// Stopped says why the run must end, or is nil. No match can take that.
func (m *Meter) Stopped() *run.Problem {
	if why := m.stopped.Load(); why != polling {
		return why
	}
	return nil
}

// Tick throws if the run was stopped. Whatever may go on for long calls it.
func (m *Meter) Tick() {
	if m.Flagged() {
		m.throwIfStopped()
	}
}

// throwIfStopped stays a call, so that a tick is small enough to be inlined.
//
//go:noinline
func (m *Meter) throwIfStopped() {
	if why := m.Look(); why != nil {
		panic(why)
	}
}

// Exceed ends the run at one of its own limits.
func (m *Meter) Exceed(limit string, problem *run.Problem) {
	problem.Outcome, problem.Limit = run.Limit, limit
	m.Stop(problem)
	m.Tick()
}

// Fail throws an error that ends in failed.
func Fail(format string, args ...any) { panic(run.Problemf(run.Failed, format, args...)) }

// Charge accounts for size bytes that are about to be allocated.
func (m *Meter) Charge(size int) {
	if m.left -= size; m.left < 0 {
		m.measure(size)
	}
}

// Times multiplies two sizes. A product that overflows is past any budget.
func Times(a, b int) int {
	const vast = 1 << 60
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 && low < vast {
		return int(low)
	}
	return vast
}

func (m *Meter) measure(size int) {
	m.Tick()
	held := m.reachable() + m.building + size
	if held > m.budget {
		m.outOfMemory("it needs more than its %s of memory", m.budget)
	}
	if m.pool != nil {
		if together, budget := m.tell(held); together > budget {
			m.outOfMemory("the run and its subagents together need more than their %s of memory", budget)
		}
		return
	}
	// The floor keeps a run that lives near its budget from measuring at every step.
	m.left = max(m.budget-held, m.budget/8)
}

func (m *Meter) outOfMemory(format string, budget int) {
	m.Exceed("memory", run.Problemf("", format, run.Size(budget)).Hintf("hold less at once, or raise limits.memory in its grants"))
}

func (m *Meter) reachable() (size int) {
	// A shorter text is counted for each holder, which costs less than remembering it.
	const worthRemembering = 48
	m.epoch++
	texts := map[*byte]struct{}{}
	text := func(s string) {
		if len(s) >= worthRemembering {
			if _, seen := texts[unsafe.StringData(s)]; seen {
				return
			}
			texts[unsafe.StringData(s)] = struct{}{}
		}
		size += len(s) + Size // An allocation is rounded up.
	}
	first := func(mark *uint64) bool {
		seen := *mark&^aloneBit == m.epoch
		*mark = *mark&aloneBit | m.epoch
		return !seen
	}
	for pending := [][]Value{m.roots()}; len(pending) > 0; {
		top := &pending[len(pending)-1]
		if len(*top) == 0 {
			pending = pending[:len(pending)-1]
			continue
		}
		v := (*top)[0]
		if *top = (*top)[1:]; len(*top) == 0 { // So a long chain takes no room here.
			pending = pending[:len(pending)-1]
		}
		switch {
		case v.is(textTag):
			text(v.Text())
		case v.is(recordTag) && first(&(*Value)(v.pointer).bits):
			size += (v.Len() + 1) * Size
			pending = append(pending, v.Fields())
		case v.is(listTag) && first(&(*backing)(v.pointer).mark):
			items := (*backing)(v.pointer).items
			size += backingSize + cap(items)*Size
			pending = append(pending, items)
		case v.is(mapTag) && first(&(*table)(v.pointer).mark):
			size += tableSize + v.Len()*entrySize
			items := make([]Value, 0, v.Len())
			for key, item := range v.Entries() {
				text(key)
				items = append(items, item)
			}
			pending = append(pending, items)
		}
	}
	return size
}

// MaxNesting bounds the values that can be compared or turned into JSON.
const MaxNesting = 1000

func (m *Meter) descend(depth int) {
	m.Tick()
	if depth >= MaxNesting {
		m.Exceed("nesting", run.Problemf("", "a value is nested more than %d deep", MaxNesting).Hintf("keep its parts in a list"))
	}
}
