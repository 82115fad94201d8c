package node

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/lang/folder"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// A host is one run of a node.
type host struct {
	*Node
	request *run.Request
	live    run.Live
	folders map[string]*folder.Folder
	sender  *agent.Sender
	budget  *chat.Budget
	// spentBack is the part of the budget that went on what another process did for this one.
	spentBack atomic.Int64
	// sessions counts the terminal calls that are under way, and has a place for each.
	sessions sync.WaitGroup
	places   chan struct{}

	// mutex guards the rest, which sessions change from their own goroutines.
	mutex sync.Mutex
	// acted says that a program was started or a file changed, so it is no longer true that nothing ran.
	acted  bool
	report run.Report
	stderr tail
	// heldApart is the memory that the run's own process has told of.
	heldApart int
}

// Run implements [serve.Runnable].
func (n *Node) Run(ctx context.Context, request *run.Request, live run.Live) *run.Envelope {
	began := time.Now()
	h := &host{Node: n, request: request, live: live}
	if n.opens() {
		h.places = make(chan struct{}, mostSessions)
	}
	h.report.Tokens, h.budget = noTokens, chat.NewBudget(run.Limits{Tokens: n.grant.Limits.Tokens}.Narrow(request.Limits).Tokens)
	envelope := &run.Envelope{Call: n.Function.Name, Outcome: run.OK, Report: &h.report}
	result, problem := h.run(ctx, envelope)
	if envelope.Result = result; problem != nil {
		envelope.Fail(h.truthful(problem).At(n.Function.Position()))
		envelope.Started = envelope.Started && !saysNothingRan(envelope.Outcome)
	}
	envelope.Spent = h.budget.Spent() - h.spentBack.Load()
	envelope.Stderr, h.report.ElapsedMS = h.stderr.stream(), run.Milliseconds(time.Since(began))
	return envelope
}

func (h *host) run(ctx context.Context, envelope *run.Envelope) (result []byte, problem *run.Problem) {
	defer func() {
		if thrown := recover(); thrown != nil { // One run must not take a server's others with it.
			problem = run.Problemf(run.Failed, "ael has a fault of its own: %v", thrown).Hintf("report it, with this node's source")
		}
	}()
	limits := h.grant.Limits
	limits.Run = limits.Run.Narrow(h.request.Limits)
	if run.Size(len(h.request.Input)) > limits.Run.Input {
		return nil, call.TooLarge(limits.Run.Input)
	}
	inputType, _ := eval.InputType(h.Function)
	input, err := inputType.Describe().CheckInput(h.input(home.TextBytes(h.request.Input)))
	if err != nil {
		return nil, call.Misfit(err, run.BadInput)
	}
	if problem := h.runnable(); problem != nil {
		return nil, problem
	}
	if problem := h.lacks(); problem != nil {
		return nil, problem
	}
	// A first build does not count against the deadline, which could never be met otherwise.
	if problems := h.Set.Foreign.Prepare(ctx, h.reached(), h.build); len(problems) > 0 {
		return nil, problems[0]
	}
	defer h.closeFolders()
	if err := h.openFolders(); err != nil {
		return nil, run.AsProblem(err, run.Unavailable)
	}
	ctx, cancel := h.within(ctx, limits.Run.Deadline)
	defer h.sessions.Wait()
	defer cancel()
	envelope.Started, envelope.Enforced = true, enforced
	return h.evaluate(ctx, input, limits)
}

var enforced = []string{"files", "network", "deadline", "output", "memory", "depth"}

func (h *host) within(ctx context.Context, deadline run.Duration) (context.Context, context.CancelFunc) {
	if outer, has := ctx.Deadline(); has && time.Until(outer) < time.Duration(deadline) {
		if !h.opens() { // Only a session would be left to end.
			return ctx, func() {}
		}
		return context.WithCancel(ctx)
	}
	late := run.Problemf(run.Deadline, "it ran past its deadline of %s", deadline).
		Hintf("look for a loop that never ends, or raise grants.%s.limits.deadline", h.Function.Name)
	return context.WithTimeoutCause(ctx, time.Duration(deadline), late)
}

func saysNothingRan(outcome run.Outcome) bool {
	return slices.Contains([]run.Outcome{run.BadInput, run.NotStarted, run.Unavailable, run.Denied}, outcome)
}

// truthful keeps a caller from trying again what has had an effect already.
func (h *host) truthful(problem *run.Problem) *run.Problem {
	if h.acted && saysNothingRan(problem.Outcome) {
		problem.Outcome, problem.Cause = run.Failed, problem.Outcome
		problem.Message += " (" + string(problem.Cause) + ", after the node had started other work)"
	}
	return problem
}

func (h *host) openFolders() error {
	for name, granted := range h.grant.Folders {
		if granted.Write && h.Project.FolderFault(granted) == nil {
			_ = os.MkdirAll(granted.Path, 0o777) // If this fails, so does opening it.
		}
		opened, err := openFolder(h.Project, granted)
		if err != nil {
			return err
		}
		if h.folders == nil {
			h.folders = map[string]*folder.Folder{}
		}
		h.folders[name] = opened
	}
	return nil
}

func openFolder(p *project.Project, granted project.FolderGrant) (*folder.Folder, error) {
	if fault := p.FolderFault(granted); fault != nil {
		return nil, fault
	}
	opened, err := folder.Open(granted.Path, granted.Write)
	if err != nil {
		return nil, run.Problemf(run.Unavailable, "cannot open the folder that is granted: %v", err).At(granted.Position).Hintf("make it, or correct the path")
	}
	return opened, nil
}

func (h *host) closeFolders() {
	for _, opened := range h.folders {
		opened.Close()
	}
}

// A tail keeps the end of what a node and its calls wrote to standard error.
type tail struct {
	kept     []byte
	produced int64
}

const tailSize = 1 << 20

func (t *tail) write(data []byte) {
	t.produced += int64(len(data))
	if t.kept = append(t.kept, lastBytes(data)...); len(t.kept) > 2*tailSize {
		t.kept = slices.Clone(lastBytes(t.kept))
	}
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-tailSize):] }

var nothingWritten = &run.Stream{Text: new("")}

func (t *tail) stream() *run.Stream {
	if t.produced == 0 {
		return nothingWritten
	}
	kept := lastBytes(t.kept)
	return &run.Stream{Text: new(strings.ToValidUTF8(string(kept), "\uFFFD")), Kept: int64(len(kept)), Produced: t.produced}
}
