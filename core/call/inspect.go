package call

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
)

// Check returns all that would keep a call from starting on this machine. It
// does not start the program, and runs nothing unconfined.
func (e *Engine) Check(ctx context.Context, c *project.Call) []*run.Problem {
	a := e.newAttempt(c, &run.Request{}, run.Live{})
	var faults []error
	for _, field := range slices.Sorted(maps.Keys(c.Paths)) {
		faults = append(faults, needFolder(c.Paths[field].Under, c.At("paths")))
	}
	if c.On != "" {
		faults = append(faults, a.checkSending(ctx)...)
	} else {
		faults = append(faults, a.checkStarting(ctx)...)
	}

	var problems []*run.Problem
	for _, err := range faults {
		if err != nil {
			problems = append(problems, a.problem(ctx, err))
		}
	}
	return problems
}

func (a *attempt) checkStarting(ctx context.Context) (faults []error) {
	for _, name := range secretsOf(a.call) {
		_, err := a.project.ReadSecret(name)
		faults = append(faults, err)
	}
	for _, path := range a.call.Permissions.Read {
		if !exists(path) {
			faults = append(faults, run.Problemf(run.Unavailable, "%s is granted, but does not exist", path).
				At(a.call.At("permissions.read")).Hintf("make it, or correct the path"))
		}
	}
	_, err := a.tryBox(ctx)
	return append(faults, needFolder(a.call.Dir, a.call.At("dir")), err)
}

func needFolder(path, position string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return run.Problemf(run.Unavailable, "there is no folder %s", path).At(position).Hintf("make it, or correct the path")
	}
	return nil
}

func secretsOf(c *project.Call) []string {
	values := slices.Collect(maps.Values(c.Env))
	for _, arg := range c.Args {
		values = append(values, arg.Parts...)
	}
	for _, exchange := range c.Dialog {
		values = append(values, exchange.Send)
	}
	var names []string
	for _, value := range values {
		if value.Secret != "" {
			names = append(names, value.Secret)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// tryBox plans the call and opens its box, to learn what would be enforced.
func (a *attempt) tryBox(ctx context.Context) (enforced []string, err error) {
	if a.plan, err = a.planFor(ctx, false); err != nil {
		return nil, err
	}
	confinement, err := box.Open(a.policy())
	if err != nil {
		return nil, err
	}
	defer confinement.Close()
	return enforcedBy(confinement), nil
}

// An Explanation is what a run of a call would get. A value that comes from
// the input or a secret is shown by name, between angle brackets.
type Explanation struct {
	Call string `json:"call"`
	Pack string `json:"pack"`
	// Worker, if set, decides the command and what is enforced.
	Worker  string   `json:"worker,omitempty"`
	Runtime string   `json:"runtime,omitempty"`
	Start   string   `json:"start,omitempty"`
	Command []string `json:"command"`
	Adapter string   `json:"adapter,omitempty"`
	Dir     string   `json:"dir"`
	Env     []string `json:"env"`
	Stdin   string   `json:"stdin"`
	// Code is what the program may read with no grant, beside the system's files.
	Code        []string                `json:"code"`
	Permissions run.Permissions         `json:"permissions"`
	Paths       map[string]project.Path `json:"paths,omitempty"`
	Limits      run.Limits              `json:"limits"`
	Enforced    []string                `json:"enforced"`
}

// Explain reads no secret, does not start the program, and runs nothing unconfined.
func (e *Engine) Explain(ctx context.Context, c *project.Call) (*Explanation, error) {
	a := e.newAttempt(c, &run.Request{}, run.Live{})
	if c.On != "" {
		return &Explanation{Call: c.Name, Pack: c.Pack, Worker: c.On, Permissions: c.Permissions, Paths: c.Paths, Limits: a.limits}, nil
	}
	enforced, err := a.tryBox(ctx)
	if err != nil {
		return nil, a.problem(ctx, err)
	}
	named := binding{env: map[string]string{"HOME": plans.HomeFolder, "TMPDIR": plans.TempFolder}}
	for name, value := range c.Env {
		named.env[name] = byName(c, value)
	}
	for _, arg := range c.Args {
		text := ""
		for _, part := range arg.Parts {
			text += byName(c, part)
		}
		if !c.Function {
			named.args = appendFlagged(named.args, arg.Flag, text)
		}
	}
	command := a.command(named, "<temp>", "<home>")
	adapter := a.plan.Adapter
	if a.startsAhead() {
		adapter = strings.TrimSpace(adapter + "\n" + a.plan.Waiting.Adapter)
	}
	return &Explanation{
		Call: c.Name, Pack: c.Pack, Runtime: a.plan.Runtime, Start: a.startInWords(), Command: append([]string{command.Path}, command.Args...),
		Adapter: adapter, Dir: c.Dir, Env: command.Env, Stdin: stdinByName(c), Code: a.plan.Read,
		Permissions: c.Permissions, Paths: c.Paths, Limits: a.limits, Enforced: enforced,
	}, nil
}

func byName(c *project.Call, value project.Value) string {
	switch {
	case value.From != "":
		return "<" + value.From + ">"
	case value.Secret != "":
		return "<secret " + value.Secret + ">"
	case value.Inherit:
		return "<inherited>"
	case value.ResultFile:
		return "<temp>/" + c.ResultFile
	}
	return value.Text
}

func stdinByName(c *project.Call) string {
	switch {
	case c.Function:
		return "the arguments of " + c.Entry + ", for the adapter"
	case c.Terminal:
		return "a terminal"
	case c.Start == "resident":
		return "each input, as a line of JSON"
	case c.Stdin.JSON:
		return "the input, as JSON"
	case c.Stdin.From != "":
		return "<" + c.Stdin.From + ">"
	}
	return "nothing"
}
