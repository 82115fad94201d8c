package main

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// Proxies drop a response that stays silent, and a client need not subscribe again.
const longestSilence = 15 * time.Second

// A quietStream carries notices, and a comment whenever there has been none for a while.
type quietStream struct {
	http.ResponseWriter
	mu      sync.Mutex
	silence *time.Timer
	ended   bool
}

func (s *quietStream) Write(event []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.silence == nil && s.Header().Get("Content-Type") == "text/event-stream" {
		s.silence = time.AfterFunc(longestSilence, s.breakSilence)
	}
	return s.ResponseWriter.Write(event)
}

func (s *quietStream) FlushError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return http.NewResponseController(s.ResponseWriter).Flush()
}

// breakSilence need not mind a failed write: the server then ends the request.
func (s *quietStream) breakSilence() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		_, _ = io.WriteString(s.ResponseWriter, ":\n\n")
		_ = http.NewResponseController(s.ResponseWriter).Flush()
		s.silence.Reset(longestSilence)
	}
}

func (s *quietStream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
}
