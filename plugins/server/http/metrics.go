package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/ael-lang/ael/schemas/run"
)

// A meteredRunner counts the runs that pass through this pack. Times and
// tokens come from each run's report, so what that hides is not counted.
type meteredRunner struct {
	run.Runner
	registry *prometheus.Registry
	runs     *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	tokens   *prometheus.CounterVec
	noRoom   *prometheus.CounterVec
	waiting  *prometheus.GaugeVec

	// counted holds the ids of the latest runs that a repeated key could give again.
	mutex                  sync.Mutex
	counted, countedBefore map[string]bool
}

const mostCounted = 10_000

// isNew is true once for each run.
func (m *meteredRunner) isNew(id string) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.counted[id] || m.countedBefore[id] {
		return false
	}
	if m.counted == nil || len(m.counted) == mostCounted {
		m.counted, m.countedBefore = map[string]bool{}, m.counted
	}
	m.counted[id] = true
	return true
}

func meter(runner run.Runner) *meteredRunner {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &meteredRunner{
		Runner: runner, registry: prometheus.NewRegistry(),
		runs:   counter("ael_runs_total", "Runs that have ended.", "tenant", "call", "channel", "outcome"),
		tokens: counter("ael_tokens_total", "Model tokens whose count is known.", "tenant", "call", "kind", "status"),
		noRoom: counter("ael_no_room_total", "Requests refused for lack of room.", "tenant", "call"),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ael_run_duration_seconds", Help: "How long runs took.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 11),
		}, []string{"tenant", "call"}),
		waiting: prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "ael_runs_in_flight", Help: "Runs that are queued or running."}, []string{"tenant"}),
	}
	m.registry.MustRegister(m.runs, m.tokens, m.noRoom, m.seconds, m.waiting)
	return m
}

func (m *meteredRunner) Run(ctx context.Context, request *run.Request, live run.Live) (*run.Envelope, error) {
	identity, err := m.Identify(ctx, request.Caller)
	if err != nil {
		return nil, err
	}
	waiting := m.waiting.WithLabelValues(identity.Tenant)
	waiting.Inc()
	defer waiting.Dec()
	envelope, err := m.Runner.Run(ctx, request, live)
	switch {
	case err == nil && (request.IdempotencyKey == "" || m.isNew(envelope.ID)):
		m.count(identity.Tenant, request.Caller.Channel, envelope)
	case errors.Is(err, run.ErrNoRoom):
		m.noRoom.WithLabelValues(identity.Tenant, request.Call).Inc()
	}
	return envelope, err
}

// countLater waits for a run that its caller has left.
func (m *meteredRunner) countLater(ctx context.Context, r *request, id string) {
	waiting := m.waiting.WithLabelValues(r.identity.Tenant)
	waiting.Inc()
	defer waiting.Dec()
	if envelope, err := m.Attach(ctx, r.caller, id, run.Live{}); err == nil && m.isNew(id) {
		m.count(r.identity.Tenant, r.caller.Channel, envelope)
	}
}

func (m *meteredRunner) count(tenant, channel string, envelope *run.Envelope) {
	m.runs.WithLabelValues(tenant, envelope.Call, channel, string(envelope.Outcome)).Inc()
	report := envelope.Report
	if report != nil && report.ElapsedMS != nil {
		m.seconds.WithLabelValues(tenant, envelope.Call).Observe(*report.ElapsedMS / 1000)
	}
	if report == nil || report.Tokens == nil {
		return
	}
	for kind, tokens := range map[string]*run.TokenCount{"input": report.Tokens.Input, "output": report.Tokens.Output} {
		if tokens != nil && tokens.Count != nil && *tokens.Count >= 0 {
			m.tokens.WithLabelValues(tenant, envelope.Call, kind, string(tokens.Status)).Add(float64(*tokens.Count))
		}
	}
}

// metrics shows a caller only its own tenant's figures, for the calls that it may make, as with run records.
func (a *api) metrics(w http.ResponseWriter, r *request) error {
	a.runner.waiting.WithLabelValues(r.identity.Tenant) // so that there is a figure before the first run
	families, err := a.runner.registry.Gather()
	if err != nil {
		return err
	}
	callables, err := a.runner.List(r.Context(), r.caller)
	if err != nil {
		return err
	}
	permitted := map[string]bool{}
	for _, each := range callables {
		permitted[each.Name] = true
	}
	foreign := func(label *dto.LabelPair) bool {
		name, value := label.GetName(), label.GetValue()
		return name == "tenant" && value != r.identity.Tenant || name == "call" && !permitted[value]
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range families {
		family.Metric = slices.DeleteFunc(family.Metric, func(metric *dto.Metric) bool { return slices.ContainsFunc(metric.GetLabel(), foreign) })
		if len(family.Metric) > 0 {
			_, _ = expfmt.MetricFamilyToText(w, family)
		}
	}
	return nil
}
