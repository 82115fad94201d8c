package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

const (
	// Past mostSessions, a caller's oldest is closed. Many clients never close their own.
	mostSessions = 1000
	// Many clients do not connect again either, so a session outlasts a night.
	sessionIdle = 24 * time.Hour
)

// An endpoint serves streamable HTTP.
type endpoint struct {
	serving context.Context
	host    *channel.Host
	bodies  web.Bodies

	mu      sync.Mutex
	callers map[run.Credential]*httpCaller
}

// An httpCaller has both of the SDK's handlers. Older versions of MCP need a
// session for approvals, cancelling and word of changes. Newer ones have none.
type httpCaller struct {
	*caller
	stateful, stateless http.Handler
}

func newEndpoint(serving context.Context, host *channel.Host) *endpoint {
	return &endpoint{serving: serving, host: host, callers: map[run.Credential]*httpCaller{}}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/mcp", "/mcp/", "/":
		if err := e.serve(w, r); err != nil {
			web.Refuse(w, err)
		}
	case "/healthz":
		web.Healthy(w, r)
	default:
		// A client that was refused comes looking for OAuth, and must learn that there is none.
		web.Refuse(w, messages.Refusef(messages.NotFound, "there is nothing at %q", r.URL.Path).
			WithHint("MCP is at /mcp, and takes the header Authorization: Bearer TOKEN"))
	}
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request) error {
	credential := web.Credential(r, "mcp")
	identity, err := e.host.Runner.Identify(r.Context(), credential)
	if err != nil {
		return err
	}
	caller, err := e.caller(credential)
	if err != nil {
		return err
	}
	x, body := &exchange{connected: r.Context(), heard: caller.welcome}, []byte(nil)
	if r.Method == http.MethodPost {
		if body, err = e.bodies.Read(r, identity); err != nil {
			return err
		}
		whole := body
		if x, body, err = newExchange(x.connected, x.heard, whole); err != nil {
			return messages.Unreadable(whole, err)
		}
	} else {
		// The stream of notices never ends of itself, and would hold up a drain.
		ctx, stop := during(r.Context(), caller.welcome)
		defer stop()
		r = r.WithContext(ctx)
	}
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds progress and notices back
	if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		notices := &quietStream{ResponseWriter: w}
		defer notices.end()
		w = notices
	}
	pass(caller.handler(r, body), w, r, x, body)
	return nil
}

func (e *endpoint) caller(credential run.Credential) (*httpCaller, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if known := e.callers[credential]; known != nil {
		return known, nil
	}
	made := newCaller(e.serving, e.host, credential)
	if err := made.refresh(); err != nil {
		made.dismiss()
		return nil, err
	}
	handler := func(stateless bool) http.Handler {
		// Host and the body's size have been checked already.
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return made.server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: sessionIdle, PropagateRequestCancellation: true,
			DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
		})
	}
	e.callers[credential] = &httpCaller{made, handler(false), handler(true)}
	context.AfterFunc(made.welcome, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.callers, credential)
		if e.serving.Err() == nil {
			made.keepSessions(0)
		}
	})
	return e.callers[credential], nil
}

func (c *httpCaller) handler(r *http.Request, body []byte) http.Handler {
	if r.Header.Get("Mcp-Session-Id") != "" {
		return c.stateful
	}
	if _, method, _ := messages.Cut(body, "method"); string(method) != `"initialize"` {
		return c.stateless
	}
	c.keepSessions(mostSessions - 1)
	return c.stateful
}

// keepSessions closes all but the newest sessions, each once its requests are answered.
func (c *caller) keepSessions(count int) {
	sessions := slices.DeleteFunc(slices.Collect(c.server.Sessions()), func(each *mcp.ServerSession) bool { return each.ID() == "" })
	for _, session := range sessions[:max(len(sessions)-count, 0)] {
		go session.Close()
	}
}

// pass hands a request to the SDK, which attaches a value only to one that its
// own middleware has seen a token on.
func pass(handler http.Handler, w http.ResponseWriter, r *http.Request, x *exchange, body []byte) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer checked")
	r.Body = io.NopCloser(bytes.NewReader(body))
	attach := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) { return x.attached(), nil }
	auth.RequireBearerToken(attach, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(handler).ServeHTTP(restoring{w, x}, r)
}

// restoring puts held values back into replies. The SDK writes each reply whole.
type restoring struct {
	http.ResponseWriter
	*exchange
}

func (w restoring) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w restoring) Write(reply []byte) (int, error) {
	for _, part := range w.restore(reply) {
		if _, err := w.ResponseWriter.Write(part); err != nil {
			return 0, err
		}
	}
	return len(reply), nil
}
