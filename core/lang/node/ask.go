package node

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/chat"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

func (h *host) Ask(ctx context.Context, question *chat.Question) *run.Envelope {
	if !slices.Contains(h.grant.Models, question.Model) {
		return refused(h.notGranted("model", question.Model))
	}
	asker := &chat.Asker{
		Project: h.Project, Name: h.Function.Name, Grant: h.grant, Budget: h.budget,
		Call: h.perform, Converse: h.converse,
		Spent: func(tokens *run.Tokens) { h.account(&run.Envelope{Started: true, Report: &run.Report{Tokens: tokens}}) },
	}
	answer, problem := asker.Ask(ctx, question)
	if problem != nil {
		return refused(problem)
	}
	return &run.Envelope{Outcome: run.OK, Result: answer}
}

// converse runs a tool server, whose log becomes the node's.
func (h *host) converse(ctx context.Context, c *project.Call, stdin io.Reader, stdout io.Writer) *run.Envelope {
	engine := call.NewEngine(h.Project)
	defer engine.Close()
	return h.account(engine.Converse(ctx, c, stdin, stdout, run.Live{Events: h.Emit}))
}

// Models names the models that the node can come to ask.
func (n *Node) Models() (names []string) {
	for _, f := range n.reachedByFamily() {
		for _, need := range f.Needs() {
			if need.Kind == check.NeedModel && !slices.Contains(names, need.Name) {
				names = append(names, need.Name)
			}
		}
	}
	return names
}

// CheckModels returns all that would keep a model from being asked, or a tool
// server from starting, on this machine. It sends nothing.
func (s *Set) CheckModels(ctx context.Context, engine *call.Engine) (problems []*run.Problem) {
	for _, name := range slices.Sorted(maps.Keys(s.Project.Models)) {
		model := s.Project.Models[name]
		confined, _, err := chat.Prepare(ctx, s.Project, model)
		if err == nil {
			err = confined.Check()
		}
		if err != nil {
			problems = append(problems, run.AsProblem(err, run.Unavailable).At(model.Position))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Project.Servers)) {
		problems = append(problems, engine.Check(ctx, s.Project.Servers[name])...)
	}
	return problems
}
