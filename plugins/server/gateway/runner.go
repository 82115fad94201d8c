package main

import (
	"context"
	"fmt"

	"github.com/ael-lang/ael/schemas/messages"
	"github.com/ael-lang/ael/schemas/run"
)

const (
	// mostRuns is how many one device may have in progress.
	mostRuns = 8
	// refRoom is kept free in a line for the longest ref and its name.
	refRoom = 256 + len(`"ref":,`)
)

// A smallRunner gives one device a few runs at a time, and envelopes that fit a line.
type smallRunner struct {
	run.Runner
	places chan struct{}
}

func newSmallRunner(runner run.Runner) smallRunner {
	return smallRunner{runner, make(chan struct{}, mostRuns)}
}

func (s smallRunner) Run(ctx context.Context, request *run.Request, _ run.Live) (*run.Envelope, error) {
	select {
	case s.places <- struct{}{}:
		defer func() { <-s.places }()
	default:
		return nil, run.Refuse(run.ErrNoRoom, run.Problemf("", "this device has %d runs already", mostRuns).Hintf("nothing ran; wait for one to end"))
	}
	envelope, err := s.Runner.Run(ctx, request, run.Live{AwaitsOutcome: true})
	if err != nil {
		return nil, err
	}
	return shorten(*envelope), nil
}

// shorten leaves out what is for people to read. A result is never cut.
func shorten(envelope run.Envelope) *run.Envelope {
	envelope.Stdout, envelope.Stderr, envelope.Enforced = nil, nil, nil
	if problem := envelope.Error; problem != nil {
		envelope.Error = &run.Problem{
			Message: fmt.Sprintf("%.300s", problem.Message), Path: fmt.Sprintf("%.100s", problem.Path),
			Limit: problem.Limit, Signal: problem.Signal, Cause: problem.Cause,
		}
	}
	if envelope.Outcome == run.OK && len(messages.Marshal(&envelope))+refRoom+framing > longestLine {
		problem := run.Problemf(run.Limit, "the call ran, but its result of %d bytes does not fit in a line of %d", len(envelope.Result), longestLine)
		problem.Limit = "message"
		envelope.Fail(problem)
	}
	return &envelope
}
