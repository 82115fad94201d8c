package serve

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/run"
)

// runDetached stores the run before it starts, and follows it for as long as the caller stays.
func (s *Service) runDetached(ctx context.Context, j *job, live run.Live) (*run.Envelope, error) {
	if s.options.Store == nil {
		return nil, run.Problemf("", "%s runs on this machine, so it ends with this command", j.record.Call).
			Hintf("only a call that is declared on a worker can be detached")
	}
	claim := claimOf(j)
	j.feed = newFeed()
	earlier, refusal := s.admit(context.WithoutCancel(ctx), j, claim)
	if earlier == nil && refusal == nil {
		reader := j.feed.join()
		go s.performDetached(ctx, j, live.Approve)
		return s.follow(ctx, j, reader, true, live)
	}
	// A run that was made earlier needs no room now.
	if earlier == nil && claim.Key != nil {
		var err error
		if earlier, err = s.options.Store.Claimed(ctx, claim); err != nil {
			return nil, err
		}
	}
	switch {
	case earlier == nil && errors.Is(refusal, run.ErrNoRoom):
		return nil, refusal
	case earlier == nil:
		// Whoever found the job meanwhile holds on to it.
		refused := &job{record: j.record, request: j.request, edition: j.edition}
		return s.turnAway(refused, live, run.AsProblem(refusal, run.Unavailable)), nil
	case !slices.Equal(earlier.Request, claim.Request):
		return nil, run.Refuse(run.ErrConflict, run.Problemf("", "%v", run.ErrConflict).Hintf("use a new key for each new run"))
	}
	who := principal{name: j.record.Caller, tenant: j.record.Tenant, calls: everyCall, inside: true}
	return s.attach(ctx, j.edition, who, j.record.Channel, earlier.Record.ID, live)
}

// admit lets the job in and stores it. If it returns an earlier claim or an error, it did neither.
func (s *Service) admit(ctx context.Context, j *job, claim Claim) (earlier *Claim, err error) {
	if !s.register(ctx, j) {
		return nil, stopping()
	}
	if err = s.room.enter(j.place); err == nil {
		if err = j.vet(); err == nil {
			earlier, err = s.options.Store.Claim(ctx, claim)
		}
		if earlier == nil && err == nil {
			return nil, nil
		}
		s.room.leave(j.place)
	}
	j.feed.end()
	s.unregister(j)
	return earlier, err
}

// vet lets a caller who will not wait for the outcome hear of bad input all the same.
func (j *job) vet() error {
	if local, ok := j.offer.Runnable.(localCall); ok {
		return local.engine.CheckInput(j.ctx, local.call, &j.request)
	}
	return nil
}

// claimOf keeps neither the key nor the input, and lets nobody without the key test a guess at the input.
func claimOf(j *job) Claim {
	claim := Claim{Record: j.record}
	if j.request.IdempotencyKey == "" {
		return claim
	}
	digest := func(more ...[]byte) []byte {
		sum := sha256.New()
		fmt.Fprintf(sum, "%q %q %q", j.record.Caller, j.record.Tenant, j.request.IdempotencyKey)
		for _, part := range more {
			fmt.Fprintf(sum, " %d ", len(part))
			sum.Write(part)
		}
		return sum.Sum(nil)
	}
	input := jsontext.Value(slices.Clone(j.request.Input))
	_ = input.Format(jsontext.ReorderRawObjects(true)) // What is not JSON is compared as it came.
	claim.Key, claim.Request = digest(), digest([]byte(j.record.Call), input)
	return claim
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
	if err := s.options.Store.Finish(context.Background(), j.ended()); err != nil {
		s.options.Notice(fmt.Errorf("store the result of run %s: %w", j.record.ID, err))
		s.note(j)
	}
	j.feed.end()
	s.unregister(j)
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
