package plans

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// Helper is the program that launches packs, and so links what that takes.
const Helper = "ael-plan"

// A Declaration is all that a plan takes from a call.
type Declaration struct {
	Pack string
	// Project is empty when only the runtime is asked about.
	Project, Dir, Program string
	Code                  []string
	// Data are the folders of the call's paths, which each run is granted only a part of.
	Data []string
	// Writable are the folders that any call of the project may write to.
	Writable []string
	Entry    string
	Keywords bool
	Runtime  project.Runtime
	Options  jsontext.Value `json:",omitzero"`
	Start    string
	Memory   int64
	Trusted  bool
	// Toolchain says that there is no program yet, only a runtime to build one with.
	Toolchain bool `json:",omitzero"`
}

// A Question is what the helper reads.
type Question struct {
	Declaration
	Installed       *packs.Installed
	Private, Frozen []string
	DescribeOnly    bool

	// Unit, if set, asks for a wrapper too.
	Unit *toolchain.Unit `json:",omitzero"`
}

// An Answer is what the helper writes: a fault, or the rest.
type Answer struct {
	Fault *Fault `json:"fault,omitzero"`
	// Plan grants the runtime, and not yet the program's code.
	Plan Plan `json:"plan"`
	Code Code `json:"code"`
	// Description is the whole answer to a question with DescribeOnly.
	Description Description `json:"description,omitzero"`
	Watch       Watch       `json:"watch"`

	Wrapper *toolchain.Wrapper `json:"wrapper,omitzero"`
}

// A Fault is a problem with a field of a call, wherever that is written.
type Fault struct {
	Field string
	// Outcome is apart because a Problem's JSON has none.
	Outcome run.Outcome
	Problem *run.Problem
}

// Blame attributes a problem to a field.
func Blame(field string, problem *run.Problem) *Fault {
	return &Fault{Field: field, Outcome: problem.Outcome, Problem: problem}
}

// AsFault returns the fault in err. What names no field is the pack's.
func AsFault(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return Blame("pack", run.AsProblem(err, run.Unavailable))
}

func (f *Fault) Error() string { return f.Problem.Error() }

func problemOf(ctx context.Context, err error, c *project.Call) *run.Problem {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return run.Problemf(run.Deadline, "the deadline passed while the runtime was being checked")
	case ctx.Err() != nil:
		return run.Problemf(run.Cancelled, "cancelled while the runtime was being checked")
	}
	fault := AsFault(err)
	fault.Problem.Outcome = fault.Outcome
	return fault.Problem.At(c.At(fault.Field))
}

// askHelper keeps the helper's input open. The helper ends, and ends the pack,
// when that closes: on cancellation, or because this process has died.
func askHelper(ctx context.Context, question *Question) (*Answer, error) {
	var stdout, stderr bytes.Buffer
	helper := exec.CommandContext(ctx, home.Helper(Helper))
	helper.Stdout, helper.Stderr = &stdout, &stderr
	stdin, err := helper.StdinPipe()
	if err != nil {
		return nil, err
	}
	helper.Cancel, helper.WaitDelay = stdin.Close, 5*time.Second
	if err := helper.Start(); err != nil {
		return nil, run.Problemf(run.Unavailable, "cannot start %s: %v", Helper, err).Hintf("%s", packs.Reinstall)
	}
	sent := json.MarshalEncode(jsontext.NewEncoder(stdin), question)
	if sent != nil {
		stdin.Close()
	}
	if err := errors.Join(sent, helper.Wait()); err != nil {
		return nil, fmt.Errorf("%s: %w: %.500s", Helper, err, stderr.Bytes())
	}
	var answer Answer
	if err := json.Unmarshal(stdout.Bytes(), &answer); err != nil {
		return nil, fmt.Errorf("read the answer of %s: %w", Helper, err)
	}
	if answer.Fault != nil {
		return nil, answer.Fault
	}
	return &answer, nil
}
