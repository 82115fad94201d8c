package value

// A Pool is one memory budget for a run and its subagents, in whichever processes they are.
// It is told how much more one of them holds, and gives what all hold, and may.
type Pool func(change int) (together, budget int)

// Share makes the run count against a pool too, until [Meter.Leave], and brings that up to date with what the run holds.
func (m *Meter) Share(pool Pool) {
	m.pool = pool
	m.tell(m.reachable())
}

// Leave gives back what the run has of its pool.
func (m *Meter) Leave() { m.tell(0) }

// tell lets each take so little before it measures again that dozens of them pass the budget by a quarter at most.
func (m *Meter) tell(held int) (together, budget int) {
	together, budget = m.pool(held - m.told)
	m.told, m.left = held, max(held/8, m.budget/512)
	return together, budget
}
