package check

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/project"
	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
	"github.com/ael-lang/ael/schemas/toolchain"
)

type checker struct {
	project  *project.Project
	calls    map[string]*run.Callable
	universe *types.Universe
	program  *Program
	nodes    map[string]*Function
	// folders has the fns of each folder.
	folders map[string]map[string]*Function
	faults  []syntax.Fault

	// The rest is about the function being checked.
	function *Function
	// scope has each visible variable by name, and undo restores it when a block ends.
	scope map[string]binding
	undo  []binding
	depth int
	loops []*loop
	// blame is the outcome of a value that fails its type's checks here.
	blame run.Outcome
}

// Files checks a project's files against its types, grants and calls. The
// program may be run only if no file had a fault, here or in the parser.
func Files(p *project.Project, calls []run.Callable, files []*syntax.File) (*Program, []syntax.Fault) {
	c := &checker{
		project: p, calls: map[string]*run.Callable{}, universe: types.NewUniverse(p.Types), program: &Program{Files: files},
		nodes: map[string]*Function{}, folders: map[string]map[string]*Function{}, scope: map[string]binding{},
	}
	for i := range calls {
		c.calls[calls[i].Name] = &calls[i]
	}
	for _, file := range files {
		for _, declared := range file.Functions {
			c.declare(file, declared)
		}
	}
	c.declareEdges(files)
	for _, c.function = range c.program.Functions {
		c.body()
	}
	c.storageEffects()
	for _, c.function = range c.program.Functions {
		if c.function.IsNode() && len(c.nodes) <= maxNodes && c.nodes[c.function.Name] == c.function {
			c.grants()
		}
	}
	c.isolation()
	return c.program, c.faults
}

// maxFaults bounds the work on a source that is wrong throughout.
const maxFaults = 1000

// maxNodes bounds the work on grants, which are followed from each node in turn.
const maxNodes = 1000

// fault reports a fault in the current function's file, and returns what stands for a faulty expression.
func (c *checker) fault(pos syntax.Pos, hint, format string, args ...any) Expr {
	if len(c.faults) < maxFaults {
		c.faults = append(c.faults, syntax.Fault{Source: c.function.File.Source, Pos: pos, Message: fmt.Sprintf(format, args...), Hint: hint})
	}
	return invalid(pos)
}

func invalid(pos syntax.Pos) Expr { return &Const{Typed: Typed{pos, types.InvalidType}} }

// suggest names the nearest of the known names, or else gives the other hint.
func (c *checker) suggest(name string, known []string, otherwise string) string {
	const longestName = 100
	if len(name) <= longestName {
		if nearest := shape.Nearest(name, known); nearest != "" {
			return fmt.Sprintf("did you mean %s?", nearest)
		}
	}
	return otherwise
}

// candidates are the names to suggest from. A huge program that is wrong throughout gets none, since each costs a search.
func candidates[V any](c *checker, names map[string]V) []string {
	const affordable = 200_000
	if len(names)*(len(c.faults)+1) > affordable {
		return nil
	}
	return sortedKeys(names)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (c *checker) neighbours() map[string]*Function {
	folder := path.Dir(c.function.File.Source.Path)
	if c.folders[folder] == nil {
		c.folders[folder] = map[string]*Function{}
	}
	return c.folders[folder]
}

func (c *checker) declare(file *syntax.File, declared *syntax.Function) {
	f := &Function{Name: declared.Name.Text, Syntax: declared, File: file, Result: types.VoidType}
	c.function, c.program.Functions = f, append(c.program.Functions, f)
	names, pos := c.neighbours(), declared.Name.Pos
	if f.IsComponent() {
		if names = c.nodes; len(names) == maxNodes {
			c.fault(pos, "split the project", "a project has at most %d nodes", maxNodes)
		}
		if valid := project.CallName(f.Name); valid != f.Name {
			c.fault(pos, "name it "+valid, "a node's name must match [a-z][a-z0-9_]*")
		} else if call := c.project.Call(f.Name); call != nil {
			c.fault(pos, "rename one of them, since channels serve both by name", "%s is also a call, at %s", f.Name, call.At(""))
		}
	}
	if first := names[f.Name]; first != nil {
		c.fault(pos, "rename one of them", "%s is declared twice; the first is at %s", f.Name, first.Position())
	} else {
		names[f.Name] = f
	}
	if !declared.Broken {
		c.signature(f)
	}
}

func (c *checker) signature(f *Function) {
	declared, typeOf := f.Syntax, c.typeOf
	if f.IsComponent() || declared.Foreign != nil {
		typeOf = c.dataType
	}
	for _, param := range declared.Params {
		f.Params = append(f.Params, &Variable{Name: param.Name.Text, Type: typeOf(param.Type)})
	}
	if result := declared.Result; result != nil && f.IsNode() && result.Name == "stream" && len(result.Args) == 1 && !result.Optional {
		f.Stream, f.Result = true, types.ListOf(c.dataType(result.Args[0]))
	} else if result != nil {
		f.Result = typeOf(result)
	}
	for _, effect := range declared.Uses {
		if effect.Text != "storage" {
			c.fault(effect.Pos, "write uses storage; calls need only a grant", "there is no effect named %s", effect.Text)
		} else if declared.Foreign != nil {
			c.fault(effect.Pos, "remove it, and give the toolchain permissions in ael.cue", "a function in another language has no folder handles")
		}
		f.usesStorage = declared.Foreign == nil
	}
}

func (c *checker) body() {
	f, declared := c.function, c.function.Syntax
	c.blame = run.Failed
	defer c.enter()()
	for i, param := range f.Params {
		c.bind(declared.Params[i].Name, param)
	}
	switch {
	case declared.Foreign != nil:
		c.toolchain(declared.Foreign.Language)
	case declared.Body == nil:
	case len(declared.Body.Stmts) == 0 && !f.IsComponent():
		f.Body = c.declaredCall()
	default:
		var ends bool
		if f.Body, ends = c.statements(declared.Body.Stmts); !ends && f.Result.Kind != types.Void && !f.Stream {
			c.fault(declared.Body.End, "end every path with return or fail", "%s must return %s, but can get here without", f.Name, f.Result)
		}
	}
}

func (c *checker) toolchain(language syntax.Name) {
	if c.project.Toolchains[language.Text] != nil {
		return
	}
	if bundled := toolchain.Packs(); bundled[language.Text] == "" {
		hint := fmt.Sprintf("use one of %v, or name its pack in toolchains", sortedKeys(bundled))
		c.fault(language.Pos, c.suggest(language.Text, sortedKeys(bundled), hint), "there is no language named %s", language.Text)
		return
	}
	c.fault(language.Pos, fmt.Sprintf(`add to ael.cue: toolchains: %s: version: "VERSION"`, language.Text), "no toolchain is pinned for %s", language.Text)
}

// declaredCall makes the body of a fn that has none: the call of the same name.
func (c *checker) declaredCall() []Stmt {
	f, pos := c.function, c.function.Syntax.Name.Pos
	call := c.calls[f.Name]
	if call == nil {
		hint := c.suggest(f.Name, c.project.CallNames(), "declare calls: "+f.Name+" in ael.cue, or write a body")
		c.fault(pos, hint, "%s has an empty body, so it is the call of that name, but there is none", f.Name)
		return nil
	}
	input, result := c.callTypes(call)
	hint := fmt.Sprintf("write fn %s(input: %s) -> %s", f.Name, input, result)
	var args []Expr
	if input.Kind == types.Void {
		hint = fmt.Sprintf("write fn %s() -> %s", f.Name, result)
	}
	if given := c.paramsAsInput(input); types.Relate(given.Info().Type, input) == types.Unrelated {
		c.fault(pos, hint, "the call %s takes %s, but this takes %s", f.Name, input, given.Info().Type)
	} else if input.Kind != types.Void {
		c.blame = run.BadInput
		args = []Expr{c.convert(given, input)}
	}
	c.need(NeedCall, f.Name, pos)
	var operation Expr = &Operation{Typed{pos, result}, "call", f.Name, args}
	if f.Result.Kind == types.Void && c.project.Call(f.Name).Result == nil {
		return []Stmt{operation}
	}
	if types.Relate(result, f.Result) == types.Unrelated {
		c.fault(pos, hint, "the call %s gives %s, but this gives %s", f.Name, result, f.Result)
		return nil
	}
	c.blame = run.BadOutput
	return []Stmt{&Jump{pos, "return", c.convert(operation, f.Result)}}
}

// paramsAsInput is the only parameter if that can be the input, and else a record of them all.
func (c *checker) paramsAsInput(input *types.Type) Expr {
	params, pos := c.function.Params, c.function.Syntax.Name.Pos
	if len(params) == 0 && input.Kind != types.Record {
		return &Const{Typed: Typed{pos, types.VoidType}}
	}
	record := &MakeRecord{Typed: Typed{pos, RecordOf(params)}}
	for i, param := range params {
		record.Fields, record.Values = append(record.Fields, i), append(record.Values, &Local{Typed{pos, param.Type}, param})
	}
	if len(params) == 1 && (types.Relate(params[0].Type, input) != types.Unrelated || types.Relate(record.Type, input) == types.Unrelated) {
		return record.Values[0]
	}
	return record
}

// RecordOf has a field for each parameter.
func RecordOf(params []*Variable) *types.Type {
	record := &types.Type{Kind: types.Record}
	for _, param := range params {
		record.Fields = append(record.Fields, types.NewField(param.Name, param.Type))
	}
	return record
}

// SortFaults puts faults in the order of the files and of their text.
func SortFaults(faults []syntax.Fault) {
	slices.SortStableFunc(faults, func(a, b syntax.Fault) int {
		return cmp.Or(cmp.Compare(a.Source.Path, b.Source.Path), cmp.Compare(a.Pos, b.Pos))
	})
}
