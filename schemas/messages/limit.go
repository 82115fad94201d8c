package messages

import (
	"bytes"
	"context"

	"github.com/ael-lang/ael/schemas/run"
)

// Small is the size up to which a message is read without asking for a limit.
const Small = 64 << 10

// A Limit is asked as a message grows past [Small], and returns a [Refusal] if it may not be that long.
type Limit func(size int64) error

// LimitFor allows the largest input that any call now takes, and the message around it.
func LimitFor(ctx context.Context, runner run.Runner, caller run.Credential) Limit {
	return limitWithin(ctx, runner, caller, &Share{})
}

func limitWithin(ctx context.Context, runner run.Runner, caller run.Credential, share *Share) Limit {
	return func(size int64) error {
		identity, err := runner.Identify(ctx, caller)
		if err != nil {
			return AsRefusal(err)
		}
		if most := int64(identity.MaxInput) + Small; size > most {
			return Oversized("message", most)
		}
		return share.Grow(identity, size)
	}
}

// Gather joins the parts of a message, of which next says whether more follow. If the
// limit refuses it, the rest is passed over, and only its first part is returned.
func Gather(limit Limit, next func() (part []byte, more bool, err error)) ([]byte, error) {
	var parts [][]byte
	var refusal error
	for size := int64(0); ; {
		part, more, err := next()
		if size += int64(len(part)); refusal == nil && size > Small {
			refusal = limit(size)
		}
		if refusal == nil || parts == nil {
			parts = append(parts, bytes.Clone(part))
		} else {
			clear(parts[1:])
			parts = parts[:1]
		}
		switch {
		case more:
		case refusal != nil:
			return parts[0], refusal
		default:
			return bytes.Join(parts, nil), err
		}
	}
}

// Oversized refuses something for being longer than limit.
func Oversized(what string, limit int64) *Refusal {
	return Refusef(TooLarge, "the %s is larger than any call here takes: over %d bytes", what, limit).
		WithHint("send less, or raise the call's limits.input")
}
