package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	// The status is held back this long, so that a refusal can still have its own.
	statusDelay = time.Second
	// Proxies drop a response that stays silent.
	keepAlive = 15 * time.Second
)

// An eventStream writes one run as server-sent events.
type eventStream struct {
	w http.ResponseWriter

	mu           sync.Mutex
	silence      *time.Timer
	begun, ended bool
}

// stream sends the events of a run, then its outcome.
func stream(w http.ResponseWriter, call string, follow func(run.Live) (*run.Envelope, error)) error {
	s := &eventStream{w: w}
	events, flush := messages.WholeCharacters(s.event)
	envelope, err := follow(run.Live{Events: events})
	flush()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	if s.silence != nil {
		s.silence.Stop()
	}
	envelope, refusal := messages.Settle(call, envelope, err)
	switch {
	case refusal != nil && !s.begun:
		return refusal
	case refusal != nil:
		s.send("error", messages.Marshal(map[string]any{"error": refusal}))
		return nil
	case !envelope.Started:
		s.begin(statusOf(envelope))
	}
	s.begin(http.StatusOK)
	fmt.Fprint(w, "event: outcome\ndata: ")
	if envelope.WriteJSON(w) == nil {
		fmt.Fprint(w, "\n\n")
	}
	return nil
}

// event need not mind a failed write: the server then ends the request's
// context, which cancels the run.
func (s *eventStream) event(event run.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch event.Kind {
	case run.EventAccepted:
		s.w.Header().Set(runIDHeader, string(event.Data))
		if s.silence == nil {
			s.silence = time.AfterFunc(statusDelay, s.breakSilence)
		}
	case run.EventItem:
		s.send("item", event.Data)
	default:
		s.send(string(event.Kind), messages.Marshal(messages.NewPiece(event.Data)))
	}
}

func (s *eventStream) breakSilence() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	s.begin(http.StatusOK)
	fmt.Fprint(s.w, ": running\n\n")
	_ = http.NewResponseController(s.w).Flush()
	s.silence.Reset(keepAlive)
}

func (s *eventStream) send(name string, data []byte) {
	s.begin(http.StatusOK)
	fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", name, data)
	_ = http.NewResponseController(s.w).Flush()
}

func (s *eventStream) begin(status int) {
	if s.begun {
		return
	}
	s.begun = true
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	s.w.WriteHeader(status)
}
