package chat

import (
	"context"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// ServerPack is the bundled pack that speaks to tool servers.
const ServerPack = "model/mcpclient"

// A server is a confined program, joined by two pipes to the pack that speaks its protocol.
type server struct {
	declared *project.Call
	link     *link
	stop     context.CancelFunc
	// ended is set before done is closed.
	ended *run.Envelope
	done  chan struct{}
}

func (c *conversation) startServer(ctx context.Context, declared *project.Call) (*server, error) {
	pack, err := packs.Bundled(ctx, ServerPack)
	if err != nil {
		return nil, err
	}
	heard, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer heard.Close()
	stdin, spoken, err := os.Pipe()
	if err != nil {
		stdout.Close()
		return nil, err
	}
	defer spoken.Close()
	s := &server{declared: declared, done: make(chan struct{})}
	ctx, s.stop = context.WithCancel(ctx)
	if s.link, err = dial(ctx, confine(c.Project, pack), heard, spoken); err != nil {
		s.stop()
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	go func() {
		s.ended = c.Converse(ctx, declared, stdin, stdout)
		close(s.done)
		s.stop()
		stdin.Close()
		stdout.Close()
	}()
	return s, nil
}

// ask ends a server that does not answer within its deadline.
func (s *server) ask(method string, body use) (*reply, *run.Problem) {
	deadline := s.declared.Limits.Deadline
	timer := time.AfterFunc(time.Duration(deadline), s.stop)
	said := s.link.ask(method, body)
	if !timer.Stop() {
		<-s.done
		return nil, run.Problemf(run.Deadline, "it did not answer within %s, and was stopped", deadline).
			At(s.declared.At("")).Hintf("raise its limits.deadline")
	}
	if said.Fault == nil {
		return said, nil
	}
	select {
	case <-s.done: // That is the cause, and the pack only saw its pipe close.
		return nil, s.ended.Error
	default:
		return nil, said.Fault.problem()
	}
}

func (s *server) performer(name string) performer {
	return func(_ context.Context, arguments string) (jsontext.Value, *run.Problem) {
		if limit := s.declared.Limits.Input; run.Size(len(arguments)) > limit {
			return nil, call.TooLarge(limit)
		}
		if object := jsontext.Value(arguments); arguments != "" && (!object.IsValid() || object.Kind() != '{') {
			return nil, run.Problemf(run.BadInput, "the arguments are not a JSON object")
		}
		said, problem := s.ask("Call", use{Name: name, Arguments: arguments})
		if problem != nil {
			return nil, problem
		}
		text, _ := json.Marshal(said.Text) // It was read from JSON.
		return text, nil
	}
}

func (c *conversation) stopServers() {
	for _, s := range c.servers {
		s.stop()
	}
	for _, s := range c.servers {
		s.link.close()
		<-s.done
	}
}
