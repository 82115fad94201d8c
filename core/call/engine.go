// Package call performs one call: it checks the input, binds it to the planned
// command, runs that in a box, and decodes and checks the output.
//
// Whatever happens ends in one outcome. Who may call, and what is recorded, is
// left to package serve.
package call

import (
	"context"
	"sync"
	"time"

	"github.com/ael-lang/ael/core/call/mask"
	"github.com/ael-lang/ael/core/call/stage"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/trust"
	"github.com/ael-lang/ael/schemas/run"
)

// An Engine runs the calls of one project, any number at once.
type Engine struct {
	project                   *project.Project
	planner                   *plans.Planner
	private, frozen, writable []string
	// trusted says that the user lets this project run where it cannot be confined.
	trusted bool

	mutex sync.Mutex
	pools map[*project.Call]*plannedPool
	// runs counts the first few runs of each warm call.
	runs map[*project.Call]int

	// No run waits while processes are prepared in the background, or are closing.
	background, closing sync.WaitGroup
	preparing           context.Context
	stopPreparing       context.CancelFunc
}

// NewEngine starts nothing until a call is run.
func NewEngine(p *project.Project) *Engine {
	preparing, stop := context.WithCancel(context.Background())
	return &Engine{
		project: p, planner: plans.New(p), private: p.Private(), frozen: p.Frozen(), writable: p.Writable(),
		preparing: preparing, stopPreparing: stop, runs: map[*project.Call]int{},
		trusted: trust.Unconfined(p.Dir) && !p.Drafting, pools: map[*project.Call]*plannedPool{},
	}
}

// An attempt is one run of a call, on its way from request to envelope.
type attempt struct {
	*Engine
	call    *project.Call
	request *run.Request
	live    run.Live
	limits  run.Limits

	// input is checked, and has its paths made absolute.
	input    fields
	secrets  mask.Secrets
	paths    stage.Set
	events   events
	plan     *plans.Plan
	envelope run.Envelope
}

// Run fills in all of the envelope but its id, with nothing of the report hidden.
func (e *Engine) Run(ctx context.Context, c *project.Call, request *run.Request, live run.Live) *run.Envelope {
	began := time.Now()
	a := e.newAttempt(c, request, live)
	defer a.paths.Close()
	if err := a.perform(ctx); err != nil {
		a.envelope.Fail(a.problem(ctx, err))
	}
	a.envelope.Report.ElapsedMS = run.Milliseconds(time.Since(began))
	return &a.envelope
}

func (e *Engine) newAttempt(c *project.Call, request *run.Request, live run.Live) *attempt {
	return &attempt{
		Engine: e, call: c, request: request, live: live, limits: c.Limits.Narrow(request.Limits),
		paths:    stage.Set{Private: e.private, Frozen: e.frozen, Writable: e.writable},
		events:   events{to: live.Events},
		envelope: run.Envelope{Call: c.Name, Outcome: run.OK, Report: &run.Report{Tokens: run.UnknownTokens()}},
	}
}

func (a *attempt) perform(ctx context.Context) error {
	asGiven, err := a.checkInput(ctx)
	if err != nil {
		return err
	}
	if a.input, err = a.grantPaths(asGiven); err != nil {
		return err
	}
	bound, err := a.bind()
	if err != nil {
		return err
	}
	if a.plan, err = a.planFor(ctx, a.mayBeUnconfined()); err != nil {
		return err
	}
	if err := a.confirm(ctx, asGiven); err != nil {
		return err
	}
	return a.execute(ctx, bound)
}

func (a *attempt) mayBeUnconfined() bool { return a.trusted || a.call.Permissions.Unconfined }

func (a *attempt) planFor(ctx context.Context, trusted bool) (*plans.Plan, error) {
	return a.planner.Plan(ctx, a.call, plans.Options{Memory: a.limits.Memory, Trusted: trusted})
}

// problem is what the caller is told of an error.
func (a *attempt) problem(ctx context.Context, err error) *run.Problem {
	fallback := run.Unavailable
	if a.envelope.Started {
		fallback = run.Failed
	}
	problem := run.AsProblem(err, fallback)
	if ctx.Err() != nil && !a.envelope.Started {
		problem = a.interruption(ctx)
	}
	for _, text := range []*string{&problem.Message, &problem.Hint, &problem.Trace, &problem.Path, &problem.Type} {
		*text = validText(a.secrets.Text(*text))
	}
	return problem.At(a.call.At(""))
}
