package run

import (
	"strconv"
	"time"
)

// A Record says who called what, when, and how it ended. It holds no input.
type Record struct {
	ID      string    `json:"id"`
	Call    string    `json:"call"`
	Caller  string    `json:"caller"`
	Tenant  string    `json:"tenant,omitempty"`
	Channel string    `json:"channel"`
	Began   time.Time `json:"began"`
	// Worker is where it was sent. On that worker, OnBehalfOf is the tenant that the caller named.
	Worker     string `json:"worker,omitempty"`
	OnBehalfOf string `json:"on_behalf_of,omitempty"`
	// Left says that it was sent to its worker, and that no process here waits for it.
	Left bool `json:"left,omitzero"`
	// Outcome is empty until the run ends.
	Outcome Outcome `json:"outcome,omitempty"`
	// ElapsedMS is nil until the run ends, and when reports hide time.
	ElapsedMS *float64 `json:"elapsed_ms,omitzero"`
	// Envelope is there once a run has ended, if its result is stored.
	Envelope *Envelope `json:"envelope,omitzero"`
}

// Headers gives the report as the headers of a response or the trailers of a
// stream, by their lower-case names. What is hidden has none.
func (r *Report) Headers() map[string]string {
	if r == nil {
		return nil
	}
	headers := make(map[string]string, 4)
	if r.ElapsedMS != nil {
		headers["server-timing"] = "run;dur=" + strconv.FormatFloat(*r.ElapsedMS, 'f', -1, 64)
	}
	if r.Tokens == nil {
		return headers
	}
	for name, count := range map[string]*TokenCount{
		"ael-tokens-input": r.Tokens.Input, "ael-tokens-output": r.Tokens.Output, "ael-tokens-total": r.Tokens.Total,
	} {
		switch {
		case count == nil:
		case count.Count == nil:
			headers[name] = string(TokensUnknown)
		default:
			headers[name] = strconv.FormatInt(*count.Count, 10) + "; " + string(count.Status)
		}
	}
	return headers
}
