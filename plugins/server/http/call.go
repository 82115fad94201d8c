package main

import (
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

func (a *api) call(w http.ResponseWriter, r *request) error {
	asked, err := a.readCall(r)
	if err != nil {
		return err
	}
	if _, async := option(r.Header.Values("Prefer"), "respond-async"); async {
		return a.startRun(w, r, asked)
	}
	if wantsEvents(r) {
		return stream(w, asked.Call, func(live run.Live) (*run.Envelope, error) { return a.runner.Run(r.Context(), asked, live) })
	}
	envelope, err := a.runner.Run(r.Context(), asked, run.Live{})
	return answer(w, asked.Call, envelope, err)
}

func answer(w http.ResponseWriter, call string, envelope *run.Envelope, err error) error {
	envelope, refusal := messages.Settle(call, envelope, err)
	if refusal != nil {
		return refusal
	}
	writeEnvelope(w, statusOf(envelope), envelope)
	return nil
}

func (a *api) readCall(r *request) (*run.Request, error) {
	limits, err := readLimits(r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	input, err := a.bodies.Read(r.Request, r.identity)
	return &run.Request{
		Caller: r.caller, Call: r.PathValue("name"), Input: input, Limits: limits,
		IdempotencyKey: r.Header.Get("Idempotency-Key"), Traceparent: r.Header.Get("Traceparent"),
	}, err
}

// readLimits takes a query such as deadline=5s&memory=64MiB.
func readLimits(query string) (limits run.Limits, err error) {
	values, err := url.ParseQuery(query)
	for name, texts := range values {
		if err == nil {
			err = limits.Set(name, texts[len(texts)-1])
		}
	}
	if err != nil {
		return limits, messages.Refusef(messages.BadRequest, "in the query: %v", err).
			WithHint("the input goes in the body, as JSON; the query only lowers limits, as in ?deadline=5s")
	}
	return limits, nil
}

// option finds a name, and its value, in a header such as "a, wait=5; b".
func option(header []string, name string) (value string, found bool) {
	for _, line := range header {
		for item := range strings.SplitSeq(line, ",") {
			item, _, _ = strings.Cut(item, ";")
			if key, value, _ := strings.Cut(item, "="); strings.EqualFold(strings.TrimSpace(key), name) {
				return strings.Trim(value, `" `), true
			}
		}
	}
	return "", false
}

func wantsEvents(r *request) bool {
	_, wants := option(r.Header.Values("Accept"), "text/event-stream")
	return wants
}

// statusOf never gives a status that is retried, 429 or 5xx, if anything started.
func statusOf(envelope *run.Envelope) int {
	switch {
	case envelope.Outcome == run.OK:
		return http.StatusOK
	case envelope.Started:
	case envelope.Outcome == run.BadInput && envelope.Error.Limit == "input":
		return http.StatusRequestEntityTooLarge
	case envelope.Outcome == run.BadInput:
		return http.StatusBadRequest
	case envelope.Outcome == run.Denied:
		return http.StatusForbidden
	case envelope.Outcome == run.Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}

func writeEnvelope(w http.ResponseWriter, status int, envelope *run.Envelope) {
	for name, value := range envelope.Report.Headers() {
		w.Header().Set(name, value)
	}
	w.Header().Set(runIDHeader, envelope.ID)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if envelope.WriteJSON(w) == nil {
		_, _ = io.WriteString(w, "\n")
	}
}

const runIDHeader = "Ael-Run-Id"
