package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

type tool struct {
	*mcp.Tool
	use func(context.Context, *request) *mcp.CallToolResult
}

// A request is one use of a tool.
type request struct {
	*mcp.CallToolRequest
	*exchange
}

// The SDK makes 64 KiB of garbage for each request, so in a heap this small the collector would run
// every few calls. Memory that is never touched costs nothing, but for one collection, which a start is spared.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 8<<20) })

func (t tool) handler() mcp.ToolHandler {
	return func(ctx context.Context, asked *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ballast()
		r := &request{asked, exchangeOf(asked)}
		defer func() { r.withdrawn.Store(ctx.Err() != nil) }()
		// The SDK leaves ctx alive when a client hangs up.
		live, stop := during(ctx, r.connected)
		defer stop()
		return t.use(live, r), nil
	}
}

func (r *request) arguments() []byte {
	if r.lifted != nil {
		return r.lifted
	}
	return r.Params.Arguments
}

// tools gives a call its tool, and a terminal call three more.
func (c *caller) tools(callable run.Callable, all []run.Callable) []tool {
	plain := tool{
		Tool: &mcp.Tool{
			Name: callable.Name, Description: describe(callable), Annotations: hints(callable),
			InputSchema: schemaOf(callable.Input, true),
		},
		use: func(ctx context.Context, r *request) *mcp.CallToolResult { return c.call(ctx, r, callable) },
	}
	if structured(callable) {
		plain.OutputSchema = schemaOf(callable.Result, false)
	}
	if !callable.Terminal {
		return []tool{plain}
	}
	return append(c.terminalTools(callable, all), plain)
}

func schemaOf(of *shape.Shape, input bool) json.RawMessage {
	return json.RawMessage(of.JSONSchema(shape.SchemaOptions{Input: input, Object: true}))
}

// structured says whether a result is data. Bytes and logs are only content,
// since a client that is given both shows the model only the data.
func structured(callable run.Callable) bool {
	return callable.MediaType == "" && callable.Result.Resolve().Kind != shape.Null
}

// describe adds to the author's words only what a model could not otherwise know.
func describe(callable run.Callable) string {
	text := strings.TrimSpace(callable.Description)
	if text == "" {
		text = fmt.Sprintf("Runs the project's %q program.", callable.Name)
		if callable.MediaType != "" {
			text += " It returns " + callable.MediaType + "."
		} else if structured(callable) && !callable.Terminal {
			text += " It returns " + start(callable.Result.String(), mostOfType) + "."
		}
	}
	for _, field := range slices.Sorted(maps.Keys(callable.Paths)) {
		path, use := callable.Paths[field], "to read"
		if path.Overwrite {
			use = "to write, or replace"
		} else if path.Write {
			use = "to write, which must not exist yet"
		}
		if path.Under == "." {
			path.Under = "the project's folder"
		}
		text += fmt.Sprintf("\n%q takes a relative path, inside %s, %s.", field, path.Under, use)
	}
	if callable.Confirm {
		text += "\nThe user is asked to approve each run."
	}
	return text
}

// hints come from what the sandbox enforces. A program that can reach a server
// can change things there, so it is not read-only.
func hints(callable run.Callable) *mcp.ToolAnnotations {
	changes := callable.Writes || callable.Reaches
	return &mcp.ToolAnnotations{
		ReadOnlyHint: !changes, DestructiveHint: &changes, IdempotentHint: !changes || callable.Repeatable,
		OpenWorldHint: &callable.Reaches,
	}
}
