package main

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/openapi"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/sdk/channel"
	"github.com/ael-lang/ael/schemas/sdk/channel/web"
)

type api struct {
	host   *channel.Host
	runner run.Runner
	bodies web.Bodies
	// serving ends when it is time to drain.
	serving context.Context
	// conversations are the sockets and WebSockets, which the HTTP server does not wait for.
	conversations sync.WaitGroup
}

func newAPI(serving context.Context, host *channel.Host) *api {
	return &api{host: host, runner: host.Runner, serving: serving}
}

// A request comes from a caller whom the core knows.
type request struct {
	*http.Request
	caller   run.Credential
	identity *run.Identity
}

// A handler returns an error only while it has written nothing.
type handler func(w http.ResponseWriter, r *request) error

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /v1/calls":         a.listCalls,
		"POST /v1/calls/{name}": a.call,
		"GET /v1/runs":          a.listRuns,
		"GET /v1/runs/{id}":     a.getRun,
		"DELETE /v1/runs/{id}":  a.cancelRun,
		"GET /openapi.json":     a.openAPI,
		"GET /metrics":          a.metrics,
	} {
		mux.Handle(pattern, a.known("http", handle))
	}
	mux.Handle("GET /v1/ws", a.known("websocket", a.webSocket))
	mux.HandleFunc("GET /healthz", web.Healthy)
	mux.HandleFunc("GET /{$}", console)
	mux.HandleFunc("GET /console/{file}", console)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { noRoute(w, r, mux) })
	return mux
}

// known refuses a stranger before any of the body is read.
func (a *api) known(channel string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller := web.Credential(r, channel)
		identity, err := a.runner.Identify(r.Context(), caller)
		if err == nil {
			err = handle(w, &request{r, caller, identity})
		}
		if err != nil {
			web.Refuse(w, err)
		}
	}
}

func noRoute(w http.ResponseWriter, r *http.Request, mux *http.ServeMux) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		web.Refuse(w, messages.Refusef(messages.NotFound, "there is nothing at %q", r.URL.Path).
			WithHint("GET /v1/calls lists the calls, and POST /v1/calls/NAME runs one"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	web.Refuse(w, messages.Refusef(messages.WrongMethod, "%s does not take %s", r.URL.Path, r.Method).
		WithHint("use "+strings.Join(allowed, " or ")))
}

func (a *api) listCalls(w http.ResponseWriter, r *request) error {
	callables, err := a.runner.List(r.Context(), r.caller)
	if err != nil {
		return err
	}
	web.WriteJSON(w, http.StatusOK, messages.Marshal(map[string]any{"project": a.host.Project, "calls": messages.List(callables)}))
	return nil
}

func (a *api) openAPI(w http.ResponseWriter, r *request) error {
	callables, err := a.runner.List(r.Context(), r.caller)
	if err != nil {
		return err
	}
	document, err := openapi.Document(a.host.Project, a.host.Version, callables)
	if err != nil {
		return err
	}
	web.WriteJSON(w, http.StatusOK, document)
	return nil
}
