package main

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// call is the tool that has the call's own name.
func (c *caller) call(ctx context.Context, r *request, callable run.Callable) *mcp.CallToolResult {
	if r.Params.GetProgressToken() != nil || callable.Confirm {
		job, early := c.begin(r, callable, nil)
		if early == nil {
			early = c.follow(ctx, r, job, 0)
		}
		if early != nil {
			return early
		}
		job.stop()
		return r.answer(callable, job.envelope, job.refusal)
	}
	// With nothing to say on the way, the link to the core has a faster form.
	asked, refused := c.prepare(r, callable)
	if refused != nil {
		return refused
	}
	envelope, err := c.runner.Run(ctx, asked, run.Live{})
	envelope, refusal := messages.Settle(callable.Name, envelope, err)
	return r.answer(callable, envelope, refusal)
}

func (c *caller) prepare(r *request, callable run.Callable) (*run.Request, *mcp.CallToolResult) {
	input, err := callable.Input.UnwrapInput(r.arguments())
	if err != nil {
		return nil, r.misfit(callable, err)
	}
	traceparent, _ := r.Params.Meta["traceparent"].(string)
	if traceparent == "" {
		traceparent = r.Extra.Header.Get("Traceparent")
	}
	return &run.Request{Caller: c.credential, Call: callable.Name, Input: input, Traceparent: traceparent}, nil
}

// misfit answers arguments that are wrong in a part that MCP alone has, so the core never saw them.
func (r *request) misfit(callable run.Callable, err error) *mcp.CallToolResult {
	problem := run.AsProblem(err, run.BadInput)
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
		problem.Path, problem.Hint = mismatch.Path, mismatch.Hint
	}
	envelope := &run.Envelope{Call: callable.Name}
	envelope.Fail(problem)
	return r.answer(callable, envelope, nil)
}
