package node

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/folder"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

func (h *host) Check(ctx context.Context, s *shape.Shape, data []byte, input bool) ([]byte, error) {
	return judge.Check(ctx, h.Project.Sources, s, data, input)
}

func (h *host) Folder(name string) (*folder.Folder, error) {
	if opened := h.folders[name]; opened != nil {
		return opened, nil
	}
	return nil, h.notGranted("folder", name)
}

// notGranted is what the checker has ruled out already. The run does not rely on that.
func (h *host) notGranted(kind, name string) *run.Problem {
	return run.Problemf(run.Denied, "%s is not granted the %s %s", h.Function.Name, kind, name)
}

func (h *host) Changed() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.acted = true
}

func (h *host) Emit(event run.Event) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if event.Kind == run.EventStderr {
		h.stderr.write(event.Data)
	}
	if h.live.Events != nil {
		h.live.Events(event)
	}
}

func (h *host) Call(ctx context.Context, name string, input []byte) *run.Envelope {
	if !slices.Contains(h.grant.Calls, name) {
		return refused(h.notGranted("call", name))
	}
	return h.perform(ctx, h.Project.Call(name), input)
}

func (h *host) Foreign(ctx context.Context, f *check.Function, args []byte) *run.Envelope {
	return h.Set.Foreign.Call(ctx, f, args, h.perform)
}

func refused(problem *run.Problem) *run.Envelope {
	envelope := &run.Envelope{}
	envelope.Fail(problem)
	return envelope
}

// innerRequest is made in the caller's name. The limits that mean nothing for a node itself hold for its programs.
func (h *host) innerRequest(c *project.Call, input []byte) *run.Request {
	asked := h.request.Limits
	return &run.Request{
		Caller: h.request.Caller, Who: h.request.Who, Traceparent: h.request.Traceparent, Call: c.Name, Input: input,
		Limits: run.Limits{Grace: asked.Grace, CPU: asked.CPU, Processes: asked.Processes, Temp: asked.Temp, Tokens: h.budget.Left()},
	}
}

// build is not a thing that the node has done, so it is neither reported nor shown.
func (h *host) build(ctx context.Context, c *project.Call, _ []byte) *run.Envelope {
	return h.inner(ctx, c, &run.Request{Caller: h.request.Caller, Who: h.request.Who}, run.Live{})
}

// perform runs a call, whose logs become the node's.
func (h *host) perform(ctx context.Context, c *project.Call, input []byte) *run.Envelope {
	return h.account(h.inner(ctx, c, h.innerRequest(c, input), run.Live{Approve: h.live.Approve, WholeResult: true, Events: func(event run.Event) {
		if event.Kind == run.EventStderr || event.Kind == run.EventStdout && call.LogsToStdout(c) {
			h.Emit(run.Event{Kind: run.EventStderr, Data: event.Data})
		}
	}}))
}

// account adds a call's cost to the node's report.
func (h *host) account(envelope *run.Envelope) *run.Envelope {
	if problem := envelope.Error; problem != nil && (saysNothingRan(envelope.Outcome) && strings.HasPrefix(problem.Position, call.InputPosition) || envelope.Started) {
		problem.Position, problem.Excerpt = "", "" // The line of the .ael file says more.
	}
	h.budget.Charge(envelope.Spent)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.acted = h.acted || envelope.Started
	if report := envelope.Report; envelope.Started && report != nil {
		h.report.CPUMS = combine(h.report.CPUMS, report.CPUMS, func(a, b float64) float64 { return a + b })
		h.report.PeakMemory = combine(h.report.PeakMemory, report.PeakMemory, func(a, b int64) int64 { return max(a, b) })
		h.report.Tokens = addTokens(h.report.Tokens, report.Tokens)
	}
	if envelope.Outcome == run.Unknown { // Its report was lost with its result.
		h.report.Tokens = run.UnknownTokens()
	}
	return envelope
}

func combine[T any](a, b *T, join func(T, T) T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(join(*a, *b))
}

// noTokens is what a node has used until it starts a program. All runs share it.
var noTokens = func() *run.Tokens {
	zero := &run.TokenCount{Status: run.TokensReported, Count: new(int64(0))}
	return &run.Tokens{Input: zero, Output: zero, Total: zero}
}()

func addTokens(a, b *run.Tokens) *run.Tokens {
	switch b {
	case nil:
		return run.UnknownTokens()
	case noTokens:
		return a
	}
	return &run.Tokens{Input: addCounts(a.Input, b.Input), Output: addCounts(a.Output, b.Output), Total: addCounts(a.Total, b.Total)}
}

// addCounts is as sure as its least sure part.
func addCounts(a, b *run.TokenCount) *run.TokenCount {
	if b == nil || a.Count == nil || b.Count == nil {
		return &run.TokenCount{Status: run.TokensUnknown}
	}
	sum := &run.TokenCount{Status: a.Status, Count: new(*a.Count + *b.Count)}
	if b.Status == run.TokensEstimated {
		sum.Status = b.Status
	}
	return sum
}
