package value

import "sync/atomic"

// A Pool is one memory budget for a run and the subagents in its process.
type Pool struct {
	budget int
	// held is the sum of what each has last measured.
	held atomic.Int64
}

// Share brings the pool up to date with what the run holds, and gives
// the part of the run's own budget that is spare, which is at least one byte.
func (m *Meter) Share() (pool *Pool, spare int) {
	if m.pool == nil {
		m.pool = &Pool{budget: m.budget}
	}
	held := m.reachable()
	m.tell(held)
	return m.pool, max(1, m.budget-held)
}

// Join makes the run count against a pool too, until [Meter.Leave].
func (m *Meter) Join(pool *Pool) {
	m.pool = pool
	m.tell(0)
}

// Leave gives back what the run has of its pool.
func (m *Meter) Leave() { m.tell(0) }

// tell gives what all hold together. What each may take before it measures
// again is so little that dozens of them pass the budget by a quarter at most.
func (m *Meter) tell(held int) int {
	together := m.pool.held.Add(int64(held - m.told))
	m.told, m.left = held, max(held/8, m.pool.budget/512)
	return int(together)
}
