package main

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	mostHeld = 32
	// longestIdle is how long a job waits for its caller's next request.
	longestIdle = 15 * time.Minute
)

// A shelf keeps one caller's jobs between requests.
type shelf struct {
	mu     sync.Mutex
	jobs   map[string]*shelved
	closed bool
}

type shelved struct {
	*job
	// use names what may take it up.
	use    string
	expiry *time.Timer
}

// put returns the job's new id. If there is no room, it stops the job and returns the tool's answer.
func (s *shelf) put(j *job, use string) (string, *mcp.CallToolResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refused := s.makeRoom(j.callable.Name); refused != nil {
		j.cancel()
		return "", refused
	}
	if s.jobs == nil {
		s.jobs = map[string]*shelved{}
	}
	id := rand.Text()[:12]
	s.jobs[id] = &shelved{j, use, time.AfterFunc(longestIdle, func() { s.discard(id) })}
	return id, nil
}

// full returns the tool's answer if there is no room, so that a program need not be started to learn it.
func (s *shelf) full(name string) *mcp.CallToolResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.makeRoom(name)
}

func (s *shelf) makeRoom(name string) *mcp.CallToolResult {
	for id, each := range s.jobs {
		if len(s.jobs) >= mostHeld && each.ended() {
			s.drop(id)
		}
	}
	switch {
	case s.closed:
		return failure("%s: unavailable\nThe server is stopping.", name)
	case len(s.jobs) >= mostHeld:
		return failure("%s: no_room\nA caller can have %d open sessions and unanswered approvals. Close one first.", name, mostHeld)
	}
	return nil
}

// find returns a job and leaves it there, or returns nil.
func (s *shelf) find(id, use string) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.jobs[id]
	if found == nil || found.use != use {
		return nil
	}
	found.expiry.Reset(longestIdle)
	return found.job
}

// take removes a job and returns it, or returns nil.
func (s *shelf) take(id, use string) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.jobs[id]
	if found == nil || found.use != use {
		return nil
	}
	found.expiry.Stop()
	delete(s.jobs, id)
	return found.job
}

func (s *shelf) discard(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(id)
}

// clear cancels every job, and takes no more.
func (s *shelf) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for id := range s.jobs {
		s.drop(id)
	}
}

func (s *shelf) drop(id string) {
	if found := s.jobs[id]; found != nil {
		found.expiry.Stop()
		found.cancel()
		delete(s.jobs, id)
	}
}
