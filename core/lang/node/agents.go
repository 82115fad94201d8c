package node

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// evaluate runs the component where it is placed, and then waits for what it has sent.
func (h *host) evaluate(ctx context.Context, input []byte, limits project.GrantLimits) (result []byte, problem *run.Problem) {
	routes := h.routes()
	if len(routes) > 0 && h.back == nil {
		ctx = context.WithValue(ctx, senderKey{}, h)
		h.sender = agent.NewSender(ctx, h.logs())
		defer func() {
			h.sessions.Wait() // A subagent that is ending may still send.
			if failure := h.sender.Wait(); problem == nil && failure != nil {
				result, problem = nil, whyEnded(ctx, failure)
			}
		}()
		for _, route := range routes {
			if err := h.sender.Resume(route, h.request.Who.Tenant); err != nil {
				return nil, run.AsProblem(err, run.Unavailable)
			}
		}
	}
	if h.apart() {
		return h.runApart(ctx, input, limits)
	}
	return h.runHere(ctx, h.Function, input, limits)
}

// whyEnded prefers the end of the run itself to what that did to its parts.
func whyEnded(ctx context.Context, problem *run.Problem) *run.Problem {
	if cause := context.Cause(ctx); cause != nil && cause != ctx.Err() { //nolint:errorlint // It asks whether a cause was given.
		return run.AsProblem(cause, run.Cancelled)
	}
	return problem
}

// logs is how a receiver is joined to the run.
func (h *host) logs() run.Live {
	return run.Live{Approve: h.live.Approve, Events: func(event run.Event) {
		if event.Kind == run.EventStderr {
			h.Emit(event)
		}
	}}
}

// onward is a request in the name of this run's caller. It has no credential.
func (h *host) onward(name string, input []byte) *run.Request {
	return &run.Request{
		Caller: run.Credential{Channel: h.request.Caller.Channel}, Who: h.request.Who, Traceparent: h.request.Traceparent, Call: name, Input: input,
		Limits: run.Limits{Tokens: h.budget.Left()},
	}
}

func (h *host) Send(ctx context.Context, connection string, value []byte, item func([]byte)) *run.Envelope {
	return h.send(ctx, h.onward(connection, value), item)
}

func (h *host) send(ctx context.Context, request *run.Request, item func([]byte)) *run.Envelope {
	live := run.Live{Approve: h.live.Approve, Events: func(event run.Event) {
		if event.Kind == run.EventStderr {
			h.Emit(event)
		} else if event.Kind == run.EventItem && item != nil {
			item(event.Data)
		}
	}}
	if h.back != nil {
		return h.askBack(ctx, request, live)
	}
	route := h.routes()[request.Call]
	if route == nil {
		return refused(h.notGranted("edge", request.Call))
	}
	envelope := h.sender.Send(ctx, route, request, live)
	if route.Mode.Later() && string(envelope.Result) == "true" {
		h.Changed()
	}
	return envelope
}

// askBack takes a cost from this process's budget. The one that answers has counted it for the run.
func (h *host) askBack(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	envelope := h.back(ctx, request, live)
	h.budget.Charge(envelope.Spent)
	h.spentBack.Add(envelope.Spent)
	return envelope
}

// accountFor adds another component's cost, and keeps the place of its problem.
func (h *host) accountFor(envelope *run.Envelope) *run.Envelope {
	h.account(&run.Envelope{Outcome: envelope.Outcome, Started: envelope.Started, Report: envelope.Report, Spent: envelope.Spent})
	return envelope
}

type senderKey struct{}

// accounted holds each delivery to the tokens that its run has left, and adds the cost to that run, unless that has ended and left the value in store.
func accounted(carry agent.Carrier) agent.Carrier {
	return func(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
		h, sent := ctx.Value(senderKey{}).(*host)
		if !sent {
			return carry(ctx, request, live)
		}
		request.Limits.Tokens = min(request.Limits.Tokens, h.budget.Left())
		return h.accountFor(carry(ctx, request, live))
	}
}

func (h *host) Caller() run.Identity { return h.request.Who }

// mostSubagents bounds those of a run, at any depth, that have been spawned and not awaited.
const mostSubagents = 64

// A family counts a run's subagents, and what they hold. It travels in the context.
type family struct {
	size   atomic.Int64
	memory memory
}

// A parent holds the places of one component's own subagents, until it ends.
type parent struct {
	*family
	children atomic.Int64
}

type parentKey struct{}

// asParent gives the context for a component's subagents, and how to end them.
func (h *host) asParent(ctx context.Context, limits project.GrantLimits) (context.Context, func()) {
	p := &parent{}
	if outer, ok := ctx.Value(parentKey{}).(*parent); ok {
		p.family = outer.family
	} else {
		p.family = &family{memory: memory{budget: int(limits.Run.Memory), elsewhere: h.memoryElsewhere(ctx)}}
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, parentKey{}, p))
	return ctx, func() {
		cancel()
		p.size.Add(-p.children.Swap(0))
	}
}

func (h *host) runHere(ctx context.Context, f *check.Function, input []byte, limits project.GrantLimits) ([]byte, *run.Problem) {
	if f.Syntax.Keyword != "node" {
		var end func()
		ctx, end = h.asParent(ctx, limits)
		defer end()
	}
	if !f.IsSubagent() {
		return h.compiled().RunChecked(ctx, f, input, h, limits)
	}
	return h.compiled().Run(ctx, f, input, h, limits)
}

func takePlace(ctx context.Context) (leave func(), refusal *run.Problem) {
	p := ctx.Value(parentKey{}).(*parent)
	if p.size.Add(1) > mostSubagents {
		p.size.Add(-1)
		refusal = run.Problemf(run.Limit, "%d subagents have been spawned and not awaited", mostSubagents).Hintf("await some before spawning more")
		refusal.Limit = "subagents"
		return nil, refusal
	}
	p.children.Add(1)
	return func() {
		if p.children.Add(-1) >= 0 { // Else its parent has ended, and given it back.
			p.size.Add(-1)
		}
	}, nil
}

func (h *host) Spawn(ctx context.Context, name string, args [][]byte, left project.GrantLimits) (func() *run.Envelope, *run.Problem) {
	leave, refusal := takePlace(ctx)
	if refusal != nil {
		return nil, refusal
	}
	subagent := h.components[name]
	ended := make(chan struct{})
	var envelope *run.Envelope
	var release func()
	h.sessions.Go(func() {
		defer close(ended)
		envelope, release = h.holdResult(ctx, h.runSubagent(ctx, subagent, inputOf(subagent.Function, args...), left))
	})
	return func() *run.Envelope {
		<-ended
		release()
		leave()
		return envelope
	}, nil
}

func (h *host) runSubagent(ctx context.Context, subagent *Node, input []byte, left project.GrantLimits) (envelope *run.Envelope) {
	defer func() {
		if thrown := recover(); thrown != nil {
			envelope = refused(run.Problemf(run.Failed, "ael has a fault of its own: %v", thrown).Hintf("report it, with this subagent's source"))
		}
	}()
	if !subagent.Function.Syntax.Isolated {
		result, problem := h.runHere(ctx, subagent.Function, input, left)
		if problem != nil {
			return refused(problem)
		}
		return &run.Envelope{Outcome: run.OK, Result: result}
	}
	request := h.onward(subagent.Function.Name, input)
	if request.Limits = left.Run.Narrow(request.Limits); h.back != nil {
		return h.askBack(ctx, request, h.logs())
	}
	return h.accountFor(subagent.Run(ctx, request, h.logs()))
}

// inputOf is what a component takes, given the JSON of each argument.
func inputOf(f *check.Function, args ...[]byte) []byte {
	if _, direct := eval.InputType(f); direct {
		return args[0]
	}
	var members [][]byte
	for i, arg := range args {
		if string(arg) != "null" || f.Params[i].Type.Present() == f.Params[i].Type {
			members = append(members, slices.Concat([]byte(`"`+f.Params[i].Name+`":`), arg))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}
