// Package agent holds the delivery rules of edges, once for every placement.
//
// A [Carrier] only takes a value to its receiver and brings the outcome back. A
// [Route] adds the deadline, the capacity and the key, and a [Sender] adds the
// order, and what must outlast a crash. This package knows nothing of the language.
package agent

import (
	"context"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

// A Carrier has a value handled once, or says why not. If it cannot tell, the outcome is unknown.
// It gives up when ctx ends. A stream's items are events, and none is repeated or skipped.
type Carrier func(ctx context.Context, request *run.Request, live run.Live) *run.Envelope

// A Mode says what a sender gets back, and when.
type Mode string

// The modes.
const (
	Event    Mode = "event"
	Request  Mode = "request"
	Callback Mode = "callback"
	Stream   Mode = "stream"
)

// Later says whether the sender goes on before its value is handled.
func (m Mode) Later() bool { return m == Event || m == Callback }

// Rules are what an edge declares.
type Rules struct {
	Name     string
	Mode     Mode
	Deadline time.Duration
	// Capacity bounds each tenant's values that have been accepted and are not yet handled.
	Capacity              int
	AtLeastOnce, AnyOrder bool
	// Key is the field that is the idempotency key, or is empty.
	Key string
}

// MostCapacity is bounded since each stored value keeps a file open.
const MostCapacity = 4096

// DefaultRules hold where an edge names no other.
func DefaultRules(name string) Rules {
	return Rules{Name: name, Deadline: 30 * time.Second, Capacity: 64}
}

// Answer is the envelope of a yes or a no.
func Answer(yes bool) *run.Envelope {
	if yes {
		return &run.Envelope{Outcome: run.OK, Result: []byte("true")}
	}
	return &run.Envelope{Outcome: run.OK, Result: []byte("false")}
}
