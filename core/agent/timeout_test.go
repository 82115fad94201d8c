package agent

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestALazyTimeoutEndsAsAnyOtherDoes(t *testing.T) {
	why := errors.New("the run ended")
	for name, end := range map[string]func(parent context.CancelCauseFunc, own context.CancelFunc){
		"its time":   func(context.CancelCauseFunc, context.CancelFunc) { time.Sleep(time.Minute) },
		"its parent": func(parent context.CancelCauseFunc, _ context.CancelFunc) { parent(why) },
		"itself":     func(_ context.CancelCauseFunc, own context.CancelFunc) { own() },
	} {
		for _, waited := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				parent, endParent := context.WithCancelCause(t.Context())
				defer endParent(nil)
				want, stopWanted := context.WithTimeout(parent, time.Minute)
				got, stop := withTimeout(parent, time.Minute)
				defer stop()
				if waited {
					child, stopChild := context.WithCancel(got)
					defer stopChild()
					got = child
				}
				before := got.Err()
				end(endParent, func() { stop(); stopWanted() })
				synctest.Wait()
				if before != nil || !errors.Is(context.Cause(got), context.Cause(want)) || !errors.Is(got.Err(), want.Err()) {
					t.Errorf("ended by %s, waited for %v: got %v, then %v for %v", name, waited, before, got.Err(), context.Cause(got))
				}
				<-got.Done()
			})
		}
	}
}

// Whoever sees a value cut off asks the run's own context whether that is why.
func TestAParentsDeadlineIsTheParentsToKeep(t *testing.T) {
	ctx, stop := withTimeout(overdueParent{t.Context()}, time.Hour)
	defer stop()
	if deadline, _ := ctx.Deadline(); ctx.Err() != nil || time.Until(deadline) > 0 {
		t.Errorf("got %v, with the deadline %s", ctx.Err(), deadline)
	}
}

// An overdueParent's timer has yet to fire.
type overdueParent struct{ context.Context }

func (overdueParent) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }
