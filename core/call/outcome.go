package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/schemas/run"
)

// interruption tells a deadline from a cancellation, for a context that has ended.
func (a *attempt) interruption(ctx context.Context) *run.Problem {
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return run.Problemf(run.Deadline, "it ran past its deadline of %s", a.limits.Deadline).
			At(a.call.At("limits.deadline")).Hintf("raise limits.deadline if it needs longer")
	}
	return run.Problemf(run.Cancelled, "the run was cancelled")
}

func (a *attempt) limitReached(name string) *run.Problem {
	values := map[string]any{
		"output": a.limits.Output, "memory": a.limits.Memory, "cpu": a.limits.CPU,
		"processes": a.limits.Processes, "temp": a.limits.Temp,
	}
	problem := run.Problemf(run.Limit, "it reached its %s limit of %v", name, values[name]).
		At(a.call.At("limits."+name)).Hintf("raise limits.%s if it needs more", name)
	if problem.Limit = name; name == "processes" {
		problem.Hint += "; threads count too"
	}
	return problem
}

// notFound is for a run in which only the runtime started.
func (a *attempt) notFound() *run.Problem {
	a.envelope.Started, a.envelope.ExitCode = false, nil
	return run.Problemf(run.NotStarted, "%s", strings.TrimSpace(*a.envelope.Stderr.Text)).At(a.call.At("module")).
		Hintf("install it for this runtime, or correct its name")
}

func signaled(signal string) *run.Problem {
	problem := run.Problemf(run.Signaled, "the program was stopped by %s", signal)
	problem.Signal = signal
	return problem
}

// failed looks in what the program said for a grant that it lacked. Some, such as compilers, say it in what they print.
func (a *attempt) failed(exit box.Exit, said string, printed []byte) *run.Problem {
	problem := run.Problemf(run.Failed, "the program exited with status %d", exit.Code)
	if problem.Hint = a.missingGrant(exit, said); problem.Hint == "" {
		problem.Hint = cmp.Or(a.deniedFileIn(string(printed[max(0, len(printed)-complaintBytes):])), a.likelyGrant())
	}
	if problem.Hint == "" && said == "" && !a.call.Function && a.call.Start != "resident" { // Those owe an answer, whatever their status.
		problem.Hint = fmt.Sprintf("if that is no failure for this program, declare success: [0, %d]", exit.Code)
	}
	return problem
}

// blameReplaced corrects the hint for a program that was denied a file which was saved anew as it ran.
func (a *attempt) blameReplaced(b *box.Box, err error, said string) error {
	problem := run.AsProblem(err, "")
	if said += problem.Message; problem.Outcome != run.Failed || !tellsOfDenial(strings.ToLower(said)) {
		return err
	}
	for _, path := range b.Replaced() {
		if strings.Contains(said, filepath.Base(path)) {
			return problem.Hintf("%s was replaced during the run, and a grant holds for the file that was there at the start; call again", a.project.Relative(path))
		}
	}
	return err
}
