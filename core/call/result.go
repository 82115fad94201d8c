package call

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/call/decode"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/project/judge"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// format is how the result arrives. A function's is JSON, whatever it prints.
func format(c *project.Call) string {
	if c.Function && c.Decode != "none" {
		return "json"
	}
	return c.Decode
}

func resultShape(c *project.Call) *shape.Shape {
	switch {
	case c.Result != nil:
		return c.Result
	case c.Function && c.Decode == "bytes":
		return decode.Untyped(c.Decode)
	}
	return decode.Untyped(format(c))
}

// decodeResult looks for secrets first, since a mismatch may quote part of one.
func (a *attempt) decodeResult(ctx context.Context, output []byte) (jsontext.Value, error) {
	if name := a.secrets.In(output); name != "" && format(a.call) != "none" {
		return nil, a.leaked(name)
	}
	want := resultShape(a.call)
	value, err := decode.Output(format(a.call), output, want, a.limits.Output)
	if err != nil {
		return nil, run.AsProblem(err, run.BadOutput).At(a.call.At("decode"))
	}
	if name := a.secrets.InJSON(value.JSON); name != "" {
		return nil, a.leaked(name)
	}
	checked, err := judge.Check(ctx, a.project.Sources, want, value.JSON, false)
	switch {
	case err == nil:
		return checked, nil
	case ctx.Err() != nil:
		return nil, a.interruption(ctx)
	}
	problem := Misfit(err, run.BadOutput).At(a.call.At("result"))
	if where := value.Where(problem.Path); where != "" {
		problem.Message = where + ": " + problem.Message
	}
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok && format(a.call) == "json" && !a.call.Function {
		explainUnreadable(problem, mismatch, value.JSON)
	}
	return nil, problem
}

// explainUnreadable names the usual reasons why output is not one JSON value.
func explainUnreadable(problem *run.Problem, mismatch *shape.Mismatch, output []byte) {
	if len(bytes.TrimSpace(output)) == 0 {
		problem.Message = "the program printed nothing, and JSON was expected"
		problem.Hint = `use resultFile if it writes a file, entry to call one of its functions, or decode: "none"`
		return
	}
	// A log line such as "[1/3] loading" may fail on its type before its syntax.
	if !mismatch.Syntax && jsontext.Value(output).IsValid() {
		return
	}
	line, found := decode.LogLine(output)
	switch {
	case found && jsontext.Value(line).IsValid():
		problem.Message, problem.Path = "the output is several JSON values, one of them "+decode.Excerpt(line), ""
		problem.Hint = `declare decode: "jsonl" with a list as the result; if those are logs, use entry or resultFile`
	case found:
		problem.Message, problem.Path = fmt.Sprintf("the output has the line %s beside its JSON", decode.Excerpt(line)), ""
		problem.Hint = "use entry to take a function's return value, or resultFile to read the result from a file"
	}
}

func (a *attempt) leaked(secret string) error {
	return run.Problemf(run.BadOutput, "the result holds the secret %s", secret).At(a.project.Secrets[secret].Position).
		Hintf("keep the program from printing it, or declare mask: false if callers may see it")
}

// returned takes an entry function's value out of its adapter's reply.
func (a *attempt) returned(exit box.Exit, line []byte) ([]byte, error) {
	var reply struct {
		Result jsontext.Value `json:"result"`
		Error  *run.Problem   `json:"error"`
	}
	// The check of the result names the place of a duplicate name or a bad byte.
	err := json.Unmarshal(line, &reply, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	switch {
	case err == nil && reply.Error != nil:
		thrown := &run.Problem{Outcome: run.Failed, Type: reply.Error.Type, Trace: reply.Error.Trace}
		thrown.Message = reply.Error.Type + ": " + reply.Error.Message
		thrown.Hint = a.missingGrant(exit, thrown.Message)
		return nil, thrown.At(a.call.At("entry"))
	case !slices.Contains(a.call.Success, exit.Code):
		return nil, a.failed(exit, *a.envelope.Stderr.Text, nil)
	case len(line) == 0:
		return nil, run.Problemf(run.BadOutput, "the program ended before %s returned", a.call.Entry).At(a.call.At("entry")).
			Hintf("have the function return its result, and not exit")
	case err != nil || reply.Result == nil:
		return nil, run.Problemf(run.BadOutput, "what %s returned is not JSON: %s", a.call.Entry, decode.Excerpt([]byte(a.secrets.Text(string(line))))).
			At(a.call.At("entry")).Hintf("return plain data, with no NaN or infinity")
	}
	return reply.Result, nil
}
