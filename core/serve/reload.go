package serve

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// current returns the edition of the project as it is on disk, or the last
// good one. The caller releases it.
func (s *Service) current() *edition {
	e := s.hold()
	if s.options.Reload == nil || e.untouched() || e.project.Fresh() {
		return e
	}
	e.release()
	s.reload(false)
	return s.hold()
}

func (s *Service) hold() *edition {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.edition.users.Add(1)
	return s.edition
}

// A brokenEdit keeps each run from compiling, and each fault from being told, again.
type brokenEdit struct {
	files map[string]string
	fault string
	tried time.Time
}

// The fault may be in a file that the last good project did not include, so
// it is also tried again from time to time.
const retryBrokenEdit = 2 * time.Second

func (s *Service) reload(retry bool) {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	old := s.hold()
	defer old.release()
	if old.settle() {
		s.mended()
		return
	}
	files := fingerprints(old.project)
	if due := retry && time.Since(s.broken.tried) > retryBrokenEdit; maps.Equal(files, s.broken.files) && !due {
		return
	}
	p, err := s.options.Reload(context.Background())
	if err != nil {
		if err.Error() != s.broken.fault {
			s.options.Notice(err)
			s.options.Notice(run.Problemf("", "still serving the project as it was before this edit"))
		}
		s.broken = brokenEdit{files: files, fault: err.Error(), tried: time.Now()}
		return
	}
	s.replace(p)
	s.mended()
}

func (s *Service) mended() {
	if s.broken.fault != "" {
		s.options.Notice(run.Problemf("", "the project is sound again, and is served as it is now"))
	}
	s.broken = brokenEdit{}
}

// replace makes p the newest edition. Its caller holds reloading.
func (s *Service) replace(p *project.Project) {
	next := s.newEdition(p)
	s.mutex.Lock()
	old := next
	if s.taking.Err() == nil {
		old, s.edition = s.edition, next
	}
	s.mutex.Unlock()
	close(old.replaced)
	old.release()
}

func fingerprints(p *project.Project) map[string]string {
	now := map[string]string{}
	for path := range p.MadeFrom {
		now[path] = project.FingerprintFile(path)
	}
	return now
}

// A second edit within a file system's tick would leave a file's time as it was.
const coarsestTick = 2 * time.Second

// settle checks that the edition is fresh. If its files are at rest too, then
// from now on a look at their times will do, which spares each run reading them.
func (e *edition) settle() (fresh bool) {
	var stamps []fspath.Stamp
	atRest := true
	for path := range e.project.MadeFrom {
		stamp := fspath.StampOf(path)
		stamps = append(stamps, stamp)
		atRest = atRest && time.Since(time.Unix(0, stamp.Changed)).Abs() > coarsestTick
	}
	if fresh = e.project.Fresh(); fresh && atRest {
		e.settled.Store(&stamps)
	} else {
		e.settled.Store(nil)
	}
	return fresh
}

func (e *edition) untouched() bool {
	stamps := e.settled.Load()
	return stamps != nil && !slices.ContainsFunc(*stamps, func(then fspath.Stamp) bool { return fspath.StampOf(then.Path) != then })
}

// Watch implements [run.Runner].
func (s *Service) Watch(ctx context.Context, caller run.Credential, changed func()) error {
	for {
		e := s.hold()
		_, err := e.identify(caller)
		e.release()
		if err != nil {
			return err
		}
		changed()
		select {
		case <-e.replaced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
