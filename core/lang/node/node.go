// Package node puts a project's nodes behind the Runner, beside its calls.
//
// It is the evaluator's host: it holds each run to the node's grants, sends its
// calls down the one path of a call, and sums up what they cost.
package node

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/call"
	"github.com/ael-lang/ael/core/lang"
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/eval"
	"github.com/ael-lang/ael/core/lang/foreign"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/core/serve"
	"github.com/ael-lang/ael/core/trust"
	"github.com/ael-lang/ael/schemas/run"
)

// A Set is a project's checked program.
type Set struct {
	Project *project.Project
	Program *check.Program
	Foreign *foreign.Functions
	// Paths are its .ael files.
	Paths    []string
	compiled func() *eval.Program
	// Deployment is nil until [Set.Deploy]. Network carries the edges that it places there.
	Deployment *project.Deployment
	Network    serve.Workers
	// hosted and senders are set by [Set.Host].
	hosted  string
	senders []string
}

// Load finds and checks a project's .ael files. From then on, the project is
// fresh only while they stay the same.
func Load(p *project.Project) (*Set, error) {
	paths, err := lang.Find(p.Dir)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		p.MadeFrom[path] = project.FingerprintFile(path)
	}
	program, err := lang.Load(p, describeCalls(p), paths)
	if err != nil {
		return nil, err
	}
	s := newSet(p, program, paths)
	if faults := s.placementFaults(); len(faults) > 0 {
		return nil, project.Join(faults)
	}
	return s, nil
}

func describeCalls(p *project.Project) (calls []run.Callable) {
	for _, c := range p.Calls {
		calls = append(calls, call.Describe(c))
	}
	return calls
}

func newSet(p *project.Project, program *check.Program, paths []string) *Set {
	compiled := sync.OnceValue(func() *eval.Program { return eval.Compile(program) })
	return &Set{Project: p, Program: program, Foreign: foreign.Of(p, program), Paths: paths, compiled: compiled}
}

// Exposed is like Load for a channel, which reads no .ael file unless ael.cue names a node.
func Exposed(p *project.Project) (*Set, error) {
	if len(p.Mentions) == 0 {
		return &Set{Project: p, Program: &check.Program{}}, nil
	}
	return Load(p)
}

// Names are those of the nodes.
func (s *Set) Names() (names []string) {
	for _, n := range s.Nodes(nil) {
		names = append(names, n.Function.Name)
	}
	return names
}

// A Node is a [serve.Runnable].
type Node struct {
	*Set
	Function *check.Function
	grant    *project.Grant
	inner    serve.Inner
	// reached is all that it can come to call.
	reached func() []*check.Function
	wiring
	// back is set in a component's own process, and leads to the one that asked for the run.
	back agent.Carrier
}

// Nodes lists the nodes, which will make their calls through inner. With nil, they can only be described.
func (s *Set) Nodes(inner serve.Inner) []*Node { return s.wire(s.unwired(inner)) }

func (s *Set) unwired(inner serve.Inner) (nodes []*Node) {
	for _, f := range s.Program.Functions {
		if f.IsComponent() {
			reached := sync.OnceValue(func() (all []*check.Function) {
				for each := range f.Reach() {
					all = append(all, each)
				}
				return all
			})
			nodes = append(nodes, &Node{Set: s, Function: f, grant: s.Project.Grant(f.Name), inner: inner, reached: reached})
		}
	}
	return nodes
}

// Runnables is what [serve.Options.More] wants.
func (s *Set) Runnables(_ *project.Project, inner serve.Inner) (all []serve.Runnable) {
	if s.hosted != "" {
		return s.inlets(s.Nodes(inner))
	}
	for _, n := range s.Nodes(inner) {
		all = append(all, n)
	}
	return all
}

// Callables describes each node.
func (s *Set) Callables() (all []run.Callable) {
	for _, n := range s.Nodes(nil) {
		all = append(all, n.Describe())
	}
	return all
}

// Calls are the declared calls, toolchains and tool servers that the node can come to use.
func (n *Node) Calls() []*project.Call { return n.ProgramsOf(n.reachedByFamily()) }

// ProgramsOf lists what these functions' own bodies can start.
func (s *Set) ProgramsOf(functions []*check.Function) (calls []*project.Call) {
	add := func(c *project.Call) {
		if !slices.Contains(calls, c) {
			calls = append(calls, c)
		}
	}
	for _, f := range functions {
		if f.Syntax.Foreign != nil {
			add(s.Project.Toolchains[f.Syntax.Foreign.Language.Text])
		}
		for _, need := range f.Needs() {
			switch need.Kind {
			case check.NeedCall, check.NeedTool:
				add(s.Project.Call(need.Name))
			case check.NeedServer:
				add(s.Project.Servers[need.Name])
			default:
			}
		}
	}
	return calls
}

// Describe implements [serve.Runnable]. A node may do whatever its calls may.
func (n *Node) Describe() run.Callable {
	f := n.Function
	callable := run.Callable{Name: f.Name, Description: f.Syntax.Doc, Result: f.Result.Describe(), Limits: n.grant.Limits.Run}
	if input, _ := eval.InputType(f); len(f.Params) > 0 {
		callable.Input = input.Describe()
	}
	if f.Result.Kind == types.Bytes {
		callable.MediaType = "application/octet-stream"
	}
	for _, name := range slices.Sorted(maps.Keys(n.grant.Folders)) {
		if folder := n.grant.Folders[name]; folder.Write {
			callable.Writes, callable.Permissions.Write = true, append(callable.Permissions.Write, folder.Path)
		} else {
			callable.Permissions.Read = append(callable.Permissions.Read, folder.Path)
		}
	}
	callable.Reaches = len(n.Models()) > 0
	for _, each := range n.family()[1:] { // It may also do whatever it can have others do.
		writes := slices.ContainsFunc(slices.Collect(maps.Values(each.grant.Folders)), func(f project.FolderGrant) bool { return f.Write })
		callable.Writes, callable.Reaches = callable.Writes || writes, callable.Reaches || n.onNetwork(each.Function)
	}
	for _, c := range n.Calls() {
		about := call.Describe(c)
		callable.Writes, callable.Reaches = callable.Writes || about.Writes, callable.Reaches || about.Reaches
		callable.Confirm = callable.Confirm || about.Confirm
	}
	return callable
}

// Check is like [Set.Build], but leaves out each build that might not be confined.
func (s *Set) Check(ctx context.Context, engine *call.Engine) []*run.Problem {
	trusted := trust.Unconfined(s.Project.Dir)
	return s.build(ctx, engine, slices.DeleteFunc(slices.Clone(s.Program.Functions), func(f *check.Function) bool {
		return f.Syntax.Foreign == nil || trusted || s.Project.Toolchains[f.Syntax.Foreign.Language.Text].Permissions.Unconfined
	}))
}

// Build builds the functions in other languages, and returns all that would keep
// the nodes from running on this machine, but for their calls.
func (s *Set) Build(ctx context.Context, engine *call.Engine) []*run.Problem {
	return s.build(ctx, engine, s.Program.Functions)
}

func (s *Set) build(ctx context.Context, engine *call.Engine, functions []*check.Function) []*run.Problem {
	problems := s.isolationFaults()
	for _, name := range slices.Sorted(maps.Keys(s.Project.Grants)) {
		granted := s.Project.Grants[name].Folders
		for _, handle := range slices.Sorted(maps.Keys(granted)) {
			if opened, err := openFolder(s.Project, granted[handle]); err == nil {
				opened.Close()
			} else if !granted[handle].Write { // A run makes one that it may write to.
				problems = append(problems, run.AsProblem(err, run.Unavailable))
			}
		}
	}
	return append(problems, s.Foreign.Prepare(ctx, functions, func(ctx context.Context, c *project.Call, input []byte) *run.Envelope {
		return engine.Run(ctx, c, &run.Request{Caller: run.CommandLine, Input: input}, run.Live{})
	})...)
}

// input lets the one parameter of a node be given bare, as well as by name.
func (n *Node) input(given []byte) []byte {
	trimmed := bytes.TrimSpace(given)
	_, direct := eval.InputType(n.Function)
	switch params := n.Function.Params; {
	case len(trimmed) == 0 || len(params) == 0 && string(trimmed) == "null":
		return []byte("{}")
	case !direct && len(params) == 1 && trimmed[0] != '{' && jsontext.Value(trimmed).IsValid():
		return slices.Concat([]byte(`{"`+params[0].Name+`":`), trimmed, []byte("}"))
	}
	return given
}
