package messages

import (
	"context"
	"errors"
	"fmt"

	"github.com/ael-lang/ael/schemas/run"
)

// A Refusal answers a request that made no run. It is sent as {"error": ...},
// and has no outcome.
type Refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// A Code says why a request was refused.
type Code string

// Why a request was refused.
const (
	BadRequest      Code = "bad_request"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	NotFound        Code = "not_found"
	WrongMethod     Code = "wrong_method"
	TooSlow         Code = "too_slow"
	Conflict        Code = "conflict"
	TooLarge        Code = "too_large"
	NoRoom          Code = "no_room"
	// Unreachable means that the channel lost its link to the core.
	Unreachable Code = "unreachable"
)

// Refusef makes a Refusal with a formatted message.
func Refusef(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the next step, and returns r.
func (r *Refusal) WithHint(hint string) *Refusal {
	r.Hint = hint
	return r
}

func (r *Refusal) Error() string { return r.Message }

// AsRefusal words an error from a [run.Runner] for a client.
func AsRefusal(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	problem := run.AsProblem(err, "")
	refusal := &Refusal{Code: Unreachable, Message: problem.Message}
	switch {
	case errors.Is(err, run.ErrUnauthenticated):
		refusal.Code, refusal.Hint = Unauthenticated, "send the header Authorization: Bearer TOKEN"
	case errors.Is(err, run.ErrNotFound):
		refusal.Code = NotFound
	case errors.Is(err, run.ErrNoRoom):
		refusal.Code, refusal.Hint = NoRoom, "nothing ran; try again shortly"
	case errors.Is(err, run.ErrConflict):
		refusal.Code, refusal.Hint = Conflict, "use a new key for each different request"
	}
	if problem.Hint != "" {
		refusal.Hint = problem.Hint
	}
	return refusal
}

// Settle turns what [run.Runner.Run] returned into an envelope or a refusal. If
// the link broke the program may have run, so that is never a refusal, which
// clients retry.
func Settle(call string, envelope *run.Envelope, err error) (*run.Envelope, *Refusal) {
	if err == nil {
		return envelope, nil
	}
	if refusal := AsRefusal(err); refusal.Code != Unreachable {
		return nil, refusal
	}
	problem := run.Problemf(run.Unknown, "the result was lost: %v", err)
	if errors.Is(err, context.Canceled) {
		problem = run.Problemf(run.Cancelled, "the caller cancelled it")
	}
	envelope = &run.Envelope{Call: call, Started: true}
	envelope.Fail(problem.Hintf("ael runs shows what became of it"))
	return envelope, nil
}
