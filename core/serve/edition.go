package serve

import (
	"context"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// An edition is the project between two edits. A run ends in the edition that it began in.
type edition struct {
	project *project.Project
	offers  []*offer
	tokens  func() tokens
	// settled has the project's files as they were when last found fresh and at rest.
	settled atomic.Pointer[map[string]fs.FileInfo]
	// replaced is closed when there is a newer one.
	replaced chan struct{}
	// users counts its runs, and the Service for as long as it is the newest.
	users atomic.Int64
	close func()
}

// An offer is one thing that can be run.
type offer struct {
	Runnable
	name      string
	limits    run.Limits
	exposed   bool
	elsewhere bool
}

func (s *Service) newEdition(p *project.Project) *edition {
	engine := call.NewEngine(p)
	s.engines.Add(1)
	e := &edition{project: p, replaced: make(chan struct{})}
	e.tokens = sync.OnceValue(func() tokens { return readTokens(p, s.options.Token) })
	e.close = sync.OnceFunc(func() {
		engine.Close()
		s.engines.Done()
	})
	e.users.Store(1)
	for _, c := range p.Calls {
		each := &offer{Runnable: localCall{engine, c}, name: c.Name, limits: c.Limits, exposed: slices.Contains(p.Expose, c.Name)}
		if c.On != "" {
			each.Runnable, each.elsewhere = unreachableCall{c}, true
			if s.options.Elsewhere != nil {
				each.Runnable = s.options.Elsewhere(p, c)
			}
		}
		e.offers = append(e.offers, each)
	}
	if s.options.More != nil {
		for _, more := range s.options.More(p, s.innerOf(e, engine)) {
			about := more.Describe()
			e.offers = append(e.offers, &offer{Runnable: more, name: about.Name, limits: about.Limits, exposed: slices.Contains(p.Expose, about.Name)})
		}
	}
	return e
}

func (e *edition) release() {
	if e.users.Add(-1) == 0 {
		e.close()
	}
}

type localCall struct {
	engine *call.Engine
	call   *project.Call
}

func (l localCall) Describe() run.Callable { return call.Describe(l.call) }

func (l localCall) Run(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	return l.engine.Run(ctx, l.call, request, live)
}

type unreachableCall struct{ call *project.Call }

func (u unreachableCall) Describe() run.Callable { return call.Describe(u.call) }

func (u unreachableCall) Run(context.Context, *run.Request, run.Live) *run.Envelope {
	return notRun(run.Problemf(run.Unavailable, "it is declared on the worker %q, and this command reaches no workers", u.call.On).
		Hintf("remove on to run it here").At(u.call.At("on")))
}
