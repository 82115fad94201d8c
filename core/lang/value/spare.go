package value

// Spare is the part of the budget that the run does not hold now. It is never less than one byte.
func (m *Meter) Spare() int { return max(1, m.budget-m.reachable()) }
