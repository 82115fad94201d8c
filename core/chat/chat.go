// Package chat asks a model one question: it takes turns with the model, runs
// the tools that it asks for, and holds it to a budget.
//
// It names no provider. A pack translates each turn, and another speaks to tool servers.
package chat

import (
	"context"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/call/mask"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Question is one ask.
type Question struct {
	Model, System, Text string
	// Calls and Servers name what is offered as tools.
	Calls, Servers []string
	// Answer is nil for plain text.
	Answer *shape.Shape
}

// An Asker is one run of a node, as far as a question needs it.
type Asker struct {
	Project *project.Project
	// Name is the node's.
	Name   string
	Grant  *project.Grant
	Budget *Budget
	// Call runs a call, and Converse a tool server. Both count what it costs.
	Call     func(ctx context.Context, c *project.Call, input []byte) *run.Envelope
	Converse func(ctx context.Context, c *project.Call, stdin io.Reader, stdout io.Writer) *run.Envelope
	// Spent is told of each turn that the model may have worked on.
	Spent func(*run.Tokens)
}

// Prepare finds a model's pack and reads its key.
func Prepare(ctx context.Context, p *project.Project, model project.Model) (confined *Confined, key string, err error) {
	pack, err := packs.Find(ctx, p, model.Pack)
	if err == nil && pack.Kind != "model" {
		err = run.Problemf(run.Unavailable, "%s is a %s pack, not a model pack", pack.Name, pack.Kind).Hintf("name a pack whose kind is model")
	}
	if err == nil {
		confined, err = confineModel(p, pack, model)
	}
	if err == nil && model.KeySecret != "" {
		key, err = p.ReadSecret(model.KeySecret)
	}
	if err != nil {
		return nil, "", run.AsProblem(err, run.Unavailable).At(model.Position)
	}
	return confined, strings.TrimSpace(key), nil
}

type conversation struct {
	*Asker
	*Question
	model   project.Model
	link    *link
	turn    turn
	secrets mask.Secrets
	// performers are keyed by the name that the model knows a tool by.
	performers map[string]performer
	servers    []*server
}

// Ask gives the answer as JSON, which is for the caller to check against its type.
func (a *Asker) Ask(ctx context.Context, q *Question) ([]byte, *run.Problem) {
	c := &conversation{Asker: a, Question: q, model: a.Project.Models[q.Model], performers: map[string]performer{}}
	answer, err := c.hold(ctx)
	if err != nil {
		problem := run.AsProblem(err, run.Unavailable)
		problem.Message, problem.Hint = c.secrets.Text(problem.Message), c.secrets.Text(problem.Hint)
		return nil, problem
	}
	if c.secrets.InJSON(answer) != "" {
		return nil, run.Problemf(run.BadOutput, "the answer holds the model's key").Hintf("find out why %s sends it back", c.model.URL)
	}
	return answer, nil
}

func (c *conversation) hold(ctx context.Context) ([]byte, error) {
	pack, key, err := Prepare(ctx, c.Project, c.model)
	if err != nil {
		return nil, err
	}
	if key != "" {
		c.secrets.Add(c.model.KeySecret, key)
	}
	c.turn = turn{URL: c.model.URL, Model: c.model.Name, Key: key, Messages: []message{{Role: "system", Text: c.System}, {Role: "user", Text: c.Text}}}
	if c.Answer != nil {
		c.turn.Answer = string(c.Answer.JSONSchema(shape.SchemaOptions{Object: true}))
	}
	defer c.stopServers()
	if err := c.offerTools(ctx); err != nil {
		return nil, err
	}
	if c.link, err = dial(ctx, pack); err != nil {
		return nil, err
	}
	defer c.link.close()
	return c.takeTurns(ctx)
}

func (c *conversation) takeTurns(ctx context.Context) ([]byte, error) {
	for taken := int64(1); ; taken++ {
		said, err := c.takeTurn()
		switch {
		case err != nil:
			return nil, err
		case len(said.Uses) == 0:
			return c.answer(said.Text)
		case taken == c.Grant.Limits.Turns: // No turn is left to show the tools' outcomes in, so they are not run.
			return nil, c.exceeded("turns", "it has given no answer in %d turns", taken)
		}
		c.turn.Messages = append(c.turn.Messages, said.message())
		for _, asked := range said.Uses {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c.turn.Messages = append(c.turn.Messages, message{Role: "tool", Answers: asked.ID, Text: c.perform(ctx, asked)})
		}
	}
}

func (c *conversation) takeTurn() (*reply, error) {
	input := estimate(c.turn.Messages, c.turn.Tools, c.turn.Answer)
	if c.turn.Most = c.Budget.reserve(input, c.model.ReplyTokens); c.turn.Most == 0 {
		return nil, c.exceeded("tokens", "the next turn would send about %d tokens, and the run has too few left: %s", input, c.Budget)
	}
	said := c.link.ask("Complete", c.turn)
	tokens, spent := cost(input, said)
	overdrawn := c.Budget.settle(input+c.turn.Most, spent)
	if tokens != nil {
		c.Spent(tokens)
	}
	switch {
	case said.Fault != nil:
		return nil, said.Fault.problem()
	case overdrawn, said.Cut && c.turn.Most < c.model.ReplyTokens:
		return nil, c.exceeded("tokens", "the run has used up its tokens: %s", c.Budget)
	case said.Cut:
		problem := c.exceeded("tokens", "the reply was cut at %d tokens", c.turn.Most)
		return nil, problem.Hintf("ask for less, or raise models.%s.replyTokens", c.Model)
	}
	return said, nil
}

func (c *conversation) exceeded(limit, format string, args ...any) *run.Problem {
	problem := run.Problemf(run.Limit, format, args...).Hintf("ask for less, or raise grants.%s.limits.%s", c.Name, limit)
	if problem.Limit = limit; limit == "tokens" && c.Budget.limit < c.Grant.Limits.Tokens {
		problem.Hint = "ask for less, or raise the lower limit that came with the request: --limit, or what the run that sent this one has left"
	}
	return problem
}

func (c *conversation) answer(text string) ([]byte, error) {
	if c.Answer == nil {
		return json.Marshal(text)
	}
	answer := jsontext.Value(text)
	if c.Answer.Wrapped() {
		var members map[string]jsontext.Value
		_ = json.Unmarshal(answer, &members) // Then there is no such member.
		answer = members[shape.ResultField]
	}
	if !answer.IsValid() {
		return nil, run.Problemf(run.BadOutput, "the answer is not the JSON object that was asked for: %.200q", c.secrets.Text(text)).
			Hintf("use a model that follows a JSON Schema, or ask<text>")
	}
	return answer, nil
}
