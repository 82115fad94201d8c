package messages

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/ael-lang/ael/schemas/run"
)

const (
	// mostRuns bounds the runs of one connection whose answers have not been sent.
	mostRuns = 1024
	// mostControls bounds the input that a terminal has not yet taken.
	mostControls = 1024
)

// A Conversation serves one client, which may have many runs at once.
type Conversation struct {
	Runner run.Runner
	Caller run.Credential
	Link   Link
	// Room, unless nil, holds each long message until it is answered.
	Room *Room

	// ctx ends when the client has gone, and cancels its runs.
	ctx     context.Context
	hangUp  context.CancelFunc
	sending sync.Mutex

	mu      sync.Mutex
	runs    map[string]*ongoing
	closing bool
	pending sync.WaitGroup
}

type ongoing struct {
	cancel context.CancelFunc
	// controls is nil unless this is a live terminal whose input has not ended.
	controls chan run.Control
}

// Serve returns when the client has gone, or when every run has been answered
// after the client's last message or the end of ctx. The caller then closes
// the connection.
func (c *Conversation) Serve(ctx context.Context) {
	c.ctx, c.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	defer c.hangUp()
	c.runs = map[string]*ongoing{}
	heardAll := make(chan struct{})
	go func() {
		c.listen()
		close(heardAll)
		c.watchForHangUp()
	}()
	select {
	case <-ctx.Done():
	case <-heardAll:
	}
	c.mu.Lock()
	c.closing = true
	for _, each := range c.runs {
		each.endInput()
	}
	c.mu.Unlock()
	c.pending.Wait()
}

func (c *Conversation) listen() {
	share := Share{Room: c.Room}
	defer share.Release()
	limit := limitWithin(c.ctx, c.Runner, c.Caller, &share)
	for ; c.ctx.Err() == nil; share.Release() {
		message, err := c.Link.Receive(limit)
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			c.reply(&reply{Ref: leadingRef(message), Error: refusal})
			continue
		}
		if err != nil {
			if err != io.EOF { //nolint:errorlint // a wrapped EOF is a connection that broke
				c.hangUp()
			}
			return
		}
		command, refusal := readCommand(message)
		if refusal == nil {
			refusal = c.obey(command, &share)
		}
		if refusal != nil {
			c.reply(&reply{Ref: command.Ref, Error: refusal})
		}
	}
}

// watchForHangUp tells a client that only closed its sending half, as nc does,
// from one that has gone: a read ends in the same way for both.
func (c *Conversation) watchForHangUp() {
	for c.ctx.Err() == nil {
		c.send(nil)
		time.Sleep(100 * time.Millisecond)
	}
}

func (c *Conversation) obey(command *command, share *Share) *Refusal {
	if command.List {
		callables, err := c.Runner.List(c.ctx, c.Caller)
		if err != nil {
			return AsRefusal(err)
		}
		c.reply(&reply{Ref: command.Ref, Calls: List(callables)})
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	current := c.runs[string(command.Ref)]
	switch {
	case command.Call == "":
		return current.steer(command)
	case current != nil:
		return Refusef(Conflict, "ref %s is in use by a run that has not ended", command.Ref).WithHint("give each call its own ref")
	case c.closing:
		return Refusef(NoRoom, "the server is stopping").WithHint("nothing ran; connect again")
	case len(c.runs) >= mostRuns:
		return Refusef(NoRoom, "this connection has %d runs already", mostRuns).WithHint("nothing ran; wait for some to end")
	}
	c.start(command, *share)
	*share = Share{Room: c.Room} // The run has it now.
	return nil
}

func (c *Conversation) start(command *command, share Share) {
	ctx, cancel := context.WithCancel(c.ctx)
	current := &ongoing{cancel: cancel}
	if command.Window != nil {
		current.controls = make(chan run.Control, mostControls)
	}
	c.runs[string(command.Ref)] = current
	live := run.Live{Controls: current.controls, AwaitsOutcome: true}
	c.pending.Go(func() {
		defer cancel()
		answer := c.run(ctx, command, live)
		share.Release()
		// The ref is held until the link is free, so unsent answers count toward mostRuns.
		c.sending.Lock()
		defer c.sending.Unlock()
		c.mu.Lock()
		delete(c.runs, string(command.Ref))
		c.mu.Unlock()
		c.sendLocked(answer)
	})
}

// run returns the last message about a call.
func (c *Conversation) run(ctx context.Context, command *command, live run.Live) []byte {
	if command.Events == nil || *command.Events {
		var flush func()
		live.Events, flush = WholeCharacters(func(event run.Event) { c.reply(eventReply(command.Ref, event)) })
		defer flush()
	}
	envelope, err := c.Runner.Run(ctx, &run.Request{
		Caller: c.Caller, Call: command.Call, Input: command.Input, Limits: command.Limits,
		Traceparent: command.Traceparent, Window: command.Window,
	}, live)
	envelope, refusal := Settle(command.Call, envelope, err)
	if refusal != nil {
		return Marshal(&reply{Ref: command.Ref, Error: refusal})
	}
	return envelopeReply(command.Ref, envelope)
}

func (o *ongoing) steer(command *command) *Refusal {
	switch {
	case o == nil && (command.Cancel || command.End):
		// It crossed the envelope on the way.
	case o == nil:
		return Refusef(NotFound, "no run has ref %s", command.Ref)
	case command.Cancel:
		o.cancel()
	case o.controls == nil:
		return Refusef(BadRequest, "the run with ref %s takes no terminal input", command.Ref).
			WithHint(`start a terminal call with "window": {"rows": 24, "columns": 80}`)
	case command.End:
		o.endInput()
	default:
		select {
		case o.controls <- command.control():
		default:
			return Refusef(NoRoom, "the program is not reading its input, so this was not sent")
		}
	}
	return nil
}

func (o *ongoing) endInput() {
	if o.controls != nil {
		close(o.controls)
		o.controls = nil
	}
}

func (c *Conversation) reply(message *reply) { c.send(Marshal(message)) }

func (c *Conversation) send(message []byte) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.sendLocked(message)
}

func (c *Conversation) sendLocked(message []byte) {
	if c.ctx.Err() == nil && c.Link.Send(message) != nil {
		c.hangUp()
	}
}
