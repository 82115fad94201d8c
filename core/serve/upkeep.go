package serve

import (
	"context"
	"slices"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

const upkeepEvery = 250 * time.Millisecond

// Upkeep runs beside a service that lasts, until ctx ends. It notices edits
// and changed tokens, does chores, and keeps in touch with other processes through the store.
func (s *Service) Upkeep(ctx context.Context) {
	ticks := time.NewTicker(upkeepEvery)
	defer ticks.Stop()
	told := ""
	for {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
		if s.options.Reload != nil {
			s.reload(true)
			s.refreshTokens()
			s.startChores()
		}
		switch err := s.syncStore(ctx); {
		case err == nil || ctx.Err() != nil:
			told = ""
		case err.Error() != told:
			told = err.Error()
			s.options.Notice(err)
		}
	}
}

// A Chore is work that a [Runnable] has between runs. A server asks each that it serves, and that has the method Chores, for those that are due.
// Once taking ends it begins nothing new, and ctx cuts it off.
type Chore = func(ctx, taking context.Context, notice func(error))

// startChores lets each end in its edition, and within a drain, as a run does.
func (s *Service) startChores() {
	s.mutex.Lock()
	if s.taking.Err() != nil {
		s.mutex.Unlock()
		return
	}
	s.runs.Add(1)
	s.mutex.Unlock()
	defer s.runs.Done()
	e := s.hold()
	defer e.release()
	for _, each := range e.offers {
		if busy, ok := each.Runnable.(interface{ Chores() []Chore }); ok && each.exposed {
			for _, chore := range busy.Chores() {
				e.users.Add(1)
				s.chores.Add(1)
				s.runs.Go(func() {
					defer e.release()
					defer s.chores.Add(-1)
					chore(s.alive, s.taking, s.options.Notice)
				})
			}
		}
	}
}

// refreshTokens makes a token that was replaced in its file stop working.
func (s *Service) refreshTokens() {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	e := s.hold()
	defer e.release()
	now := readTokens(e.project, s.options.Token)
	if !now.equal(e.tokens()) {
		s.replace(e.project)
	}
	if s.options.TakesTokens {
		s.tellOfTokens(now.faults)
	}
}

// tellOfTokens says once why callers are locked out, and once that they no longer are.
func (s *Service) tellOfTokens(faults error) {
	told := s.tokenFaults
	if s.tokenFaults = ""; faults != nil {
		s.tokenFaults = faults.Error()
	}
	switch {
	case s.tokenFaults == told:
	case faults == nil:
		s.options.Notice(run.Problemf("", "the callers' tokens are sound again"))
	default:
		s.options.Notice(faults)
		s.options.Notice(run.Problemf("", "until that is mended, the callers concerned are refused"))
	}
}

func (s *Service) syncStore(ctx context.Context) error {
	if s.options.Store == nil {
		return nil
	}
	s.recordValues()
	jobs := s.jobs()
	var running []run.Record
	for _, j := range jobs {
		// Most runs end before anyone could ask for them.
		if j.admitted.Load() && time.Since(j.record.Began) > upkeepEvery/2 {
			running = append(running, j.record)
		}
	}
	cancel, err := s.options.Store.Sync(ctx, running)
	for _, j := range jobs {
		if slices.Contains(cancel, j.record.ID) {
			j.cancel(nil)
		}
	}
	return err
}
