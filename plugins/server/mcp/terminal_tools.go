package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

const (
	// An answer is waited for less long than clients wait for a tool.
	usualWait, longestWait = 20 * time.Second, 55 * time.Second
	// closingWait is how long a program has to exit once its input has ended.
	closingWait = 2 * time.Second
)

// sessionTools are the tools that hold a live session with one terminal call.
type sessionTools struct {
	*caller
	callable run.Callable
	// prefix starts each tool's name.
	prefix string
}

// A view is what each of the tools returns.
type view struct {
	Session string `json:"session"`
	Output  string `json:"output"`
	State   string `json:"state"`
}

type sendArguments struct {
	Session string  `json:"session"`
	Line    *string `json:"line"`
	Keys    string  `json:"keys"`
	Wait    *int    `json:"wait_seconds"`
}

func textField(name, description string, optional bool) shape.Field {
	return shape.Field{Name: name, Optional: optional, Shape: &shape.Shape{Kind: shape.Text, Description: description}}
}

var (
	sessionField = textField("session", "The id that opening the session gave.", false)
	closeShape   = &shape.Shape{Kind: shape.Record, Fields: []shape.Field{sessionField}}
	sendShape    = &shape.Shape{Kind: shape.Record, Fields: []shape.Field{
		sessionField,
		textField("line", "A line to enter at the prompt, without its newline.", true),
		textField("keys", `Keys to type at once, even while the program is busy, such as "y\n" or "\u0003" for Ctrl-C.`, true),
		{Name: "wait_seconds", Optional: true, Shape: &shape.Shape{
			Kind: shape.Int, Description: fmt.Sprintf("How long to wait for the answer. The default is %.0f.", usualWait.Seconds()),
			Bounds: []shape.Bound{{Op: ">=", Value: jsontext.Value("0")}, {Op: "<=", Value: messages.Marshal(longestWait.Seconds())}},
		}},
	}}
	viewShape = &shape.Shape{Kind: shape.Record, Fields: []shape.Field{
		sessionField,
		textField("output", "What the program has shown since the last answer.", false),
		textField("state", `"ready" for a line, "busy" and not yet at its prompt, or "ended".`, false),
	}}
)

func (c *caller) terminalTools(callable run.Callable, all []run.Callable) []tool {
	s := &sessionTools{c, callable, callable.Name + "_"}
	if slices.ContainsFunc(all, func(other run.Callable) bool {
		verb, found := strings.CutPrefix(other.Name, s.prefix)
		return found && (verb == "open" || verb == "send" || verb == "close")
	}) {
		s.prefix = callable.Name + "-" // No call's name has a hyphen.
	}
	opens := fmt.Sprintf("%s\nOpens a live terminal session that keeps its state, and returns its id and first output. "+
		"Go on with %[2]ssend, and finish with %[2]sclose.", describe(callable), s.prefix)
	if callable.Limits.Deadline != 0 {
		opens += fmt.Sprintf(" A session lasts at most %s.", callable.Limits.Deadline)
	}
	return []tool{
		s.tool("open", callable.Input, s.open, opens),
		s.tool("send", sendShape, s.send, "Types into a session from "+s.prefix+"open, and returns the program's answer. "+
			"With neither line nor keys, it waits for more output."),
		s.tool("close", closeShape, s.close, "Ends a session from "+s.prefix+"open, and returns its last output."),
	}
}

func (s *sessionTools) tool(verb string, input *shape.Shape, use func(context.Context, *request) *mcp.CallToolResult, description string) tool {
	annotations := hints(s.callable)
	annotations.IdempotentHint = false
	return tool{&mcp.Tool{
		Name: s.prefix + verb, Description: description, Annotations: annotations,
		InputSchema: schemaOf(input, true), OutputSchema: schemaOf(viewShape, false),
	}, use}
}

func (s *sessionTools) open(ctx context.Context, r *request) *mcp.CallToolResult {
	if refused := s.held.full(r.Params.Name); refused != nil && r.Params.RequestState == "" {
		return refused
	}
	patience := usualWait
	if !s.callable.Prompt {
		patience = time.Second // It may well say nothing at first.
	}
	j, early := s.begin(r, s.callable, newTerminal(s.callable.Prompt))
	if early == nil {
		early = s.follow(ctx, r, j, patience)
	}
	if early != nil {
		return early
	}
	if ctx.Err() != nil {
		j.stop()
	}
	id, refused := s.held.put(j, s.prefix)
	if refused != nil {
		return refused
	}
	return s.show(r, id, j, false)
}

func (s *sessionTools) send(ctx context.Context, r *request) *mcp.CallToolResult {
	arguments, j, refused := s.takeTurn(ctx, r, sendShape)
	if refused != nil {
		return refused
	}
	defer func() { <-j.terminal.turn }()
	if arguments.Line != nil {
		if err := run.CheckLine(*arguments.Line); err != nil {
			problem := run.AsProblem(err, "")
			return failure("%s: bad_input\nline: %s\nNothing was typed, and the session goes on: %s.", r.Params.Name, problem.Message, problem.Hint)
		}
	}
	sent := arguments.Keys == "" || j.terminal.send(run.Control{Keys: []byte(arguments.Keys)})
	if sent && arguments.Line != nil {
		sent = j.terminal.send(run.Control{Line: arguments.Line})
	}
	if !sent && !j.ended() {
		return failure("%s: no_room\nThe program is not reading its input. Wait for it, or close the session.", r.Params.Name)
	}
	patience := usualWait
	if arguments.Wait != nil {
		patience = time.Duration(*arguments.Wait) * time.Second
	}
	if question := s.follow(ctx, r, j, patience); question != nil {
		return question
	}
	if ctx.Err() != nil {
		// Nobody will read this, so the output is kept for the next request.
		return failure("%s: cancelled", r.Params.Name)
	}
	return s.show(r, arguments.Session, j, false)
}

func (s *sessionTools) close(ctx context.Context, r *request) *mcp.CallToolResult {
	arguments, j, refused := s.takeTurn(ctx, r, closeShape)
	if refused != nil {
		return refused
	}
	defer func() { <-j.terminal.turn }()
	close(j.terminal.controls)
	select {
	case <-j.done:
	case <-time.After(closingWait):
	}
	j.stop()
	return s.show(r, arguments.Session, j, true)
}

// takeTurn finds the session that a request names, and waits until no other is using it.
func (s *sessionTools) takeTurn(ctx context.Context, r *request, of *shape.Shape) (*sendArguments, *job, *mcp.CallToolResult) {
	var arguments sendArguments
	checked, err := of.UnwrapInput(r.arguments())
	if err == nil {
		checked, err = of.CheckInput(checked)
	}
	if err == nil {
		err = json.Unmarshal(checked, &arguments)
	}
	if err != nil {
		return nil, nil, r.misfit(run.Callable{Name: r.Params.Name, Input: of}, err)
	}
	if j := s.held.find(arguments.Session, s.prefix); j != nil {
		select {
		case j.terminal.turn <- struct{}{}:
			// The request before this one may have closed it.
			if s.held.find(arguments.Session, s.prefix) != nil {
				return &arguments, j, nil
			}
			<-j.terminal.turn
		case <-ctx.Done():
		}
	}
	return nil, nil, failure("%s: there is no session %q\nIt has ended, or was idle for %.0f minutes. Start one with %sopen.",
		r.Params.Name, start(arguments.Session, mostOfLine), longestIdle.Minutes(), s.prefix)
}

// show returns what is new. Once it has shown a session's end, the session is gone.
func (s *sessionTools) show(r *request, id string, j *job, closed bool) *mcp.CallToolResult {
	ended := j.ended()
	output, busy := j.terminal.look()
	seen, note := view{Session: id, Output: output, State: "ready"}, "is ready"
	result := &mcp.CallToolResult{}
	switch {
	case ended:
		s.held.discard(id)
		if j.refusal != nil || j.envelope.Outcome != run.OK && (!closed || j.envelope.Outcome != run.Cancelled) {
			return r.answer(s.callable, j.envelope, j.refusal)
		}
		seen.State, note, result.Meta = "ended", "has ended", r.meta(j.envelope)
	case busy:
		seen.State, note = "busy", `is not at its prompt yet, and a line is held until it is: send nothing to wait longer, or keys, such as "yes\n", to answer or interrupt it`
	}
	result.StructuredContent = r.value(messages.Marshal(&seen))
	text := strings.TrimLeft(fmt.Sprintf("%s\n[session %s %s]", strings.TrimRight(output, "\n"), id, note), "\n")
	result.Content = []mcp.Content{&mcp.TextContent{Text: r.text(text)}}
	return result
}
