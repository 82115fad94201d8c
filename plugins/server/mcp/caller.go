package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel"
)

// A caller has an MCP server of its own, so that it sees only its own tools,
// sessions and terminals.
type caller struct {
	runner     run.Runner
	credential run.Credential
	server     *mcp.Server
	held       shelf

	// welcome ends when the server drains, or the credential stops being valid.
	welcome context.Context
	dismiss context.CancelFunc

	refreshing sync.Mutex
	// offered holds, for each tool, the call that it was made from, as JSON.
	offered map[string]string
	// edited is set once the tools differ from the first ones.
	edited atomic.Bool
}

const instructions = "Each tool runs one program of the project %q. Its input is checked first, and then its output. " +
	"An error starts with the outcome, and says whether anything ran and what to change."

// newCaller does not wait for the tools, which a client does not need in order to connect.
func newCaller(ctx context.Context, host *channel.Host, credential run.Credential) *caller {
	c := &caller{runner: host.Runner, credential: credential}
	c.welcome, c.dismiss = context.WithCancel(ctx)
	c.server = mcp.NewServer(&mcp.Implementation{Name: "ael", Title: host.Project, Version: host.Version}, &mcp.ServerOptions{
		Instructions: fmt.Sprintf(instructions, host.Project),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.CacheScope = "private" },
	})
	c.server.AddReceivingMiddleware(c.intercept)
	c.server.AddSendingMiddleware(c.withholdFirstList)
	go func() {
		err := c.runner.Watch(c.welcome, credential, func() { _ = c.refresh() })
		if errors.Is(err, run.ErrUnauthenticated) {
			c.dismiss()
		}
	}()
	context.AfterFunc(c.welcome, c.held.clear)
	return c
}

func (c *caller) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch method {
		case "tools/list":
			// Word of an edit may still be on its way.
			_ = c.refresh()
		case "tools/call":
			if params, ok := request.GetParams().(*mcp.CallToolParamsRaw); ok && params != nil && !c.offers(params.Name) {
				_ = c.refresh()
			}
		case "subscriptions/listen":
			// It never ends of itself, and would hold up a drain.
			live, stop := during(ctx, c.welcome)
			defer stop()
			defer func() { exchangeOf(request).withdrawn.Store(ctx.Err() != nil) }()
			return next(live, method, request)
		}
		return next(ctx, method, request)
	}
}

// withholdFirstList keeps the SDK from telling of the first tools as a change.
func (c *caller) withholdFirstList(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "notifications/tools/list_changed" && !c.edited.Load() {
			return nil, nil
		}
		return next(ctx, method, request)
	}
}

func (c *caller) offers(tool string) bool {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	return c.offered[tool] != ""
}

// refresh makes the tools match the project. The SDK tells clients of any change.
func (c *caller) refresh() error {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	callables, err := c.runner.List(c.welcome, c.credential)
	if errors.Is(err, run.ErrUnauthenticated) {
		c.dismiss()
	}
	if err != nil {
		return err
	}
	offered := map[string]string{}
	var changed []tool
	for _, callable := range callables {
		source := string(messages.Marshal(&callable))
		for _, each := range c.tools(callable, callables) {
			if offered[each.Name] = source; c.offered[each.Name] != source {
				changed = append(changed, each)
			}
		}
	}
	if c.offered != nil && !maps.Equal(offered, c.offered) {
		c.edited.Store(true)
	}
	for _, each := range changed {
		c.server.AddTool(each.Tool, each.handler())
	}
	for name := range c.offered {
		if offered[name] == "" {
			c.server.RemoveTools(name)
		}
	}
	c.offered = offered
	return nil
}

// during returns a context that also ends when any of the others does.
func during(ctx context.Context, others ...context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	var links []func() bool
	for _, other := range others {
		links = append(links, context.AfterFunc(other, cancel))
	}
	return ctx, func() {
		for _, unlink := range links {
			unlink()
		}
		cancel()
	}
}
