package ready

import (
	"sync"
	"testing"
	"time"

	"github.com/ael-lang/ael/core/box"
)

func poolOf(t *testing.T, kind Kind, size int) (*Pool, []*Slot) {
	var closing sync.WaitGroup
	p := NewPool(kind, box.Policy{}, &closing)
	t.Cleanup(func() {
		p.Close()
		closing.Wait()
	})
	slots := make([]*Slot, size)
	for i := range slots {
		slots[i] = &Slot{Box: &box.Box{}, kind: kind}
		p.Put(slots[i])
	}
	return p, slots
}

func TestAPoolKeepsWhatAPeriodNeeded(t *testing.T) {
	p, _ := poolOf(t, Resident, 5)
	for _, step := range []struct{ atOnce, left int }{{0, 5}, {3, 3}, {2, 2}, {0, 1}, {0, 1}} {
		var taken []*Slot
		for range step.atOnce {
			taken = append(taken, p.takeIdle())
		}
		for _, s := range taken {
			p.Put(s)
		}
		if p.sweep(time.Now()); len(p.idle) != step.left {
			t.Fatalf("after %d calls at once %d slots are left, want %d", step.atOnce, len(p.idle), step.left)
		}
	}
}

func TestOnlyAWarmPoolKeepsItsLastSlotForGood(t *testing.T) {
	for kind, want := range map[Kind]int{Warm: 1, Resident: 0} {
		p, _ := poolOf(t, kind, 2)
		p.sweep(time.Now())
		if p.sweep(time.Now().Add(lastResidentLife)); len(p.idle) != want {
			t.Errorf("kind %d keeps %d slots, want %d", kind, len(p.idle), want)
		}
	}
}

func TestTheOldestWarmSlotAndTheNewestResidentGoFirst(t *testing.T) {
	for kind, want := range map[Kind]int{Warm: 0, Resident: 2} {
		if p, slots := poolOf(t, kind, 3); p.takeIdle() != slots[want] {
			t.Errorf("kind %d did not give slot %d", kind, want)
		}
	}
}
