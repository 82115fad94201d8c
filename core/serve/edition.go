package serve

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// An edition is the project between two edits. A run ends in the edition that it began in.
type edition struct {
	project  *project.Project
	engine   *call.Engine
	offers   []*offer
	isWorker bool
	tokens   func() tokens
	// settled has the project's files as they were when last found fresh and at rest.
	settled atomic.Pointer[[]fspath.Stamp]
	// replaced is closed when there is a newer one.
	replaced chan struct{}
	// users counts its runs, and the Service for as long as it is the newest.
	users atomic.Int64
	close func()
}

// An offer is one thing that can be run.
type offer struct {
	Runnable
	name    string
	limits  run.Limits
	exposed bool
	// worker is empty for what runs here.
	worker string
}

func (s *Service) newEdition(p *project.Project) *edition {
	engine := call.NewEngine(p)
	s.engines.Add(1)
	e := &edition{project: p, engine: engine, isWorker: s.options.IsWorker || s.options.IsHost, replaced: make(chan struct{})}
	e.tokens = sync.OnceValue(func() tokens { return readTokens(p, s.options.Token) })
	e.close = sync.OnceFunc(func() {
		for _, each := range e.offers {
			if holder, ok := each.Runnable.(interface{ Close() }); ok {
				holder.Close()
			}
		}
		engine.Close()
		s.engines.Done()
	})
	e.users.Store(1)
	for _, c := range p.Calls {
		each := &offer{Runnable: localCall{engine, c}, name: c.Name, limits: c.Limits, exposed: s.options.IsWorker || !s.options.IsHost && slices.Contains(p.Expose, c.Name)}
		if c.On != "" && !s.options.IsWorker {
			each.Runnable, each.worker = remoteCall{localCall{engine, c}, p, s.options.Workers}, c.On
		}
		if s.options.Prepare && each.worker == "" {
			engine.Prepare(c)
		}
		e.offers = append(e.offers, each)
	}
	if s.options.More != nil {
		for _, more := range s.options.More(p, s.innerOf(e, engine)) {
			about := more.Describe()
			e.offers = append(e.offers, &offer{Runnable: more, name: about.Name, limits: about.Limits, exposed: s.options.IsHost || slices.Contains(p.Expose, about.Name)})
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
	if request.Delegation != nil {
		return l.engine.Receive(ctx, l.call, request, live)
	}
	return l.engine.Run(ctx, l.call, request, live)
}

func (l localCall) CheckInput(ctx context.Context, request *run.Request) error {
	return l.engine.CheckInput(ctx, l.call, request)
}
