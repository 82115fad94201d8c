// Package planning makes a plan: it asks a runtime pack, runs the pack's probe,
// and holds both to what a plan may grant. The pack and the probe are confined.
package planning

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/box"
	"github.com/ael-lang/ael/core/fspath"
	"github.com/ael-lang/ael/core/home"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/schemas/packpb"
	"github.com/ael-lang/ael/schemas/run"
)

// Serve answers one question. It gives up when the input ends, since the asker is then gone.
func Serve(ctx context.Context, input io.Reader, output io.Writer) error {
	var question plans.Question
	if err := json.UnmarshalDecode(jsontext.NewDecoder(input), &question); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, input) // An error ends the input too.
		cancel()
	}()
	answer, err := Answer(ctx, &question)
	if err != nil {
		answer = &plans.Answer{Fault: plans.AsFault(err)}
	}
	return json.MarshalWrite(output, answer, jsontext.AllowInvalidUTF8(true))
}

// A planning is the work on one question.
type planning struct {
	*plans.Question
	plans.Places
	answer plans.Answer

	declared *packpb.Declaration
	probe    *packpb.ProbeResponse
	probed   string
}

// Answer makes the plan for one declaration.
func Answer(ctx context.Context, question *plans.Question) (*plans.Answer, error) {
	p := newPlanning(question)
	time.Sleep(plans.Tick) // From here on, a change to a file shows in its stamp.
	p.answer.Watch.Add(question.Installed.Path, home.Helper(plans.Helper))
	pack, err := startPack(ctx, question.Installed, p.policy())
	if err != nil {
		return nil, err
	}
	defer pack.Kill()
	if question.DescribeOnly {
		p.answer.Description, err = pack.describe(ctx)
		p.answer.Description.Name = question.Pack
		return &p.answer, err
	}
	if p.probe, err = pack.probe(ctx, p.declared); err != nil {
		return nil, err
	}
	if p.probe.GetCommand() == "" && p.Project == "" {
		return &p.answer, nil // The pack needs no runtime.
	}
	if err := errors.Join(p.checkProgram(), p.checkProbe()); err != nil {
		return nil, err
	}
	executable, err := p.findExecutable()
	if err != nil {
		return nil, err
	}
	if p.probed, err = p.runProbe(ctx, executable); err != nil {
		return nil, err
	}
	planned, err := pack.plan(ctx, p.declared, p.probed)
	if fault, ok := errors.AsType[*plans.Fault](err); ok && fault.Field == "" {
		fault.Field, fault.Problem.Message = p.runtimeField(), executable+": "+fault.Problem.Message
	}
	if err != nil {
		return nil, err
	}
	if err := p.accept(executable, planned); err != nil || p.Unit == nil {
		return &p.answer, err
	}
	p.answer.Wrapper, err = pack.wrap(ctx, p.Unit, planned.GetVersion())
	return &p.answer, err
}

func newPlanning(q *plans.Question) *planning {
	p := &planning{Question: q, Places: plans.NewPlaces(q.Declaration)}
	p.answer.Watch = plans.NewWatch(time.Now())
	p.declared = &packpb.Declaration{
		Project: q.Project, Dir: q.Dir, Entry: q.Entry, Keywords: q.Keywords,
		Version: q.Runtime.Version, Flags: q.Runtime.Flags, Options: q.Options, Start: q.Start, Memory: q.Memory,
	}
	if q.Toolchain {
		p.declared.Project = "" // As for ael doctor, the pack then wants no program.
	}
	if q.Program != "" {
		p.declared.Program, p.declared.Command = p.absolute(q.Program), p.absolute(q.Program)
		if bare(q.Program) {
			p.declared.Command = q.Program
		}
	}
	return p
}

func (p *planning) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Project, path)
}

func (p *planning) policy() box.Policy {
	return box.Policy{Private: p.Private, Frozen: p.Frozen, Trusted: p.Trusted}
}

// direct says that the program is itself the executable.
func (p *planning) direct() bool {
	return p.Program != "" && p.Runtime.Path == "" && p.probe.GetCommand() == p.declared.GetCommand()
}

// accept turns what the pack planned into the answer, or refuses it.
func (p *planning) accept(found string, planned *packpb.PlanResponse) error {
	executable, err := p.realRuntime(found, planned.GetCommand())
	if err != nil {
		return err
	}
	if err := p.checkVersion(executable, planned.GetVersion()); err != nil {
		return err
	}
	needs := p.needsOf(executable)
	if err := p.addCommands(needs, planned.GetCommands()); err != nil {
		return err
	}
	p.answer.Plan = plans.Plan{
		Path: executable, Args: planned.GetArgs(), Env: planned.GetEnv(), Read: needs.read,
		Runtime: strings.TrimSpace(p.probe.GetName() + " " + planned.GetVersion()),
		Adapter: planned.GetAdapter(), Function: planned.GetFunction(), Terminal: planned.GetTerminal(), Missing: planned.GetMissing(),
	}
	p.answer.Plan.Waiting = p.waiting(planned.GetWaiting())
	p.answer.Code = plans.Code{Program: p.declared.GetProgram(), Files: planned.GetCodeFiles(), Folders: slices.Concat(needs.sharedLibraries, needs.sources), Nearby: planned.GetNearby()}
	if p.direct() {
		p.answer.Code.Program = executable
	}
	if len(needs.managers) > 0 { // Its version manager chooses at each run, from what the probe would have seen.
		p.answer.Plan.Read = append(p.answer.Plan.Read, p.versionFiles()...)
		p.answer.Plan.Env = p.managerVariables()
		maps.Copy(p.answer.Plan.Env, planned.GetEnv())
	}
	if fspath.Resolve(executable) != fspath.Resolve(found) {
		p.watchVersionManager(filepath.Dir(filepath.Dir(found)))
	}
	for _, root := range needs.managers {
		p.watchVersionManager(root)
	}
	if err := p.acceptPaths(planned, needs.roots); err != nil {
		return err
	}
	p.answer.Plan.Read = plans.Outermost(p.answer.Plan.Read)
	for _, path := range p.answer.Plan.Read {
		if !fspath.WithinAny(path, needs.managers) {
			p.answer.Watch.Add(path)
		}
	}
	return nil
}

// realRuntime makes sure that the runtime which answered the probe is the one that runs.
func (p *planning) realRuntime(found, named string) (string, error) {
	if named == "" || named == found {
		if p.probe.Runs() && isShim(found) {
			return "", plans.Blame(p.runtimeField(), run.Problemf(run.Unavailable, "%s is a version manager's shim, and the pack %s does not say which runtime is behind it", found, p.Pack).
				Hintf("set runtime.path to the runtime itself"))
		}
		return found, nil
	}
	folder := filepath.Dir(named)
	abovePrinted := strings.Contains(p.probed, folder+string(filepath.Separator)) && !p.TooWide(fspath.Resolve(folder))
	if !filepath.IsAbs(named) || !p.printed(named) && !abovePrinted {
		return "", p.outOfBounds("run", named)
	}
	if err := checkExecutable(named); err != nil {
		return "", plans.Blame(p.runtimeField(), run.Problemf(run.Unavailable, "%s names %s as the runtime, which %v", found, named, err))
	}
	return named, nil
}
