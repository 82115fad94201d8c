package call

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// TooLarge is the refusal of an input past its size limit.
func TooLarge(limit run.Size) *run.Problem {
	problem := run.Problemf(run.BadInput, "the input is larger than its limit of %s", limit).
		Hintf("send less, raise limits.input, or pass a file through paths")
	problem.Limit = "input"
	return problem
}

// checkInput returns the input with its defaults filled in.
func (a *attempt) checkInput(ctx context.Context) (fields, error) {
	if run.Size(len(a.request.Input)) > a.limits.Input {
		return nil, TooLarge(a.limits.Input)
	}
	given := home.TextBytes(a.request.Input)
	if a.call.Input == nil {
		if compact := string(bytes.Join(bytes.Fields(given), nil)); compact != "" && compact != "{}" && compact != "null" {
			return nil, run.Problemf(run.BadInput, "%s takes no input", a.call.Name).Hintf("send none, or declare its input")
		}
		return nil, nil
	}
	if len(bytes.TrimSpace(given)) == 0 {
		given = []byte("{}")
	}
	if a.call.Input.NeedsCUE() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(a.limits.Deadline))
		defer cancel()
	}
	checked, err := judge.Check(ctx, a.project.Sources, a.call.Input, given, true)
	switch {
	case err == nil:
		return checked, nil
	case ctx.Err() != nil:
		return nil, a.interruption(ctx)
	}
	return nil, Misfit(err, run.BadInput).At(a.call.At("input"))
}

// InputPosition leads the line and column of a place in the input.
const InputPosition = "input:"

// Misfit turns the error of a type check into a problem.
func Misfit(err error, outcome run.Outcome) *run.Problem {
	mismatch, ok := errors.AsType[*shape.Mismatch](err)
	if !ok {
		return run.AsProblem(err, outcome)
	}
	problem := &run.Problem{Outcome: outcome, Message: mismatch.Message, Path: mismatch.Path, Hint: mismatch.Hint}
	if outcome == run.BadInput && mismatch.Line > 0 {
		problem.Position = fmt.Sprintf("%s%d:%d", InputPosition, mismatch.Line, mismatch.Column)
	}
	return problem
}

// grantPaths replaces each name in a field of paths with the path that the program gets.
func (a *attempt) grantPaths(input fields) (fields, error) {
	for _, field := range slices.Sorted(maps.Keys(a.call.Paths)) {
		value := input.get(field)
		if value == nil {
			continue
		}
		granted, err := a.grantEach(a.call.Paths[field], field, value)
		if err != nil {
			return nil, err
		}
		input = input.with(field, granted)
	}
	return input, nil
}

func (a *attempt) grantEach(rule project.Path, field string, value jsontext.Value) (jsontext.Value, error) {
	if value.Kind() == '[' {
		list, err := elements(field, value)
		if err != nil {
			return nil, err
		}
		for i := range list {
			if list[i], err = a.grantEach(rule, fmt.Sprintf("%s[%d]", field, i), list[i]); err != nil {
				return nil, err
			}
		}
		return json.Marshal(list)
	}
	name, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return nil, inField(field, run.Problemf(run.BadInput, "want a path, got %s", value))
	}
	path, err := a.paths.Add(rule, string(name))
	if err != nil {
		return nil, inField(field, err)
	}
	return json.Marshal(path)
}

// inField says which input field an error is about.
func inField(field string, err error) *run.Problem {
	problem := run.AsProblem(err, run.BadInput)
	problem.Path, problem.Message = field, field+": "+problem.Message
	return problem
}

// confirm asks a person, once nothing else stands in the way of the run.
func (a *attempt) confirm(ctx context.Context, input fields) error {
	switch {
	case !a.call.Confirm:
		return nil
	case a.live.Approve == nil:
		return run.Problemf(run.Denied, "a person must approve each run, and there is nobody to ask").At(a.call.At("confirm")).
			Hintf("call it from a terminal, with --yes, or from an MCP client that supports elicitation")
	case !a.live.Approve(ctx, Question(a.call.Name, input)):
		return run.Problemf(run.Denied, "the run was not approved").At(a.call.At("confirm"))
	}
	return nil
}

// Question asks for approval of a run. It shows the whole input, since what is
// cut from it would be approved unseen.
func Question(name string, input []byte) string {
	if len(input) == 0 {
		return fmt.Sprintf("Run %s?", name)
	}
	return fmt.Sprintf("Run %s with %s?", name, run.Printable(string(input)))
}
