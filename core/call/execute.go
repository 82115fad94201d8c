package call

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/schemas/run"
)

// execute runs the program and judges how it ended. The deadline covers both.
func (a *attempt) execute(ctx context.Context, bound binding) error {
	confinement, err := a.takePlace(bound)
	if err != nil {
		return err
	}
	defer confinement.release()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(a.limits.Deadline))
	defer cancel()

	command := a.command(bound, confinement.Temp(), confinement.Home())
	command.Grace = time.Duration(a.limits.Grace)
	out := a.connect(&command)
	var exit box.Exit
	if bound.dialog != nil {
		exit, err = bound.dialog.run(ctx, confinement.Box, command)
	} else {
		exit, err = confinement.run(ctx, command)
	}
	outOfTurn := errors.Is(err, box.ErrOutOfTurn)
	if errors.Is(err, context.DeadlineExceeded) {
		return a.interruption(ctx)
	} else if err != nil && !outOfTurn {
		return run.AsProblem(err, run.NotStarted).At(a.call.At("program"))
	}
	a.note(exit, enforcedBy(confinement.Box))
	out.finish(&a.envelope, exit)

	if outOfTurn {
		err = a.outOfTurn()
	} else {
		err = a.conclude(ctx, exit, out, bound.dialog)
	}
	if err != nil {
		out.showResultStream(&a.envelope, &a.secrets)
		return a.afterFault(confinement, a.blameReplaced(confinement.Box, err, a.said(bound.dialog)))
	}
	return nil
}

func enforcedBy(confinement *box.Box) []string {
	return slices.Concat(confinement.Enforced(), []string{"deadline", "output"})
}

func (a *attempt) note(exit box.Exit, enforced []string) {
	a.envelope.Started = true
	a.envelope.Enforced = enforced
	if exit.Signal == "" {
		a.envelope.ExitCode = &exit.Code
	}
	if exit.CPU > 0 {
		a.envelope.Report.CPUMS = run.Milliseconds(exit.CPU)
	}
	if exit.PeakMemory > 0 {
		a.envelope.Report.PeakMemory = &exit.PeakMemory
	}
}

// conclude returns the one reason why the run is not ok, or sets its result.
func (a *attempt) conclude(ctx context.Context, exit box.Exit, out *outputs, talk *dialog) (err error) {
	if exit.Kept != nil {
		defer exit.Kept.Close()
	}
	answered := talk != nil && talk.answered
	switch {
	case out.result.overflowed():
		return a.limitReached("output")
	case exit.Limit != "":
		return a.limitReached(exit.Limit)
	case talk != nil && talk.refusal != nil:
		return talk.refusal
	case answered:
		// How a program takes the end of its input is no part of the answer it gave.
	case exit.Stopped:
		return talk.explain(a.interruption(ctx))
	case exit.Signal != "":
		return signaled(exit.Signal)
	case exit.Code != 0 && a.plan.Missing != "" && strings.HasPrefix(*a.envelope.Stderr.Text, a.plan.Missing):
		return a.notFound()
	case a.call.Function:
	case !slices.Contains(a.call.Success, exit.Code):
		return a.failed(exit, a.said(talk), out.result.data)
	case exit.Code != 0 && a.deniedInProject(a.said(talk)):
		// A linter has one status for its findings and for settings that it could not read.
		return a.failed(exit, a.said(talk), out.result.data)
	}

	output := out.result.data
	switch {
	case a.call.Function:
		output, err = a.returned(exit, output)
	case a.call.ResultFile != "":
		output, err = a.readResultFile(exit)
	case talk != nil:
		output, err = talk.result()
	}
	if err != nil {
		return err
	}
	if a.request.Window != nil && talk != nil {
		a.envelope.Result = []byte("null") // A live session's answers were its events.
	} else if a.envelope.Result, err = a.decodeResult(ctx, output); err != nil {
		return err
	}
	return a.paths.Commit()
}

// said is where the program would have told of a fault.
func (a *attempt) said(talk *dialog) string {
	if talk != nil {
		return string(talk.session.Shown())
	}
	return *a.envelope.Stderr.Text
}

func (a *attempt) readResultFile(exit box.Exit) ([]byte, error) {
	if exit.Kept == nil {
		return nil, run.Problemf(run.BadOutput, "the program did not write its result file, %s", a.call.ResultFile).
			At(a.call.At("resultFile")).Hintf("pass it the file's path with {resultFile: true} in args")
	}
	into := &resultStream{limit: int(a.limits.Output)}
	_, err := io.Copy(into, exit.Kept)
	if errors.Is(err, errOutputLimit) {
		return nil, a.limitReached("output")
	}
	return into.data, err
}
