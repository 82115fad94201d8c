package check

import (
	"fmt"
	"path"
	"strings"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/run"
)

func (c *checker) call(x *syntax.Call) Expr {
	switch callee := x.Callee.(type) {
	case *syntax.Name:
		return c.callByName(x, *callee)
	case *syntax.Prefix:
		return c.prefixed(x, callee.Text)
	case *syntax.Select:
		if c.namespace(callee.X) == "call" {
			return c.runCall(x, callee.Name, false)
		}
		if inner, ok := callee.X.(*syntax.Select); ok && c.namespace(inner.X) == "call" && callee.Name.Text == "open" {
			return c.runCall(x, inner.Name, true)
		}
		if inner, ok := callee.X.(*syntax.Select); ok && c.namespace(inner.X) == "model" {
			return c.ask(x, inner.Name, callee.Name)
		}
		return c.method(x, c.value(callee.X), callee.Name)
	}
	return c.skipArgs(x, c.fault(x.Pos, "call a fn by its name, or call.NAME", "this cannot be called"))
}

// skipArgs finds the faults in the arguments of a call that has one itself.
func (c *checker) skipArgs(x *syntax.Call, faulty Expr) Expr {
	for _, arg := range x.Args {
		c.expr(arg, types.InvalidType)
	}
	return faulty
}

// args checks a call's arguments. It gives as many as there are parameters.
func (c *checker) args(x *syntax.Call, name string, params ...*types.Type) (args []Expr) {
	if x.TypeArg != nil {
		c.fault(x.TypeArg.Pos, "remove it", "%s takes nothing in <>", name)
	}
	if len(x.Args) != len(params) {
		spelled := make([]string, len(params))
		for i, param := range params {
			spelled[i], args = param.String(), append(args, invalid(x.Pos))
		}
		hint := fmt.Sprintf("write %s(%s)", name, strings.Join(spelled, ", "))
		c.skipArgs(x, c.fault(x.Pos, hint, "%s takes %s, but here it gets %d", name, counted(len(params), "argument"), len(x.Args)))
		return args
	}
	for i, arg := range x.Args {
		args = append(args, c.want(arg, params[i], name+" takes"))
	}
	return args
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// blaming sets the outcome for values that fail their checks, and returns how to put it back.
func (c *checker) blaming(outcome run.Outcome) (restore func()) {
	before := c.blame
	c.blame = outcome
	return func() { c.blame = before }
}

func (c *checker) callByName(x *syntax.Call, name syntax.Name) Expr {
	f := c.neighbours()[name.Text]
	if f == nil {
		if call := c.libraryCall(x, name); call != nil {
			return call
		}
		return c.skipArgs(x, c.noFunction(name))
	}
	if f.Syntax.Broken {
		return c.skipArgs(x, invalid(x.Pos))
	}
	c.function.callees = append(c.function.callees, callSite{f, name.Pos})
	params := make([]*types.Type, len(f.Params))
	for i, param := range f.Params {
		params[i] = param.Type
	}
	if f.Syntax.Foreign != nil || f.Syntax.Body != nil && len(f.Syntax.Body.Stmts) == 0 {
		defer c.blaming(run.BadInput)()
	}
	return &Call{Typed{name.Pos, f.Result}, f, c.args(x, f.Name, params...)}
}

func (c *checker) noFunction(name syntax.Name) Expr {
	if c.project.Call(name.Text) != nil {
		return c.fault(name.Pos, "write call."+name.Text+"(input)", "%s is a call, not a fn", name.Text)
	}
	if f := c.nodes[name.Text]; f != nil && f.IsSubagent() {
		return c.fault(name.Pos, "write await spawn "+name.Text+"(...)", "%s is a subagent, so it cannot be called like a fn", name.Text)
	}
	if c.nodes[name.Text] != nil {
		return c.fault(name.Pos, "move what both need into a fn", "%s is a node, and has grants of its own, so it cannot be called like a fn", name.Text)
	}
	for _, folder := range sortedKeys(c.folders) {
		if f := c.folders[folder][name.Text]; f != nil {
			return c.fault(name.Pos, "move it to "+path.Dir(c.function.File.Source.Path)+"/", "%s, at %s, is private to its folder", f.Name, f.Position())
		}
	}
	hint := c.suggest(name.Text, append(candidates(c, c.neighbours()), libraryNames()...), "declare it with fn, in this folder")
	return c.fault(name.Pos, hint, "there is no function named %s", name.Text)
}

// callTypes gives Void for the input of a call that takes none.
func (c *checker) callTypes(call *run.Callable) (input, result *types.Type) {
	input = types.VoidType
	if call.Input != nil {
		input = c.universe.Of(call.Input)
	}
	return input, c.universe.Of(call.Result)
}

// runCall checks call.NAME(input) and call.NAME.open(input).
func (c *checker) runCall(x *syntax.Call, name syntax.Name, open bool) Expr {
	call := c.calls[name.Text]
	if call == nil {
		hint := c.suggest(name.Text, c.project.CallNames(), "declare calls: "+name.Text+" in ael.cue")
		return c.skipArgs(x, c.fault(name.Pos, hint, "there is no call named %s", name.Text))
	}
	c.function.needs = append(c.function.needs, Need{Kind: NeedCall, Name: name.Text, Session: open, pos: name.Pos})
	input, result := c.callTypes(call)
	var params []*types.Type
	if input.Kind != types.Void {
		params = append(params, input)
	}
	defer c.blaming(run.BadInput)()
	args := c.args(x, "call."+name.Text, params...)
	if !open {
		return &Operation{Typed{x.Pos, result}, "call", name.Text, args}
	}
	if !call.Terminal || c.project.Call(name.Text).Prompt == "" {
		return c.fault(name.Pos, "write call."+name.Text+"(input), or give it a prompt", "%s is not a terminal call with a prompt, so it has no session", name.Text)
	}
	return &Operation{Typed{x.Pos, types.SessionType}, "call.open", name.Text, args}
}

func (c *checker) method(x *syntax.Call, receiver Expr, name syntax.Name) Expr {
	t := receiver.Info().Type
	var params []*types.Type
	var result *types.Type
	switch {
	case t.Kind == types.Invalid:
		return c.skipArgs(x, receiver)
	case t == edgeType:
		return c.edgeMethod(x, receiver, name)
	case t == types.FolderType:
		return c.folderMethod(x, receiver, name)
	case t == types.SessionType && name.Text == "send":
		params, result = []*types.Type{types.TextType}, types.TextType
	case t == types.SessionType && name.Text == "close":
		result = types.VoidType
	case t == types.SessionType:
		return c.skipArgs(x, c.fault(name.Pos, "it has send(line) and close()", "a session has no %s", name.Text))
	default:
		hint := "only folders and sessions have methods: " + asFunction(name.Text, len(x.Args))
		return c.skipArgs(x, c.fault(name.Pos, hint, "%s has no method %s", t, name.Text))
	}
	return &Operation{Typed{name.Pos, result}, "session." + name.Text, "", append([]Expr{receiver}, c.args(x, name.Text, params...)...)}
}

// asFunction says how to write what other languages have as a method.
func asFunction(method string, args int) string {
	switch method {
	case "append", "push", "add":
		return "write xs = append(xs, item)"
	case "len", "length", "size":
		return "write len(x)"
	}
	return "write a function's name first, as in " + method + "(x" + strings.Repeat(", …", min(args, 1)) + ")"
}

func (c *checker) folderMethod(x *syntax.Call, folder Expr, name syntax.Name) Expr {
	call, params, result := *x, []*types.Type{types.TextType}, types.VoidType
	bounded := func(t *types.Type) *types.Type {
		if call.TypeArg = nil; x.TypeArg == nil || x.TypeArg.Capacity == 0 {
			return c.badType(name.Pos, "write "+name.Text+"<4096>(path)", "%s needs a capacity: the most that it may give", name.Text)
		}
		return t.Bounded(int(x.TypeArg.Capacity))
	}
	switch name.Text {
	case "read_text":
		result = bounded(types.TextType)
	case "read_bytes":
		result = bounded(types.BytesType)
	case "read_lines":
		result = bounded(types.ListOf(types.TextType))
	case "list":
		if result = bounded(types.ListOf(types.TextType)); len(x.Args) == 0 {
			call.Args = []syntax.Expr{&syntax.Literal{At: name.At, Value: "."}}
		}
	case "stat":
		result = types.StatType
	case "sub":
		result = types.FolderType
	case "remove":
	case "write", "append":
		params = append(params, types.TextType)
	default:
		known := []string{"read_text", "read_bytes", "read_lines", "list", "stat", "write", "append", "remove", "sub"}
		return c.skipArgs(x, c.fault(name.Pos, c.suggest(name.Text, known, "it has "+strings.Join(known, ", ")), "a folder has no %s", name.Text))
	}
	c.need(NeedStorage, name.Text, name.Pos)
	operation := &Operation{Typed{name.Pos, result}, "folder." + name.Text, "", []Expr{folder}}
	if len(params) == 1 || len(x.Args) != 2 {
		operation.Args = append(operation.Args, c.args(&call, name.Text, params...)...)
		return operation
	}
	call.Args = x.Args[:1]
	file, data := c.args(&call, name.Text, types.TextType)[0], c.value(x.Args[1])
	if data.Info().Type.Kind != types.Bytes {
		data = c.coerce(x.Args[1].Start(), data, types.TextType, name.Text+" takes bytes or")
	}
	operation.Args = append(operation.Args, file, data)
	return operation
}
