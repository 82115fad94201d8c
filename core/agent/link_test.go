package agent

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ael-lang/ael/schemas/run"
)

// joined gives two ends of a link. The far one is not served unless the test does so.
func joined(t *testing.T) (near, far *Link) {
	nearIn, farOut := io.Pipe()
	farIn, nearOut := io.Pipe()
	hangUp := func() { nearIn.Close(); farIn.Close() }
	near, far = NewLink(nearIn, nearOut, hangUp), NewLink(farIn, farOut, hangUp)
	var serving sync.WaitGroup
	serving.Go(func() { near.Serve(nil) })
	t.Cleanup(func() { hangUp(); serving.Wait() })
	return near, far
}

func TestARepeatedOrLateReplyCompletesNothing(t *testing.T) {
	near, far := joined(t)
	go func() {
		for asked, err := far.read(); err == nil; asked, err = far.read() {
			for _, id := range []uint64{asked.ID - 1, asked.ID, asked.ID} {
				_ = far.write(&frame{ID: id, Envelope: &run.Envelope{Outcome: run.OK}, data: []byte{'0' + byte(id)}})
			}
		}
	}()
	for _, want := range []string{"1", "2", "3"} {
		if got := near.Ask(t.Context(), &run.Request{}, run.Live{}, nil); string(got.Result) != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestRunsShareALinkAndAskBackWithinThemselves(t *testing.T) {
	near, far := joined(t)
	go far.Serve(func(ctx context.Context, request *run.Request, live run.Live, back Carrier) *run.Envelope {
		live.Events(run.Event{Kind: run.EventItem, Data: request.Input})
		return back(ctx, request, run.Live{})
	})
	var runs sync.WaitGroup
	for i := range 50 {
		runs.Go(func() {
			mine, item := strings.Repeat("7", i+1), ""
			got := near.Ask(t.Context(), &run.Request{Input: []byte(mine)}, run.Live{Events: func(event run.Event) { item = string(event.Data) }},
				func(context.Context, *run.Request, run.Live) *run.Envelope {
					return &run.Envelope{Outcome: run.OK, Result: []byte(mine)}
				})
			if string(got.Result) != mine || item != mine {
				t.Errorf("got %s and %s, want %s", got.Result, item, mine)
			}
		})
	}
	runs.Wait()
}

func TestEachTenantHasKeysOfItsOwn(t *testing.T) {
	var ran []string
	route := &Route{Rules: DefaultRules("e"), Dir: t.TempDir(), Carry: func(_ context.Context, request *run.Request, _ run.Live) *run.Envelope {
		ran = append(ran, request.Who.Tenant) // The key's lock keeps two apart.
		return Answer(true)
	}}
	route.Key = "id"
	for _, tenant := range []string{"a", "b", "a"} {
		route.Receive(t.Context(), &run.Request{Who: run.Identity{Tenant: tenant}, Input: []byte(`{"id":1}`)}, run.Live{})
	}
	if got := strings.Join(ran, " "); got != "a b" {
		t.Errorf("it ran for %q", got)
	}
}

func TestAStoredValueOfANewerFormatIsRefusedAndKept(t *testing.T) {
	route := &Route{Rules: Rules{AtLeastOnce: true}, Dir: t.TempDir()}
	path := filepath.Join(string(route.queueOf("")), "1.json")
	if err := save(path, storedValue{Format: format + 1}); err != nil {
		t.Fatal(err)
	}
	err := NewSender(t.Context(), run.Live{}).Resume(route, "")
	if _, lost := os.Stat(path); err == nil || !strings.Contains(err.Error(), "format") || lost != nil {
		t.Errorf("got %v, and the file gives %v", err, lost)
	}
}

func TestAKeptValueThatNoLongerFitsIsSetAside(t *testing.T) {
	route := &Route{Rules: DefaultRules("e"), Dir: t.TempDir(), Carry: func(context.Context, *run.Request, run.Live) *run.Envelope {
		return run.Ending(run.Problemf(run.BadInput, "its type has changed"))
	}}
	route.AtLeastOnce = true
	value, err := route.store(&run.Request{Input: []byte(`{"id":1}`)}, "lane")
	if err != nil {
		t.Fatal(err)
	}
	value.release()
	sender := NewSender(t.Context(), run.Live{})
	if err := sender.Resume(route, ""); err != nil || sender.Wait() != nil {
		t.Fatal(err)
	}
	kept, _ := os.ReadFile(value.path + ".refused")
	if waiting, _ := route.queueOf("").names(); len(waiting) > 0 || !strings.Contains(string(kept), `{"id":1}`) {
		t.Errorf("%v are waiting, and %q is set aside", waiting, kept)
	}
}
