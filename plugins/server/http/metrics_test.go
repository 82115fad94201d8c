package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"

	"github.com/ael-lang/ael/schemas/run"
)

// oneRun answers as the core does a repeated key: always with the first run.
type oneRun struct{ run.Runner }

func (oneRun) Identify(context.Context, run.Credential) (*run.Identity, error) {
	return &run.Identity{Tenant: "acme"}, nil
}

func (oneRun) Run(context.Context, *run.Request, run.Live) (*run.Envelope, error) {
	tokens := &run.Tokens{Input: &run.TokenCount{Status: run.TokensReported, Count: new(int64(12))}}
	return &run.Envelope{ID: "first", Call: "ask", Outcome: run.OK, Report: &run.Report{Tokens: tokens}}, nil
}

func TestARepeatedKeySpendsItsTokensOnce(t *testing.T) {
	runner := meter(oneRun{})
	for range 3 {
		if _, err := runner.Run(t.Context(), &run.Request{Call: "ask", IdempotencyKey: "order 7"}, run.Live{}); err != nil {
			t.Fatal(err)
		}
	}
	var spent dto.Metric
	if err := runner.tokens.WithLabelValues("acme", "ask", "input", "reported").Write(&spent); err != nil || spent.GetCounter().GetValue() != 12 {
		t.Errorf("%v tokens were counted: %v", spent.GetCounter().GetValue(), err)
	}
}

// permitting lets its caller make one call.
type permitting struct {
	oneRun
	call string
}

func (p permitting) List(context.Context, run.Credential) ([]run.Callable, error) {
	return []run.Callable{{Name: p.call}}, nil
}

func TestFiguresAreShownOnlyForCallsThatTheCallerMayMake(t *testing.T) {
	for call, want := range map[string]bool{"ask": true, "other": false} {
		a, page := &api{runner: meter(permitting{call: call})}, httptest.NewRecorder()
		if _, err := a.runner.Run(t.Context(), &run.Request{Call: "ask"}, run.Live{}); err != nil {
			t.Fatal(err)
		}
		a.routes().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if page.Code != http.StatusOK || strings.Contains(page.Body.String(), `call="ask"`) != want {
			t.Errorf("one who may call %s sees:\n%s", call, page.Body)
		}
	}
}
