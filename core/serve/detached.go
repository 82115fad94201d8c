package serve

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// runDetached stores the run before it starts, and follows it for as long as the caller stays.
func (s *Service) runDetached(ctx context.Context, j *job, live run.Live) (*run.Envelope, error) {
	if s.options.Store == nil {
		return nil, run.Problemf("", "this command stores no results, so it cannot detach a run")
	}
	j.claim, j.feed = claimOf(j), newFeed()
	earlier, refusal := s.admit(context.WithoutCancel(ctx), j)
	if earlier == nil && refusal == nil {
		reader := j.feed.join()
		go s.performDetached(ctx, j, live.Approve)
		return s.follow(ctx, j, reader, true, live)
	}
	// A run that was made earlier needs no room now.
	if earlier == nil && j.claim.Request != nil {
		var err error
		if earlier, err = s.options.Store.Claimed(ctx, j.claim); err != nil {
			return nil, err
		}
	}
	switch {
	case earlier == nil && errors.Is(refusal, run.ErrNoRoom):
		s.tally.noRoom(&j.record)
		return nil, refusal
	case earlier == nil:
		return s.turnAway(j.copy(), live, run.AsProblem(refusal, run.Unavailable)), nil
	case !slices.Equal(earlier.Request, j.claim.Request):
		return nil, run.Refuse(run.ErrConflict, run.Problemf("", "%v", run.ErrConflict).Hintf("use a new key for each new run"))
	}
	return s.attach(ctx, j.edition, j.who, j.record.Channel, earlier.Record.ID, live)
}

// admit lets the job in and stores it. If it returns an earlier claim or an error, it did neither.
func (s *Service) admit(ctx context.Context, j *job) (earlier *Claim, err error) {
	twin, err := s.register(ctx, j)
	if twin != nil {
		return &twin.claim, nil
	}
	if err != nil {
		return nil, err
	}
	if err = s.room.enter(j.place); err == nil {
		if err = j.vet(); err == nil {
			earlier, err = s.options.Store.Claim(ctx, j.claim)
		}
		if earlier == nil && err == nil {
			return nil, nil
		}
		s.room.leave(j.place)
	}
	if j.feed != nil {
		j.feed.end()
	}
	s.unregister(j)
	return earlier, err
}

// copy is for a job that was not let in: whoever found it meanwhile still holds it.
func (j *job) copy() *job { return &job{record: j.record, request: j.request, edition: j.edition} }

// vet checks the input now if the caller may not wait for the outcome.
func (j *job) vet() error {
	checker, can := j.offer.Runnable.(interface {
		CheckInput(context.Context, *run.Request) error
	})
	if !can || j.feed == nil || j.request.Delegation != nil {
		return nil
	}
	return checker.CheckInput(j.ctx, &j.request)
}

// claimOf keeps neither the key nor the input, and lets nobody without the key test a guess at the input.
func claimOf(j *job) Claim {
	claim := Claim{Record: j.record, Durable: true}
	digest := func(more ...[]byte) []byte {
		sum := sha256.New()
		fmt.Fprintf(sum, "%q %q %q", j.record.Caller, j.record.Tenant, j.request.IdempotencyKey)
		for _, part := range more {
			fmt.Fprintf(sum, " %d ", len(part))
			sum.Write(part)
		}
		return sum.Sum(nil)
	}
	if delegation := j.request.Delegation; delegation != nil {
		claim.Request = digest([]byte(j.record.Call), []byte(delegation.Tenant))
		claim.Again = delegation.Again && j.offer.Describe().Repeatable
		return claim
	}
	if j.request.IdempotencyKey == "" {
		return claim
	}
	claim.Key, claim.Request = digest(), digest([]byte(j.record.Call), sorted(j.request.Input))
	return claim
}

// sorted writes equal inputs alike. Its cost grows with their depth, so what no
// call would take is left as it came.
func sorted(input []byte) []byte {
	if _, err := (&shape.Shape{Kind: shape.Any}).CheckInput(input); err != nil {
		return input
	}
	text := jsontext.Value(slices.Clone(input))
	_ = text.Format(jsontext.ReorderRawObjects(true)) // A failure leaves it as it was.
	return text
}

// performDetached can ask for approval only while the caller's context lasts.
func (s *Service) performDetached(caller context.Context, j *job, approve func(context.Context, string) bool) {
	live := run.Live{Events: j.feed.publish}
	if j.request.Window != nil {
		live.Controls = j.feed.controls
	}
	if approve != nil {
		live.Approve = func(ctx context.Context, question string) bool {
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			defer context.AfterFunc(caller, stop)()
			return caller.Err() == nil && approve(ctx, question)
		}
	}
	s.perform(j, live)
	s.store(j)
	j.feed.end()
	s.unregister(j)
}

// store records a run with its result.
func (s *Service) store(j *job) {
	if err := s.options.Store.Finish(context.Background(), j.ended()); err != nil {
		s.options.Notice(fmt.Errorf("store the result of run %s: %w", j.record.ID, err))
		s.note(j)
	}
}

// follow gives a job's events and envelope to one more caller. Only one who may steer it is heard.
func (s *Service) follow(ctx context.Context, j *job, reader *reader, steers bool, live run.Live) (*run.Envelope, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	accept(live, j.record.ID)
	if reader != nil {
		if steers && live.Controls != nil && j.request.Window != nil {
			go j.feed.steer(ctx, live.Controls)
		}
		reader.deliver(ctx, live.Events)
	}
	select {
	case <-j.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if j.envelope == nil {
		return nil, noSuchRun(j.record.ID)
	}
	return j.envelope, nil
}
