package rpc_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

func TestRunsInTurnKeepTheirOwnCallersAndEvents(t *testing.T) {
	var late sync.WaitGroup
	defer late.Wait()
	near := link(t, far{run: func(_ context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
		if request.Call == "refused" {
			return nil, run.Refuse(run.ErrNoRoom, run.Problemf("", "no room"))
		}
		late.Go(func() { live.Events(run.Event{Kind: run.EventStdout, Data: []byte(request.Call)}) })
		return &run.Envelope{ID: request.Caller.Token, Call: request.Call}, nil
	}})
	var callers sync.WaitGroup
	for caller := range 20 { // More than are kept.
		callers.Go(func() {
			who := run.Credential{Token: fmt.Sprint("token", caller)}
			for turn := range 30 {
				call := fmt.Sprint(caller, "/", turn)
				got, err := near.Run(t.Context(), &run.Request{Caller: who, Call: call}, run.Live{Events: func(event run.Event) {
					if string(event.Data) != call {
						t.Errorf("run %s heard %s", call, event.Data)
					}
				}})
				if err != nil || got.ID != who.Token || got.Call != call {
					t.Errorf("run %s: got %+v, %v", call, got, err)
				}
				if turn%10 > 0 {
					continue
				}
				if _, err := near.Run(t.Context(), &run.Request{Caller: who, Call: "refused"}, run.Live{}); !errors.Is(err, run.ErrNoRoom) {
					t.Errorf("after run %s: %v", call, err)
				}
			}
		})
	}
	callers.Wait()
}

func TestLargeValuesArriveWhole(t *testing.T) {
	near := link(t, far{run: func(_ context.Context, request *run.Request, _ run.Live) (*run.Envelope, error) {
		return &run.Envelope{Call: request.Call, Result: append(request.Input, '!')}, nil
	}})
	random := rand.NewChaCha8([32]byte{1})
	for _, size := range []int{32<<10 - 1, 32 << 10, 32<<10 + 1, 1, 64 << 10, 5e6, 0} {
		input := make([]byte, size)
		_, _ = random.Read(input)
		got, err := near.Run(t.Context(), &run.Request{Call: "echo", Input: input}, run.Live{})
		if err != nil || got.Call != "echo" || string(got.Result) != string(input)+"!" {
			t.Fatalf("%d bytes did not come back: %v", size, err)
		}
	}
}

func TestHangingUpCancelsOnlyThatRun(t *testing.T) {
	leaving, leave := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	near := link(t, far{run: func(ctx context.Context, request *run.Request, _ run.Live) (*run.Envelope, error) {
		if request.Call == "left" {
			leave()
			<-ctx.Done()
			close(cancelled)
		}
		return &run.Envelope{Call: request.Call}, ctx.Err()
	}})
	runs := func(call string) {
		ctx, done := context.WithCancel(t.Context())
		defer done()
		if got, err := near.Run(ctx, &run.Request{Call: call}, run.Live{}); err != nil || got.Call != call {
			t.Fatalf("%s: got %+v, %v", call, got, err)
		}
	}
	runs("before")
	if _, err := near.Run(leaving, &run.Request{Call: "left"}, run.Live{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-cancelled
	runs("after")
	runs("again")
}
