package node

import (
	"context"
	"slices"

	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/schemas/run"
)

// mostSessions bounds the programs that one run keeps open at once.
const mostSessions = 16

// A session is a terminal call that runs beside the node, until it is closed or the run ends.
type session struct {
	controls chan run.Control
	closed   bool
	// answers has room for one, since each is taken before the next line is sent.
	answers chan string
	// envelope is set before done is closed.
	envelope *run.Envelope
	done     chan struct{}
}

func (h *host) Open(ctx context.Context, name string, input []byte) (eval.Session, *run.Envelope) {
	if !slices.Contains(h.grant.Calls, name) {
		return nil, refused(h.notGranted("call", name))
	}
	select {
	case h.places <- struct{}{}:
	default:
		problem := run.Problemf(run.Limit, "%d sessions are open already", mostSessions).Hintf("close each one that is no longer needed")
		problem.Limit = "sessions"
		return nil, refused(problem)
	}
	s := &session{controls: make(chan run.Control), answers: make(chan string, 1), done: make(chan struct{})}
	c := h.Project.Call(name)
	request := h.innerRequest(c, input)
	request.Window = &run.Window{Rows: 24, Columns: 80, Plain: true}
	h.sessions.Go(func() {
		s.envelope = h.account(h.inner(ctx, c, request, run.Live{Approve: h.live.Approve, Controls: s.controls, Events: s.event}))
		<-h.places
		close(s.done)
	})
	if _, ended := s.await(); ended != nil {
		return nil, ended
	}
	return s, nil
}

func (s *session) event(event run.Event) {
	if event.Kind == run.EventAnswer {
		select {
		case s.answers <- string(event.Data):
		default: // Nobody asked.
		}
	}
}

// await prefers an answer, which a program may give as it ends.
func (s *session) await() (string, *run.Envelope) {
	select {
	case answer := <-s.answers:
		return answer, nil
	case <-s.done:
	}
	select {
	case answer := <-s.answers:
		return answer, nil
	default:
		return "", s.envelope
	}
}

func (s *session) Send(line string) (string, *run.Envelope) {
	if s.closed {
		return "", s.envelope
	}
	select {
	case s.controls <- run.Control{Line: &line}:
		return s.await()
	case <-s.done:
		return "", s.envelope
	}
}

func (s *session) Close() *run.Envelope {
	if !s.closed {
		s.closed = true
		close(s.controls)
	}
	<-s.done
	return s.envelope
}
