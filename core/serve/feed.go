package serve

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

const (
	// backlog is how much of its latest output a detached run keeps for those who attach.
	backlog = 256 << 10
	// eventOverhead makes many small events count too.
	eventOverhead = 64
	// A reader holds the program back for this long at most. Then it misses output instead.
	readerPatience = 30 * time.Second
)

// A feed joins a detached run to whoever is attached at the moment.
type feed struct {
	mutex   sync.Mutex
	moved   *sync.Cond
	events  []run.Event
	size    int
	last    int64
	readers []*reader
	ended   bool

	// steering is held by the one caller that is typing, and guards inputEnded.
	steering   sync.Mutex
	controls   chan run.Control
	inputEnded bool
}

// A reader has been given the events up to and including seen.
type reader struct {
	feed *feed
	seen int64
}

func newFeed() *feed {
	f := &feed{controls: make(chan run.Control)}
	f.moved = sync.NewCond(&f.mutex)
	return f
}

// change makes a change under the mutex, and wakes those who wait for one.
func (f *feed) change(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
	f.moved.Broadcast()
}

func (f *feed) publish(event run.Event) {
	event.Data = slices.Clone(event.Data)
	f.change(func() {
		for f.size > backlog && len(f.events) > 1 {
			f.awaitReaders(f.events[0].Number)
			f.size -= len(f.events[0].Data) + eventOverhead
			f.events[0] = run.Event{}
			f.events = f.events[1:]
		}
		f.last++
		event.Number = f.last
		f.events = append(f.events, event)
		f.size += len(event.Data) + eventOverhead
	})
}

// awaitReaders waits, with the mutex held, until every reader has had that event.
func (f *feed) awaitReaders(number int64) {
	behind := func(r *reader) bool { return r.seen < number }
	if !slices.ContainsFunc(f.readers, behind) {
		return
	}
	giveUp := time.AfterFunc(readerPatience, func() {
		f.change(func() { f.readers = slices.DeleteFunc(f.readers, behind) })
	})
	defer giveUp.Stop()
	for slices.ContainsFunc(f.readers, behind) {
		f.moved.Wait()
	}
}

func (f *feed) end() { f.change(func() { f.ended = true }) }

// join returns a reader that stands before the backlog. Its deliver must follow.
func (f *feed) join() *reader {
	r := &reader{feed: f}
	f.change(func() { f.readers = append(f.readers, r) })
	return r
}

// deliver passes events on until the run or ctx ends.
func (r *reader) deliver(ctx context.Context, events func(run.Event)) {
	f := r.feed
	defer f.change(func() { f.readers = slices.DeleteFunc(f.readers, func(each *reader) bool { return each == r }) })
	if events == nil {
		return
	}
	defer context.AfterFunc(ctx, func() { f.change(func() {}) })()
	for event, ok := r.next(ctx); ok; event, ok = r.next(ctx) {
		events(event)
	}
}

func (r *reader) next(ctx context.Context) (run.Event, bool) {
	f := r.feed
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for r.seen == f.last && !f.ended && ctx.Err() == nil {
		f.moved.Wait()
	}
	if r.seen == f.last || ctx.Err() != nil {
		return run.Event{}, false
	}
	event := f.events[max(0, r.seen+1-f.events[0].Number)]
	r.seen = event.Number
	f.moved.Broadcast()
	return event, true
}

// steer passes a caller's input to the run's terminal.
func (f *feed) steer(ctx context.Context, controls <-chan run.Control) {
	for {
		select {
		case control, open := <-controls:
			if !f.pass(ctx, control, open) {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (f *feed) pass(ctx context.Context, control run.Control, open bool) bool {
	f.steering.Lock()
	defer f.steering.Unlock()
	if f.inputEnded {
		return false
	}
	if !open {
		f.inputEnded = true
		close(f.controls)
		return false
	}
	select {
	case f.controls <- control:
		return true
	case <-ctx.Done():
		return false
	}
}
