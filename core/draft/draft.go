// Package draft writes the declaration of a program, for its user to edit.
//
// It learns a program's interface from its pack, or from one run on a sample.
// Whatever it runs is confined, even where the user allows calls not to be.
package draft

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/packs"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// A Request asks for a draft.
type Request struct {
	// Directory is the value of -C.
	Directory string
	Program   string
	// Name, Entry, Runtime and Pack are chosen if empty. With a Pack, Program may name a module.
	Name, Entry, Runtime, Pack string
	// Args are fixed arguments of the program.
	Args []string
	// Sample is an input, or nil.
	Sample []byte
}

// A Draft is CUE for ael.cue, and what its user must do besides adding it there.
type Draft struct {
	CUE   string
	Steps []string
}

// A proposal is a call, with comments to print above it.
type proposal struct {
	project.Call
	notes []string
	// module stands in place of the program, if it is set.
	module string
}

type drafter struct {
	Request
	project *project.Project
	pack    plans.Description
	// stem is the program's own name, with no folder or extension.
	stem string
	// base has what all of the program's calls share.
	base proposal
	// function says that the entry that was asked for is a function.
	function bool
}

// Make drafts the calls of one program: one, or one for each of its subcommands.
func Make(ctx context.Context, request Request) (*Draft, error) {
	d := &drafter{Request: request}
	if err := d.prepare(ctx); err != nil {
		return nil, err
	}
	described, err := d.describe(ctx)
	if err != nil {
		return nil, err
	}
	proposals := d.propose(described)
	if d.Sample != nil {
		if proposals, err = d.trySample(ctx, proposals, described); err != nil {
			return nil, err
		}
	}
	draft := &Draft{Steps: d.steps(proposals)}
	for _, p := range proposals {
		draft.CUE += "\n" + p.render(d.project)
	}
	return draft, nil
}

func (d *drafter) prepare(ctx context.Context) (err error) {
	if d.project, err = openProject(ctx, d.Directory); err != nil {
		return err
	}
	d.base.Call = project.Call{Dir: d.project.Dir, Decode: "text", Success: []int{0}, Start: "cold", Limits: project.DefaultLimits()}
	if err := d.identify(ctx); err != nil {
		return err
	}
	secrets := d.grantNeighbours()
	c := d.base.Call
	c.Entry = d.Entry
	plan, err := plans.New(d.project).Plan(ctx, &c, plans.Options{})
	if err != nil {
		return err
	}
	d.noteSecrets(secrets, plan)
	d.dropNeedlessGrants(plan)
	return d.checkRuntime(plan)
}

func (d *drafter) checkRuntime(plan *plans.Plan) error {
	if module := d.base.module; module != "" && !slices.Contains(plan.Args, module) {
		return run.Problemf("", "%s is not a file, and %s takes no module", module, d.pack.Name).Hintf("name the program's file")
	}
	if d.function = plan.Function; d.Entry != "" && !d.function && !slices.Contains(plan.Args, d.Entry) {
		return run.Problemf("", "%s takes no entry", d.pack.Name).Hintf("leave out --entry")
	}
	if version := regexp.MustCompile(` (\d+(\.[1-9]\d*)?)\S*$`).FindStringSubmatch(plan.Runtime); version != nil {
		d.base.Runtime.Version = ">=" + version[1]
	}
	return nil
}

// openProject gives an empty project for a folder that has none yet.
func openProject(ctx context.Context, dirFlag string) (p *project.Project, err error) {
	p = &project.Project{}
	if _, err = project.Find(dirFlag); err == nil {
		p, err = project.Load(ctx, dirFlag)
	} else {
		p.Dir, err = project.Folder(dirFlag)
	}
	if err != nil {
		return nil, err
	}
	p.Drafting = true
	return p, nil
}

// run gives the result of one confined run or, with its problem, what it printed.
func (d *drafter) run(ctx context.Context, c project.Call, input []byte) ([]byte, error) {
	engine := call.NewEngine(d.project)
	defer engine.Close()
	envelope := engine.Run(ctx, &c, &run.Request{Caller: run.Credential{Owner: true}, Input: input}, run.Live{})
	if envelope.Outcome == run.OK {
		return envelope.Result, nil
	}
	problem := envelope.Error
	problem.Outcome = envelope.Outcome
	if stderr := envelope.Stderr; problem.Trace == "" && stderr != nil && stderr.Text != nil {
		lines := slices.Collect(strings.Lines(*stderr.Text))
		problem.Trace = strings.Join(lines[max(0, len(lines)-20):], "")
	}
	if stdout := envelope.Stdout; stdout != nil && stdout.Text != nil {
		return []byte(*stdout.Text), problem
	}
	return nil, problem
}

func (d *drafter) steps(proposals []proposal) (steps []string) {
	if lock, err := packs.ReadLock(d.project.Dir); err == nil {
		if _, added := lock.Packs[d.pack.Name]; !added {
			steps = append(steps, "once this is in "+project.FileName+", run: ael pack add "+d.pack.Name)
		}
	}
	for _, p := range proposals {
		if d.project.Call(p.Name) != nil {
			steps = append(steps, fmt.Sprintf("the project has a call %s already: replace it, or draft again with --name", p.Name))
		}
	}
	return steps
}

// vague says that a type tells no more than a sample would.
func vague(s *shape.Shape) bool {
	switch {
	case s == nil || s.Kind == shape.Any:
		return true
	case s.Kind == shape.List:
		return len(s.Prefix) == 0 && vague(s.Items)
	}
	return s.Kind == shape.Record && len(s.Fields) == 0 && s.Rest != nil && vague(s.Rest)
}
