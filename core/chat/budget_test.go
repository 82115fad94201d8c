package chat

import "testing"

func TestTurnsAtTheSameTimeDoNotShareTokens(t *testing.T) {
	budget := NewBudget(1000)
	for i, want := range []int64{600, 200, 0} {
		if most := budget.reserve(100, 600); most != want {
			t.Errorf("turn %d may have %d tokens, want %d", i, most, want)
		}
	}
	if budget.settle(700, 150) {
		t.Error("a turn within its share overdrew the budget")
	}
	if most := budget.reserve(100, 600); most != 450 {
		t.Errorf("%d tokens came back, want 450", most)
	}
	if !budget.settle(300, 301) {
		t.Error("a turn past its share of a full budget did not overdraw it")
	}
}
