// Package foreign builds and runs the functions that are in other languages.
//
// A toolchain's pack writes a program around the functions of one file. Building
// it and running it are both calls, so they are planned, confined and limited
// like any other. This package names no language.
package foreign

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/packs/plans"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/trust"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/toolchain"
)

// A Perform runs a call that need not be one of the project's.
type Perform func(ctx context.Context, c *project.Call, input []byte) *run.Envelope

// Functions are all that a program has in other languages. They are safe for concurrent use.
type Functions struct {
	project *project.Project
	planner *plans.Planner
	trusted bool
	units   map[*check.Function]*unit
}

type unit struct {
	toolchain.Unit
	toolchain *project.Call
	source    *syntax.Source
	// first is where a fault that has no line of its own is reported.
	first syntax.Pos
	// turn is held by whoever looks at the build, or makes it.
	turn  chan struct{}
	built *built
}

// Of gathers a program's functions. It builds nothing yet.
func Of(p *project.Project, program *check.Program) *Functions {
	fs := &Functions{project: p, planner: plans.New(p), trusted: trust.Unconfined(p.Dir), units: map[*check.Function]*unit{}}
	type key struct {
		file     *syntax.File
		language string
		sandbox  bool
	}
	units, describers := map[key]*unit{}, map[key]*describer{}
	for _, f := range program.Functions {
		if f.Syntax.Foreign == nil {
			continue
		}
		k := key{f.File, f.Syntax.Foreign.Language.Text, f.Syntax.Sandbox}
		if units[k] == nil {
			units[k] = &unit{
				Unit:      toolchain.Unit{Path: f.File.Source.Path, Shared: f.File.Shared},
				toolchain: toolchainOf(p, f), source: f.File.Source, first: f.Syntax.Name.Pos, turn: make(chan struct{}, 1),
			}
			describers[k] = &describer{&units[k].Unit, map[*types.Type]string{}}
		}
		describers[k].function(f)
		fs.units[f] = units[k]
	}
	return fs
}

// toolchainOf leaves a sandbox fn only the folders of its toolchain's permissions.
func toolchainOf(p *project.Project, f *check.Function) *project.Call {
	declared := p.Toolchains[f.Syntax.Foreign.Language.Text]
	if !f.Syntax.Sandbox {
		return declared
	}
	isolated, given := *declared, declared.Permissions
	isolated.Isolate, isolated.Permissions = true, run.Permissions{Read: given.Read, Write: given.Write, NoSpawn: given.NoSpawn}
	return &isolated
}

// Prepare checks the toolchains of these functions, and builds what is not built.
// Those that are in AEL are passed over. It gives a problem for each unit that cannot run.
func (fs *Functions) Prepare(ctx context.Context, functions []*check.Function, perform Perform) (problems []*run.Problem) {
	seen := map[*unit]bool{}
	for _, f := range functions {
		if u := fs.units[f]; u != nil && !seen[u] {
			seen[u] = true
			if _, err := fs.ready(ctx, u, perform); err != nil {
				problems = append(problems, run.AsProblem(err, run.Unavailable))
			}
		}
	}
	return problems
}

// Folder is where the build of a prepared function is, or is empty.
func (fs *Functions) Folder(f *check.Function) string {
	u := fs.units[f]
	if u == nil {
		return ""
	}
	u.turn <- struct{}{}
	defer func() { <-u.turn }()
	return u.built.dir
}

// Call runs a function on a JSON record of its arguments. The result is not checked yet.
func (fs *Functions) Call(ctx context.Context, f *check.Function, args []byte, perform Perform) *run.Envelope {
	u := fs.units[f]
	b, err := fs.ready(ctx, u, perform)
	if err != nil {
		envelope := &run.Envelope{}
		envelope.Fail(run.AsProblem(err, run.Unavailable))
		return envelope
	}
	request, _ := json.Marshal(map[string]any{"function": f.Name, "args": jsontext.Value(args)}) // The evaluator wrote it.
	envelope := perform(ctx, b.call, request)
	var reply struct {
		Result jsontext.Value `json:"result"`
		Error  *run.Problem   `json:"error"`
	}
	switch {
	case envelope.Outcome != run.OK:
		envelope.Error.Position = ""
	case json.Unmarshal(envelope.Result, &reply) != nil || reply.Result == nil && reply.Error == nil:
		envelope.Fail(run.Problemf(run.BadOutput, "the program around it gave no reply"))
	case reply.Error != nil:
		thrown := reply.Error
		message := strings.TrimSuffix(thrown.Type+": "+thrown.Message, ": ")
		envelope.Fail(u.locate(&run.Problem{Outcome: run.Failed, Message: message, Type: thrown.Type, Trace: thrown.Trace, Hint: grantHint(f, message)}, b.Source, f.Syntax.Name.Pos))
	case reply.Result.Kind() == 'n' && f.Result.Kind != types.Void && f.Result.Kind != types.Optional && f.Result.Kind != types.JSON:
		problem := run.Problemf(run.BadOutput, "%s returned nothing, but must return %s", f.Name, f.Result).Hintf("end every path through it with a return")
		envelope.Fail(u.source.Place(f.Syntax.Name.Pos, problem))
	default:
		envelope.Result = withoutAbsent(reply.Result, f.Result)
	}
	return envelope
}

// grantHint is for an exception that tells of a file which was not granted.
func grantHint(f *check.Function, message string) string {
	for _, sign := range []string{"permission denied", "read-only file system", "accessdenied", "is denied"} {
		if strings.Contains(strings.ToLower(message), sign) {
			return "if it should reach that file, grant it with read or write in toolchains." + f.Syntax.Foreign.Language.Text + ".permissions"
		}
	}
	return ""
}

// locate makes a trace speak of the .ael file, and points the problem at the first line that it names.
func (u *unit) locate(problem *run.Problem, generated string, otherwise syntax.Pos) *run.Problem {
	mention := regexp.MustCompile(`(?:[^\s"'(]*/)?` + regexp.QuoteMeta(generated) + `(?:[:(](\d+))?`)
	line := 0
	problem.Trace = mention.ReplaceAllStringFunc(problem.Trace, func(found string) string {
		number, _ := strconv.Atoi(mention.FindStringSubmatch(found)[1])
		line = cmp.Or(line, number)
		return u.Path + found[strings.LastIndex(found, generated)+len(generated):]
	})
	return u.source.Place(u.source.LineStart(line, otherwise), problem)
}

// withoutAbsent drops each null that stands for an optional field, which the type wants left out.
func withoutAbsent(data jsontext.Value, t *types.Type) jsontext.Value {
	var changed any
	switch t = t.Present(); {
	case t.Kind == types.List && data.Kind() == '[' && t.Elem.Present().Kind >= types.List:
		var items []jsontext.Value
		_ = json.Unmarshal(data, &items) // The call has checked that this is JSON.
		for i, item := range items {
			items[i] = withoutAbsent(item, t.Elem)
		}
		changed = items
	case (t.Kind == types.Map || t.Kind == types.Record) && data.Kind() == '{':
		var members map[string]jsontext.Value
		_ = json.Unmarshal(data, &members)
		for name, member := range members {
			switch i := t.Field(name); {
			case t.Kind == types.Map:
				members[name] = withoutAbsent(member, t.Elem)
			case i >= 0 && t.Fields[i].Omittable && member.Kind() == 'n':
				delete(members, name)
			case i >= 0:
				members[name] = withoutAbsent(member, t.Fields[i].Type)
			}
		}
		changed = members
	default:
		return data
	}
	data, _ = json.Marshal(changed, json.Deterministic(true))
	return data
}
