package messages

import (
	"context"

	"github.com/ael-lang/ael/schemas/run"
)

// Small is the size up to which a message is read without asking for a limit.
const Small = 64 << 10

// A Limit gives the most bytes that one message may have.
type Limit func() int64

// LimitFor allows the largest input that any call now takes, and the message
// around it.
func LimitFor(ctx context.Context, runner run.Runner, caller run.Credential) Limit {
	return func() int64 {
		identity, err := runner.Identify(ctx, caller)
		if err != nil {
			return Small
		}
		return int64(identity.MaxInput) + Small
	}
}

// Oversized refuses something for being longer than limit.
func Oversized(what string, limit int64) *Refusal {
	return Refusef(TooLarge, "the %s is larger than any call here takes: over %d bytes", what, limit).
		WithHint("send less, or raise the call's limits.input")
}
