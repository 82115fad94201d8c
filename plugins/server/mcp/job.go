package main

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

// A job is a run that speaks before it ends. It may last over several
// requests: while a person is asked, or as a terminal session.
type job struct {
	callable run.Callable
	cancel   context.CancelFunc

	// done is closed once envelope or refusal is set.
	done     chan struct{}
	envelope *run.Envelope
	refusal  *messages.Refusal

	questions chan *question
	// asked is the latest of them, or nil.
	asked *question
	// stirred says that there has been an event.
	stirred  chan struct{}
	progress progress
	// terminal is nil unless this is a live session.
	terminal *terminal
}

// begin starts a job, or takes up the one whose question this request answers.
// A result is the tool's answer, and there is then no job.
func (c *caller) begin(r *request, callable run.Callable, terminal *terminal) (*job, *mcp.CallToolResult) {
	if r.Params.RequestState != "" {
		return c.resume(r)
	}
	asked, refused := c.prepare(r, callable)
	if refused != nil {
		return nil, refused
	}
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{
		callable: callable, cancel: cancel, terminal: terminal, done: make(chan struct{}),
		questions: make(chan *question), stirred: make(chan struct{}, 1),
	}
	events, flush := messages.WholeCharacters(j.event)
	live := run.Live{Events: events}
	if canAsk(r) {
		live.Approve = j.approve
	}
	if terminal != nil {
		asked.Window, live.Controls = &terminalWindow, terminal.controls
	}
	go func() {
		defer close(j.done)
		envelope, err := c.runner.Run(ctx, asked, live)
		flush()
		j.envelope, j.refusal = messages.Settle(callable.Name, envelope, err)
	}()
	return j, nil
}

func (j *job) event(event run.Event) {
	if j.terminal != nil {
		j.terminal.note(event)
	} else {
		j.progress.note(event, j.callable)
	}
	select {
	case j.stirred <- struct{}{}:
	default:
	}
}

// stop cancels the run if it has not ended, and waits for its outcome.
func (j *job) stop() {
	j.cancel()
	<-j.done
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// follow waits until the run or ctx ends, or a terminal has answered or has
// used up its patience. A result is a question, which the tool must return.
func (c *caller) follow(ctx context.Context, r *request, j *job, patience time.Duration) *mcp.CallToolResult {
	reporter := newReporter(r, &j.progress)
	var timeUp, settled <-chan time.Time
	for {
		// A terminal's time starts once it has been approved.
		if j.terminal != nil && (j.asked != nil || !j.callable.Confirm) {
			if settled = j.terminal.settled(); timeUp == nil {
				timeUp = time.After(patience)
			}
		}
		select {
		case <-j.done:
			return nil
		case <-ctx.Done():
			return nil
		case <-timeUp:
			return nil
		case <-settled:
			return nil
		case j.asked = <-j.questions:
			if !answersInPlace(r) {
				return c.putOff(r, j)
			}
			j.asked.ask(ctx, r)
		case <-j.stirred:
			reporter.stir()
		case <-reporter.due:
			reporter.report(ctx)
		}
	}
}
