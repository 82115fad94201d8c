package agent

import (
	"context"
	"fmt"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestNobodyTakesAValueFromBehindOneThatIsBeingDelivered(t *testing.T) {
	r := &Route{Rules: DefaultRules("e"), Dir: t.TempDir()}
	for i, lane := range []string{"a", "a", "b"} {
		value, err := r.store(&run.Request{Input: []byte(`"` + lane + `"`)}, lane)
		if err != nil {
			t.Fatal(err)
		}
		if t.Cleanup(value.release); i > 0 {
			value.release()
		}
	}
	left, err := r.queueOf("").claimLeft()
	if err != nil || len(left) != 1 || string(left[0].Value) != `"b"` {
		t.Fatalf("want only the value of lane b, got %d values, %v", len(left), err)
	}
	left[0].release()
}

// The context is how a delivery finds the run to charge, and the budget to keep to.
func TestAValueThatWasLeftIsNoPartOfTheRunThatDeliversIt(t *testing.T) {
	type runKey struct{}
	var seen []any
	r := &Route{Rules: DefaultRules("e"), Dir: t.TempDir(), Carry: func(ctx context.Context, _ *run.Request, _ run.Live) *run.Envelope {
		seen = append(seen, ctx.Value(runKey{}))
		return Answer(true)
	}}
	r.AtLeastOnce = true
	left, err := r.store(&run.Request{Input: []byte("1")}, "lane")
	if err != nil {
		t.Fatal(err)
	}
	left.release()
	ctx := context.WithValue(t.Context(), runKey{}, "this run")
	sender := NewSender(ctx, run.Live{})
	err = sender.Resume(r, "")
	sender.Send(ctx, r, &run.Request{Input: []byte("2")}, run.Live{})
	if sender.Wait() != nil || err != nil || fmt.Sprint(seen) != "[<nil> this run]" {
		t.Errorf("got %v, %v", seen, err)
	}
}
