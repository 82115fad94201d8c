package messages

import (
	"context"

	"github.com/ael-lang/ael/schemas/run"
)

// Small is the size up to which a message is read without asking for a limit.
const Small = 64 << 10

// A Limit gives the most bytes that one message may have.
type Limit func() int64

// LimitFor allows the largest input that this caller may now give any call,
// and the message around it.
func LimitFor(ctx context.Context, runner run.Runner, caller run.Credential) Limit {
	return func() int64 {
		// One who cannot list cannot call either, and will be told why.
		callables, _ := runner.List(ctx, caller)
		var largest run.Size
		for _, callable := range callables {
			largest = max(largest, InputLimit(callable))
		}
		return int64(largest) + Small
	}
}

// InputLimit is the most input that is read for a call, node or agent.
func InputLimit(callable run.Callable) run.Size {
	if callable.Limits.Input == 0 {
		return 16 << 20
	}
	return callable.Limits.Input
}

// Oversized refuses something for being longer than limit.
func Oversized(what string, limit int64) *Refusal {
	return Refusef(TooLarge, "the %s is larger than %s", what, run.Size(limit)).
		WithHint("send less, or raise the call's limits.input")
}
