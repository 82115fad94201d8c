package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// retryPause is between two tries to have a stored value handled.
const retryPause = 100 * time.Millisecond

// mostOverruns keeps a value that can never be handled in time from holding up its queue for ever.
const mostOverruns = 3

// Resume delivers the values that the tenant's earlier runs left in store, ahead of this run's own.
// They are no part of this run, which is told only of one that is set aside, or is not its to deliver.
func (s *Sender) Resume(r *Route, tenant string) error {
	if !r.AtLeastOnce {
		return nil
	}
	left, err := r.queueOf(tenant).claimLeft()
	var told sync.Once
	for _, value := range left {
		if !r.mayDeliver(value) {
			value.release()
			told.Do(func() { s.log(r, value.elsewhere()) })
			continue
		}
		t := s.queue(r)
		s.pending.Go(func() {
			if envelope := s.deliverStored(t, value, run.Live{}); value.aside {
				s.log(r, envelope)
			}
		})
	}
	return err
}

// mayDeliver is false for a value of another deployment, whose receiver may be elsewhere, and have its key already.
func (r *Route) mayDeliver(value *storedValue) bool { return value.Deployment == r.Deployment }

func (v *storedValue) elsewhere() *run.Envelope {
	flag := "no --deployment"
	if v.Deployment != "" {
		flag = "--deployment " + v.Deployment
	}
	return run.Ending(run.Problemf(run.Unavailable, "values in %s are kept for a run or a server with %s", filepath.Dir(v.path), flag))
}

// laneName is what the values that must keep their order have in common.
func (s *Sender) laneName(r *Route) string {
	if r.AnyOrder {
		return rand.Text()
	}
	s.named.Do(func() { s.name = rand.Text() })
	return s.name
}

// sendStored accepts a value only once it is on disk.
func (s *Sender) sendStored(ctx context.Context, r *Route, request *run.Request) *run.Envelope {
	value, err := r.store(request, s.laneName(r))
	if err != nil {
		return run.Ending(run.AsProblem(err, run.Unavailable))
	} else if value == nil {
		return r.refusal()
	}
	t := s.queue(r)
	if r.Mode.Later() {
		s.pending.Go(func() { s.report(r, s.deliverStored(t, value, s.live)) })
		return Answer(true)
	}
	answer := make(chan *run.Envelope, 1)
	s.pending.Go(func() { answer <- s.deliverStored(t, value, s.live) })
	ctx, stop := context.WithTimeout(ctx, r.Deadline)
	defer stop()
	select {
	case envelope := <-answer:
		return envelope
	case <-ctx.Done():
		return r.overdue(value)
	}
}

// overdue names what last kept a value from its receiver, if anything but time did.
func (r *Route) overdue(value *storedValue) *run.Envelope {
	why, last := r.tooLate().Message, value.obstacle.Load()
	if last == nil {
		return r.kept(why)
	}
	envelope := r.kept(why + "; the last try: " + last.Message)
	if last.Hint != "" {
		envelope.Error.Hint = last.Hint + "; " + envelope.Error.Hint
	}
	return envelope
}

// kept is a deadline, after which the value may still be handled.
func (r *Route) kept(why string) *run.Envelope {
	envelope := run.Ending(run.Problemf(run.Deadline, "the value is kept until it has been handled: %s", why).
		Hintf("a server delivers it by itself, and so does the next run that connects %s", r.Name))
	envelope.Started = true
	return envelope
}

// deliverStored forgets a value once it has been handled, and else leaves it for a later run.
func (s *Sender) deliverStored(t turn, value *storedValue, live run.Live) *run.Envelope {
	defer t.end()
	defer value.release()
	// The end of the run is never the value's own outcome.
	base := context.WithoutCancel(s.ctx)
	if value.left {
		base = context.Background()
	}
	ctx, cancel := context.WithCancel(base)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	r, request := t.route, value.Header.request(value.Value)
	if t.wait(ctx); !t.due() || t.lane.stuck {
		return r.kept("one before it has not been")
	}
	if s.taking.Err() != nil {
		t.lane.stuck = true
		return r.kept("it was cancelled before it was sent")
	}
	for giveUp := time.Now().Add(r.Deadline); ; {
		envelope := r.callBack(ctx, request, r.attempt(ctx, request, live), live)
		switch {
		case value.left && envelope.Outcome == run.BadInput: // As after an edit of its type. Its sender is not there to be told.
			return value.setAside(run.BadInput, "it does not fit its receiver, or its key has been another value's")
		case r.handled(envelope):
			value.forget()
			return envelope
		case envelope.Outcome == run.Deadline && envelope.Started:
			return t.overran(value, envelope.Error)
		}
		if envelope.Outcome != run.Cancelled && envelope.Outcome != run.Deadline {
			value.obstacle.Store(envelope.Error)
		}
		select {
		case <-time.After(retryPause):
		case <-s.taking.Done():
		}
		if s.taking.Err() != nil || time.Now().After(giveUp) {
			t.lane.stuck = true
			if s.taking.Err() == nil {
				return r.overdue(value)
			}
			return r.kept(envelope.Error.Message)
		}
	}
}

// overran keeps a value whose receiver was cut off by a deadline. Trying again at once would most likely end the same way.
func (t turn) overran(value *storedValue, why *run.Problem) *run.Envelope {
	if value.Overruns++; value.Overruns >= mostOverruns {
		return value.setAside(run.Deadline, fmt.Sprintf("a deadline has cut off its handling %d times", value.Overruns))
	}
	_ = save(value.path, value) // If this fails, it gets one more try.
	t.lane.stuck = true
	return t.route.kept(why.Message)
}
