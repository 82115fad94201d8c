package run

import (
	"math"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// An Envelope is the whole answer to one run, the same on every channel.
type Envelope struct {
	ID      string  `json:"id"`
	Call    string  `json:"call"`
	Outcome Outcome `json:"outcome"`
	// Started is false only when it is certain that nothing ran.
	Started  bool `json:"started"`
	ExitCode *int `json:"exit_code,omitzero"`
	// Result comes only with [OK]. It stays JSON text, so no digit is lost.
	Result jsontext.Value `json:"result,omitzero"`
	// Error comes with every other outcome.
	Error  *Problem `json:"error,omitzero"`
	Stdout *Stream  `json:"stdout,omitzero"`
	Stderr *Stream  `json:"stderr,omitzero"`
	// Enforced names the permissions and limits that held for this run.
	Enforced []string `json:"enforced,omitempty"`
	Report   *Report  `json:"report,omitzero"`
	// Spent is what the run took of its token budget, whatever its report shows. Only the ael that sent the run is told.
	Spent int64 `json:"spent,omitzero"`
	// Files are what a run wrote on a worker. They go no further than its caller's core.
	Files []File `json:"files,omitempty"`
}

// A Stream is what was kept of standard output or error.
type Stream struct {
	// Text is valid UTF-8. It is nil when the stream became the result.
	Text *string `json:"text,omitzero"`
	// Bytes holds what was kept as it came, when that was not valid UTF-8.
	Bytes    []byte `json:"bytes,omitzero"`
	Kept     int64  `json:"kept"`
	Produced int64  `json:"produced"`
}

// A Report says what a run cost. A nil field is hidden, or was not measured.
type Report struct {
	ElapsedMS *float64 `json:"elapsed_ms,omitzero"`
	CPUMS     *float64 `json:"cpu_ms,omitzero"`
	// QueuedMS is the part of the elapsed time spent waiting for room. For a
	// run on a worker, TransitMS and RunningMS are the rest.
	QueuedMS  *float64 `json:"queued_ms,omitzero"`
	TransitMS *float64 `json:"transit_ms,omitzero"`
	RunningMS *float64 `json:"running_ms,omitzero"`
	// PeakMemory is in bytes.
	PeakMemory *int64  `json:"peak_memory,omitzero"`
	Tokens     *Tokens `json:"tokens,omitzero"`
}

// Milliseconds is a time as a report gives it.
func Milliseconds(d time.Duration) *float64 { return new(float64(d.Microseconds()) / 1000) }

// AddWait counts time that a run spent queued before it began.
func (r *Report) AddWait(waited time.Duration) {
	r.QueuedMS, r.ElapsedMS = Milliseconds(FromMilliseconds(r.QueuedMS)+waited), Milliseconds(FromMilliseconds(r.ElapsedMS)+waited)
}

// FromMilliseconds undoes [Milliseconds]. Nil is no time.
func FromMilliseconds(milliseconds *float64) time.Duration {
	if milliseconds == nil {
		return 0
	}
	return time.Duration(math.Round(*milliseconds * float64(time.Millisecond)))
}

// Tokens are the model tokens that a run used. A nil count is hidden.
type Tokens struct {
	Input  *TokenCount `json:"input,omitzero"`
	Output *TokenCount `json:"output,omitzero"`
	Total  *TokenCount `json:"total,omitzero"`
}

// A TokenCount has a count unless its status is [TokensUnknown].
type TokenCount struct {
	Status TokenStatus `json:"status"`
	Count  *int64      `json:"count,omitzero"`
}

// A TokenStatus says where a count came from.
type TokenStatus string

// Where a count came from.
const (
	TokensReported  TokenStatus = "reported"
	TokensEstimated TokenStatus = "estimated"
	TokensUnknown   TokenStatus = "unknown"
)

// UnknownTokens is the report for a program, whose use of models is not observed.
func UnknownTokens() *Tokens {
	return &Tokens{
		Input:  &TokenCount{Status: TokensUnknown},
		Output: &TokenCount{Status: TokensUnknown},
		Total:  &TokenCount{Status: TokensUnknown},
	}
}

// Ending is the envelope of a run that ael itself ends. Only one whose outcome is unknown may have started.
func Ending(problem *Problem) *Envelope {
	envelope := &Envelope{Started: problem.Outcome == Unknown}
	envelope.Fail(problem)
	return envelope
}

// Fail ends the envelope in the problem's outcome.
func (e *Envelope) Fail(problem *Problem) {
	e.Outcome, e.Error, e.Result, e.Files = problem.Outcome, problem, nil, nil
}
