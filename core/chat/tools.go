package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A performer runs a tool on what the model wrote. It gives a result as JSON, or else a problem.
type performer func(ctx context.Context, arguments string) (jsontext.Value, *run.Problem)

func (c *conversation) offerTools(ctx context.Context) error {
	for _, name := range c.Calls {
		if !slices.Contains(c.Grant.Tools, name) {
			return run.Problemf(run.Denied, "%s is not granted the tool %s", c.Name, name)
		}
		declared := c.Project.Call(name)
		input := declared.Input.JSONSchema(shape.SchemaOptions{Input: true, Object: true})
		if err := c.offer(tool{name, declared.Description, string(input)}, c.callPerformer(declared)); err != nil {
			return err
		}
	}
	for _, name := range c.Servers {
		if err := c.offerServer(ctx, c.Project.Servers[name]); err != nil {
			problem := run.AsProblem(err, run.Unavailable)
			problem.Message = "the server " + name + ": " + problem.Message
			return problem
		}
	}
	return nil
}

func (c *conversation) offerServer(ctx context.Context, declared *project.Call) error {
	s, err := c.startServer(ctx, declared)
	if err != nil {
		return err
	}
	c.servers = append(c.servers, s)
	listed, problem := s.ask("List", use{})
	if problem != nil {
		return problem
	}
	granted, names := c.Grant.ToolsOf(declared.Name), []string{}
	for _, each := range listed.Tools {
		own := each.Name
		if names = append(names, own); slices.Contains(granted, own) || slices.Contains(granted, project.EveryTool) {
			each.Name = declared.Name + "__" + own
			if err := c.offer(each, s.performer(own)); err != nil {
				return err
			}
		}
	}
	for _, name := range granted {
		if name != project.EveryTool && !slices.Contains(names, name) {
			return run.Problemf(run.Unavailable, "it has no tool named %q", name).At(c.Grant.Position).Hintf("%s", project.Suggest(name, names))
		}
	}
	return nil
}

func (c *conversation) offer(offered tool, perform performer) error {
	offered.Name = plainName(offered.Name)
	if c.performers[offered.Name] != nil {
		return run.Problemf(run.Unavailable, "two tools would both be known to the model as %s", offered.Name).Hintf("offer only one of them")
	}
	c.performers[offered.Name], c.turn.Tools = perform, append(c.turn.Tools, offered)
	return nil
}

// plainName keeps to what providers take as a tool's name.
func plainName(name string) string {
	return fmt.Sprintf("%.64s", strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name))
}

func (c *conversation) callPerformer(declared *project.Call) performer {
	return func(ctx context.Context, arguments string) (jsontext.Value, *run.Problem) {
		input, err := declared.Input.UnwrapInput([]byte(arguments))
		if err != nil {
			return nil, call.Misfit(err, run.BadInput)
		}
		envelope := c.Call(ctx, declared, input)
		if envelope.Outcome != run.OK {
			envelope.Error.Outcome = envelope.Outcome
		}
		return envelope.Result, envelope.Error
	}
}

// A toolOutcome is what the model is told. It has no log, trace or place in the project.
type toolOutcome struct {
	Outcome run.Outcome    `json:"outcome"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   string         `json:"error,omitempty"`
	Path    string         `json:"path,omitempty"`
}

func (c *conversation) perform(ctx context.Context, asked use) string {
	var result jsontext.Value
	problem := run.Problemf(run.Denied, "no tool named %.100q is offered", asked.Name)
	if c.secrets.InJSON([]byte(asked.Arguments)) != "" {
		problem = run.Problemf(run.Denied, "the arguments hold the model's key")
	} else if perform := c.performers[asked.Name]; perform != nil {
		result, problem = perform(ctx, asked.Arguments)
	}
	told := toolOutcome{Outcome: run.OK, Result: result}
	if problem != nil {
		told = toolOutcome{Outcome: problem.Outcome, Error: problem.Message, Path: problem.Path}
	}
	text, _ := json.Marshal(told, jsontext.AllowInvalidUTF8(true)) // A result has been checked.
	return string(text)
}
