package call

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/call/ready"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Prepare gets a process ready for a warm call, in the background. Without it,
// an engine begins to prepare only once a call has been run twice.
func (e *Engine) Prepare(c *project.Call) {
	if c.Start != "warm" || len(c.Paths) > 0 {
		return
	}
	e.background.Go(func() {
		// What fails here fails again in the first run, which has someone to tell.
		a := e.newAttempt(c, &run.Request{}, run.Live{})
		env, err := a.variables()
		if err != nil {
			return
		}
		if a.plan, err = a.planFor(e.preparing, a.mayBeUnconfined()); err != nil {
			return
		}
		e.mutex.Lock()
		e.runs[c] = expected
		e.mutex.Unlock()
		bound := binding{env: env}
		if !a.argsVary() {
			bound.args, _ = a.commandLine()
		}
		if prepared, err := a.takePlace(bound); err == nil {
			prepared.release()
		}
	})
}

// expected is the number of runs of a call from which more are expected.
const expected = 2

func (a *attempt) expectsMore() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.runs[a.call] = min(a.runs[a.call]+1, expected)
	return a.runs[a.call] == expected
}

// startsAhead reports whether the runtime can start before the call is known.
func (a *attempt) startsAhead() bool { return a.plan.Waiting != nil && a.obstacle() == "" }

// obstacle is what keeps a runtime from starting ahead, if anything does.
func (a *attempt) obstacle() string {
	w := a.plan.Waiting
	switch {
	case len(a.call.Paths) > 0:
		return "each run's sandbox is made for its paths"
	case w == nil || a.call.Terminal:
		return "its pack cannot start this program ahead"
	case w.EarlyArgs && a.argsVary():
		return "its runtime needs the arguments as it starts"
	}
	for name, value := range a.call.Env {
		if value.From != "" {
			return "a runtime may read any variable as it starts, and one comes from the input"
		} else if slices.Contains(w.Unless, name) || name == "LD_PRELOAD" || name == "LD_AUDIT" {
			return "one of its variables could have code run early"
		}
	}
	return ""
}

// startInWords is the start that runs get, which may not be the declared one.
func (a *attempt) startInWords() string {
	if a.call.Start == "warm" && !a.startsAhead() {
		return "cold, though declared warm: " + a.obstacle()
	}
	return a.call.Start
}

func (a *attempt) argsVary() bool {
	return slices.ContainsFunc(a.call.Args, func(arg project.Arg) bool {
		return slices.ContainsFunc(arg.Parts, func(part project.Value) bool { return part.From != "" || part.Secret != "" })
	})
}

func (a *attempt) takeWarm(bound binding) (place, error) {
	pool := a.readyPool(ready.Warm, "")
	slot, err := pool.Get()
	if err != nil {
		return place{}, err
	}
	return place{
		Box: slot.Box,
		run: func(ctx context.Context, command box.Command) (box.Exit, error) {
			late := command.Args[len(a.plan.Args):]
			if a.plan.Waiting.EarlyArgs {
				late = nil
			}
			return slot.RunWarm(ctx, command, late, len(a.plan.Waiting.Env))
		},
		release: func() {
			if a.expectsMore() {
				slot.BeginSoon(func() box.Command { return a.waitingCommand(bound, slot.Temp(), slot.Home()) })
			}
			pool.Put(slot)
		},
	}, nil
}

// waitingCommand has the call's variables first, and then the adapter's.
func (a *attempt) waitingCommand(bound binding, temp, home string) box.Command {
	w := a.plan.Waiting
	filled := strings.NewReplacer(plans.AdapterFile, w.Path, plans.Counted, strconv.FormatBool(a.limits.Memory > 0 || a.limits.CPU > 0))
	args, early := slices.Clone(w.Args), binding{env: bound.env}
	for i, arg := range args {
		args[i] = filled.Replace(arg)
	}
	if w.EarlyArgs {
		early.args = bound.args
	}
	command := a.commandFrom(args, early, temp, home)
	for _, name := range slices.Sorted(maps.Keys(w.Env)) {
		command.Env = append(command.Env, name+"="+filled.Replace(w.Env[name]))
	}
	command.Forks = w.Forks
	if a.call.Function {
		command.Reply = io.Discard
	}
	return command
}

func (a *attempt) takeResident() (place, error) {
	var slot *ready.Slot
	var release func()
	var err error
	if a.needsOwnBox() {
		slot, err = ready.Open(ready.Resident, a.policy())
		release = func() { a.closing.Go(slot.Close) }
	} else {
		pool := a.readyPool(ready.Resident, a.request.Who.Tenant)
		slot, err = pool.Get()
		release = func() { pool.Put(slot) }
	}
	if err != nil {
		return place{}, err
	}
	return place{Box: slot.Box, run: slot.RunResident, release: release, discard: slot.Discard}, nil
}

const residentRule = "a resident program reads a line, prints one line of JSON and flushes it; its logs go to standard error"

func (a *attempt) outOfTurn() error {
	return run.Problemf(run.BadOutput, "the program printed before it had read its request").At(a.call.At("start")).Hintf(residentRule)
}

// afterFault adds what a fault means for a resident that answers on standard output.
func (a *attempt) afterFault(p place, err error) error {
	if p.discard == nil || a.call.Function {
		return err
	}
	switch problem := run.AsProblem(err, run.Failed); problem.Outcome {
	case run.BadOutput:
		p.discard() // That line may have been a log, with the real answer still to come.
	case run.Deadline:
		return problem.Hintf("%s; otherwise, %s", residentRule, problem.Hint)
	}
	return err
}
