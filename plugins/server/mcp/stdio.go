package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel"
)

// serveStdio returns once the input or ctx has ended, and every request that
// was read has been answered.
func serveStdio(ctx context.Context, host *channel.Host) error {
	owner := run.Credential{Channel: "mcp", Owner: true}
	conn := &stdioConn{link: messages.Lines(host.Stdin, host.Stdout), pending: map[jsonrpc.ID]*exchange{}, answered: make(chan struct{}, 1)}
	conn.connected, conn.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	defer conn.hangUp()
	conn.heard, conn.stopReading = context.WithCancel(ctx)
	defer conn.stopReading()
	// A message that is dropped has no id to answer, so the core gets room to refuse it properly.
	limit := messages.LimitFor(conn.connected, host.Runner, owner)
	conn.limit = func(size int64) error { return limit(size / 4) }

	caller := newCaller(conn.connected, host, owner)
	if _, err := caller.server.Connect(conn.connected, conn, nil); err != nil {
		return err
	}
	<-conn.heard.Done()
	go onHangUp(host.Stdout, conn.hangUp)
	conn.awaitAnswers()
	caller.held.clear()
	return nil
}

// A stdioConn takes the place of the SDK's own, which drops its replies when
// the input ends, and ends the session at a line that it cannot parse.
type stdioConn struct {
	link  messages.Link
	limit messages.Limit

	connected, heard    context.Context
	hangUp, stopReading context.CancelFunc

	writing    sync.Mutex
	mu         sync.Mutex
	pending    map[jsonrpc.ID]*exchange
	unanswered int
	answered   chan struct{}
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *stdioConn) SessionID() string                               { return "" }

func (c *stdioConn) Close() error {
	c.hangUp()
	c.stopReading()
	return nil
}

func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := c.link.Receive(c.limit)
		if refusal, ok := errors.AsType[*messages.Refusal](err); ok {
			c.refuse(nil, jsonrpc.CodeInvalidRequest, refusal.Message)
			continue
		}
		if err != nil {
			c.stopReading()
			<-c.connected.Done()
			return nil, io.EOF
		}
		if message := c.decode(line); message != nil {
			return message, nil
		}
	}
}

// decode answers a line itself, and returns nil, if it is not a message to pass on.
func (c *stdioConn) decode(line []byte) jsonrpc.Message {
	x, rest, err := newExchange(c.connected, c.heard, line)
	var frame struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Method  string         `json:"method"`
		Params  jsontext.Value `json:"params"`
	}
	if err == nil {
		err = json.Unmarshal(rest, &frame)
	}
	if err != nil {
		code := int64(jsonrpc.CodeInvalidRequest)
		if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax {
			code = jsonrpc.CodeParseError
		}
		_, id, _ := messages.Cut(rest, "id")
		_ = json.Unmarshal(id, &frame.ID) // Without one, the refusal has none.
		c.refuse(frame.ID, code, messages.Unreadable(line, err).Message)
		return nil
	}
	if frame.Method == "" {
		if response, err := jsonrpc.DecodeMessage(line); err == nil {
			return response
		}
	}
	id, err := jsonrpc.MakeID(frame.ID)
	if err != nil || frame.Version != "2.0" || frame.Method == "" {
		c.refuse(id.Raw(), jsonrpc.CodeInvalidRequest, `a request has "jsonrpc": "2.0", a method, and an id that is a number or text`)
		return nil
	}
	if x.endless = frame.Method == "subscriptions/listen"; id.IsValid() && !c.expect(id, x) {
		c.refuse(id.Raw(), jsonrpc.CodeInvalidRequest, "that id is in use, or the server is stopping")
		return nil
	}
	return &jsonrpc.Request{ID: id, Method: frame.Method, Params: []byte(frame.Params), Extra: &mcp.RequestExtra{TokenInfo: x.attached()}}
}

func (c *stdioConn) expect(id jsonrpc.ID, x *exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[id] != nil || c.heard.Err() != nil {
		return false
	}
	c.pending[id] = x
	if !x.endless {
		c.unanswered++
	}
	return true
}

// awaitAnswers is for when no more requests are taken.
func (c *stdioConn) awaitAnswers() {
	for c.busy() {
		select {
		case <-c.answered:
		case <-c.connected.Done():
			return
		}
	}
}

func (c *stdioConn) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unanswered > 0
}

func (c *stdioConn) noteAnswered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unanswered--
	select {
	case c.answered <- struct{}{}:
	default:
	}
}

func (c *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	var x *exchange
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		x = c.pending[response.ID]
		delete(c.pending, response.ID)
		c.mu.Unlock()
	}
	if x == nil {
		return c.send(line)
	}
	if !x.endless {
		defer c.noteAnswered()
	}
	if x.withdrawn.Load() {
		return nil
	}
	// The last part makes room for the newline.
	line = bytes.Join(append(x.restore(line), []byte{'\n'}), nil)
	return c.send(line[:len(line)-1])
}

func (c *stdioConn) refuse(id any, code int64, message string) {
	refusal := map[string]any{"jsonrpc": "2.0", "error": map[string]any{"code": code, "message": message}}
	if id != nil { // Unlike JSON-RPC, MCP has no null id.
		refusal["id"] = id
	}
	_ = c.send(messages.Marshal(refusal))
}

func (c *stdioConn) send(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.link.Send(line)
	if err != nil {
		c.Close()
	}
	return err
}
