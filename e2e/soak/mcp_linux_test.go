package soak

import (
	"context"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/run"
)

type session struct {
	*mcp.ClientSession
	ended atomic.Bool
}

func (s *session) broken() bool { return s.ended.Load() }

func (s *site) openSession(ctx context.Context, x *exchange) (*session, error) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: "http://" + mcpAddress + "/mcp", HTTPClient: bearer(x.Tenant).client(), MaxRetries: -1}
	if x.channel == "stdio" {
		transport = &mcp.CommandTransport{Command: s.Command("mcp", "--deployment", "split"), TerminateDuration: patience}
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "soak", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	opened := &session{ClientSession: client}
	go func() {
		_ = client.Wait()
		opened.ended.Store(true)
	}()
	return opened, nil
}

func (s *site) overMCP(ctx context.Context, x *exchange) (*run.Envelope, error) {
	client, err := shared(&s.clients, x, func() (*session, error) { return s.openSession(ctx, x) })
	if err != nil {
		return nil, err
	}
	ctx, cancel := x.leaving(ctx)
	defer cancel()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: x.call, Arguments: x.order})
	if err != nil {
		return nil, err
	}
	fields := map[string]any{"content": result.Content}
	for name, value := range result.Meta {
		fields[name] = value
	}
	if !result.IsError {
		fields["result"] = result.StructuredContent
	}
	text, _ := json.Marshal(fields)
	return decode(text)
}
