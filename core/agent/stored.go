package agent

import (
	"context"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// retryPause is between two tries to have a stored value handled.
const retryPause = 100 * time.Millisecond

// Resume delivers the values that earlier runs left in store, ahead of this run's own.
// They may be another tenant's, so this run is told nothing of them.
func (s *Sender) Resume(r *Route) error {
	if !r.AtLeastOnce {
		return nil
	}
	left, err := r.claimLeft()
	for _, value := range left {
		t := s.queue(r)
		s.pending.Go(func() { s.deliverStored(t, value, run.Live{}) })
	}
	return err
}

// sendStored accepts a value only once it is on disk.
func (s *Sender) sendStored(ctx context.Context, r *Route, request *run.Request) *run.Envelope {
	value, err := r.store(request)
	if err != nil {
		return Ending(run.AsProblem(err, run.Unavailable))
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
	envelope := Ending(run.Problemf(run.Deadline, "the value is kept until it has been handled: %s", why).
		Hintf("the next run that connects %s delivers it", r.Name))
	envelope.Started = true
	return envelope
}

// deliverStored forgets a value once it has been handled, and else leaves it for a later run.
func (s *Sender) deliverStored(t turn, value *storedValue, live run.Live) *run.Envelope {
	defer t.end()
	defer value.release()
	// The end of the run is never the value's own outcome.
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	r, request := t.route, value.Header.request(value.Value)
	if t.wait(ctx); !t.due() || t.lane.stuck {
		return r.kept("one before it has not been")
	}
	for giveUp := time.Now().Add(r.Deadline); ; {
		envelope := r.callBack(ctx, request, r.attempt(ctx, request, live), live)
		if handled(envelope) {
			if value.left && envelope.Outcome == run.BadInput {
				value.setAside()
			}
			value.forget()
			return envelope
		}
		if envelope.Outcome != run.Cancelled && envelope.Outcome != run.Deadline {
			value.obstacle.Store(envelope.Error)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
		if ctx.Err() != nil || time.Now().After(giveUp) {
			t.lane.stuck = true
			if ctx.Err() == nil {
				return r.overdue(value)
			}
			return r.kept(envelope.Error.Message)
		}
	}
}
