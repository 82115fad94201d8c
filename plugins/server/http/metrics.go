package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/ael-lang/ael/schemas/run"
)

func (a *api) metrics(w http.ResponseWriter, r *request) error {
	figures, err := a.host.Figures(r.Context(), r.caller)
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(out, r.identity.Tenant, figures) }))
	families, err := registry.Gather()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range families {
		_, _ = expfmt.MetricFamilyToText(w, family)
	}
	return nil
}

func collect(out chan<- prometheus.Metric, tenant string, figures run.Figures) {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, prometheus.Labels{"tenant": tenant})
	}
	out <- prometheus.MustNewConstMetric(describe("ael_runs_in_flight", "Runs that are queued or running."), prometheus.GaugeValue, float64(figures.InFlight))
	for call, each := range figures.Calls {
		count := func(about *prometheus.Desc, counts run.Counts) {
			for first, inner := range counts {
				for second, value := range inner {
					out <- prometheus.MustNewConstMetric(about, prometheus.CounterValue, float64(value), call, first, second)
				}
			}
		}
		count(describe("ael_runs_total", "Runs that have ended.", "call", "channel", "outcome"), each.Ended)
		count(describe("ael_tokens_total", "Model tokens whose count is known.", "call", "kind", "status"), each.Tokens)
		if each.NoRoom > 0 {
			about := describe("ael_no_room_total", "Requests refused for lack of room.", "call")
			out <- prometheus.MustNewConstMetric(about, prometheus.CounterValue, float64(each.NoRoom), call)
		}
		if each.Timed > 0 {
			buckets := map[float64]uint64{}
			for i, bound := range run.DurationBounds {
				buckets[bound] = each.Within[i]
			}
			out <- prometheus.MustNewConstHistogram(describe("ael_run_duration_seconds", "How long runs took.", "call"), each.Timed, each.Seconds, buckets, call)
		}
	}
}
