package call

import (
	"context"
	"io"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Converse runs a server: a program that is spoken to on its standard input and
// output, until it or ctx ends. It is planned and confined like a call, and its
// secrets are masked in both of its outputs. limits.output bounds all that it says.
// The envelope never says ok, since a server has no result.
func (e *Engine) Converse(ctx context.Context, c *project.Call, stdin io.Reader, stdout io.Writer, live run.Live) *run.Envelope {
	a := e.newAttempt(c, &run.Request{}, live)
	a.envelope.Fail(a.problem(ctx, a.converse(ctx, stdin, stdout)))
	return &a.envelope
}

func (a *attempt) converse(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	bound, err := a.bind()
	if err != nil {
		return err
	}
	if a.plan, err = a.planFor(ctx, a.mayBeUnconfined()); err != nil {
		return err
	}
	confinement, err := box.Open(a.policy())
	if err != nil {
		return err
	}
	defer confinement.Close()
	said := &resultStream{limit: int(a.limits.Output), live: a.secrets.Writer(stdout)}
	logged := newLogStream(int(a.limits.Output), &a.secrets, &a.events, run.EventStderr)
	command := a.command(bound, confinement.Temp(), confinement.Home())
	command.Stdin, command.Stdout, command.Stderr, command.Grace = stdin, said, logged, time.Duration(a.limits.Grace)
	exit, err := confinement.Run(ctx, command)
	if err != nil {
		return run.AsProblem(err, run.NotStarted).At(a.call.At("program"))
	}
	a.note(exit, enforcedBy(confinement))
	a.envelope.Stderr = logged.finish()
	switch {
	case said.overflowed():
		return a.limitReached("output")
	case exit.Limit != "":
		return a.limitReached(exit.Limit)
	case exit.Stopped:
		return a.interruption(ctx)
	case exit.Signal != "":
		return signaled(exit.Signal)
	}
	return a.failed(exit, *a.envelope.Stderr.Text, nil)
}
