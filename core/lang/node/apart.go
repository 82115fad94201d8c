package node

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/lang"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/schemas/run"
)

// ApartCommand is the command of ael-serve that calls [ServeApart].
const ApartCommand = "component"

// approval is what a process asks back for when a call needs a person's yes. No component can have that name.
const approval = "approve?"

// A setup is all that a component's process is told. It reads no file of the
// project, so it runs just what its parent has checked.
type setup struct {
	Project           *project.Project
	Keys, Authorities []string
	Sources           []lang.Source
}

// apart says whether the component needs a process other than this one.
func (n *Node) apart() bool {
	if n.back != nil {
		return false
	}
	placement := n.Placement(n.Function)
	return n.Function.Syntax.Isolated || placement != nil && placement.Host == nil
}

func (n *Node) newProcess() *agent.Process {
	process := &agent.Process{Path: home.Helper("ael-serve"), Args: []string{ApartCommand, n.Function.Name}, Setup: func() *run.Request {
		told, _ := json.Marshal(setup{n.Project, n.Project.Keys, n.Project.Authorities, lang.Sources(n.Program)}) // The project came as JSON.
		return &run.Request{Input: told}
	}}
	if n.Function.Syntax.Isolated {
		process.Policy = n.policy
	}
	return process
}

func (n *Node) policy() box.Policy {
	p := n.Project
	policy := box.Policy{Isolate: true, Project: p.Dir, Private: p.Private(), Frozen: p.Frozen(), Writable: p.Writable()}
	policy.Read = []string{filepath.Dir(n.process.Path)}
	for _, granted := range n.grant.Folders {
		if granted.Write {
			policy.Write = append(policy.Write, granted.Path)
		} else {
			policy.Read = append(policy.Read, granted.Path)
		}
	}
	return policy
}

// canIsolate tries once in a process, unless that fails.
func canIsolate() error {
	if isolationWorks.Load() {
		return nil
	}
	trial, err := box.Open(box.Policy{Isolate: true})
	if err == nil {
		isolationWorks.Store(true)
		trial.Close()
	}
	return err
}

var isolationWorks atomic.Bool

func (s *Set) isolationFaults() (faults []*run.Problem) {
	for _, f := range s.Program.Functions {
		if !f.Syntax.Isolated && !f.Syntax.Sandbox {
			continue
		}
		if err := canIsolate(); err != nil {
			faults = append(faults, run.AsProblem(err, run.Unavailable).At(f.Position()))
		}
	}
	return faults
}

// runnable refuses, before anything runs, what this machine cannot do as it is declared.
func (n *Node) runnable() *run.Problem {
	switch {
	case n.back != nil:
	case n.onNetwork(n.Function):
		return run.Problemf(run.Unavailable, "the deployment %s places it on the network, where only its edges reach it", n.Deployment.Name).
			Hintf("run an agent that connects to it, or leave out --deployment")
	case n.isolates():
		if err := canIsolate(); err != nil {
			return run.AsProblem(err, run.Unavailable)
		}
	}
	return nil
}

// runApart has the component's process run it. What that sends and spawns comes back here.
func (h *host) runApart(ctx context.Context, input []byte, limits project.GrantLimits) ([]byte, *run.Problem) {
	process := h.process
	if h.Function.IsSubagent() {
		process = h.newProcess()
		defer process.Close()
	}
	ctx, end := h.asParent(ctx, limits)
	defer end()
	request := h.onward(h.Function.Name, input)
	request.Limits = h.request.Limits.Narrow(request.Limits) // The process knows the component's own.
	var asking sync.RWMutex
	envelope := h.accountFor(process.Ask(ctx, request, run.Live{Events: h.Emit}, func(ctx context.Context, asked *run.Request, live run.Live) *run.Envelope {
		if !asking.TryRLock() {
			return refused(run.Problemf(run.Cancelled, "the run has ended"))
		}
		defer asking.RUnlock()
		return h.answer(ctx, asked, live)
	}))
	end()
	asking.Lock() // For good: nothing more is sent in this run's name.
	h.forgetMemory(ctx)
	switch envelope.Outcome {
	case run.OK:
		return envelope.Result, nil
	case run.Cancelled:
		return nil, whyEnded(ctx, envelope.Error)
	default:
		return nil, envelope.Error
	}
}

// answer trusts the process with nothing: the caller is this run's, and only declared edges and subagents are reached.
func (h *host) answer(ctx context.Context, asked *run.Request, live run.Live) *run.Envelope {
	if asked.Call == approval && !h.Function.Syntax.Isolated {
		return agent.Answer(h.live.Approve != nil && h.live.Approve(ctx, string(asked.Input)))
	}
	if asked.Call == memoryQuestion && h.Function.Syntax.Keyword != "node" {
		return h.answerMemory(ctx, asked.Input)
	}
	subagent := h.components[asked.Call]
	if subagent == nil || !subagent.Function.Syntax.Isolated ||
		!slices.ContainsFunc(h.inside(), func(f *check.Function) bool { return slices.Contains(f.Spawns(), subagent.Function) }) {
		request := h.onward(asked.Call, asked.Input)
		request.Limits = request.Limits.Narrow(run.Limits{Tokens: asked.Limits.Tokens})
		return h.send(ctx, request, func(item []byte) { live.Events(run.Event{Kind: run.EventItem, Data: item}) })
	}
	leave, refusal := takePlace(ctx)
	if refusal != nil {
		return refused(refusal)
	}
	defer leave()
	return h.runSubagent(ctx, subagent, asked.Input, project.GrantLimits{Run: h.grant.Limits.Run.Narrow(asked.Limits)})
}

// ServeApart is a component's process, until its input ends. Open gives it a
// service for its calls, unless it is isolated, and how to close that.
func ServeApart(name string, in io.ReadCloser, out io.Writer, open func(*project.Project, serve.Options) (func(), error)) {
	var component *Node
	closeService := func() {}
	agent.NewLink(in, out, func() { in.Close() }).Serve(func(ctx context.Context, request *run.Request, live run.Live, back agent.Carrier) *run.Envelope {
		if request.Call != "" {
			asked := *component
			asked.back = back
			live.Approve = func(ctx context.Context, question string) bool {
				return string(back(ctx, &run.Request{Call: approval, Input: []byte(question)}, run.Live{}).Result) == "true"
			}
			return brief(asked.Run(ctx, request, live))
		}
		s, err := setFrom(request.Input)
		if err != nil {
			return refused(run.AsProblem(err, run.Unavailable))
		}
		find := func(_ *project.Project, inner serve.Inner) []serve.Runnable {
			all := s.unwired(inner)
			component = all[slices.IndexFunc(all, func(n *Node) bool { return n.Function.Name == name })]
			s.wire(all)
			return nil
		}
		if s.component(name).Syntax.Isolated {
			find(nil, nil)
		} else if opened, err := open(s.Project, serve.Options{More: find}); err != nil {
			return refused(run.AsProblem(err, run.Unavailable))
		} else {
			closeService = opened
		}
		return agent.Answer(true)
	})
	closeService()
}

// brief leaves out of a process's envelope what its parent knows already, or would add nothing to its report.
func brief(envelope *run.Envelope) *run.Envelope {
	if report := envelope.Report; report.Tokens == noTokens && report.CPUMS == nil && report.PeakMemory == nil {
		envelope.Report = nil
	}
	envelope.Call, envelope.Enforced = "", nil
	return envelope
}

func setFrom(data []byte) (*Set, error) {
	var told setup
	if err := json.Unmarshal(data, &told); err != nil {
		return nil, err
	}
	p := told.Project
	p.Keys, p.Authorities = told.Keys, told.Authorities
	program, err := lang.LoadSources(p, describeCalls(p), told.Sources)
	if err != nil {
		return nil, err
	}
	return newSet(p, program, nil), nil
}
