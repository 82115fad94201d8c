package run

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Relay gives each of a stream's items once and in order. It passes them on until an event
// is missed, as when a link was down or the run began earlier. The rest come from the result.
type Relay struct {
	// To gets the events, unless it is nil.
	To     func(Event)
	last   int64
	items  int
	missed bool
}

// Pass takes the run's next event.
func (r *Relay) Pass(event Event) {
	if event.Number != 0 {
		r.missed, r.last = r.missed || event.Number != r.last+1, event.Number
	}
	if event.Kind == EventItem && r.missed || r.To == nil {
		return
	}
	if event.Kind == EventItem {
		r.items++
	}
	r.To(event)
}

// Finish takes the result of a run that ended in [OK].
func (r *Relay) Finish(result []byte) {
	var items []jsontext.Value
	if r.To != nil && json.Unmarshal(result, &items) == nil {
		for _, item := range items[min(r.items, len(items)):] {
			r.To(Event{Kind: EventItem, Data: item})
		}
	}
}
