package check

import (
	"cmp"
	"slices"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/run"
)

// A Connection joins an edge to the component that receives its values.
type Connection struct {
	Edge     *Edge
	Target   *Function
	Position string
}

// Name is the target of the operations on the connection.
func (c *Connection) Name() string { return c.Edge.Name + " to " + c.Target.Name }

// IsComponent says whether the function is a node, an agent or a subagent.
func (f *Function) IsComponent() bool { return f.Syntax.Keyword != "fn" }

// IsSubagent says whether the function is run by spawn.
func (f *Function) IsSubagent() bool { return f.Syntax.Keyword == "subagent" }

// Connections lists those of the function's own body.
func (f *Function) Connections() []*Connection { return f.connections }

// Spawns lists the subagents that the function's own body starts.
func (f *Function) Spawns() (subagents []*Function) {
	for _, site := range f.callees {
		if site.function.IsSubagent() && !slices.Contains(subagents, site.function) {
			subagents = append(subagents, site.function)
		}
	}
	return subagents
}

// Components lists f and every component that it can come to run, by edges or by spawn.
func (f *Function) Components() []*Function {
	all, seen := []*Function{f}, map[*Function]bool{f: true, nil: true}
	for i := 0; i < len(all); i++ {
		next := all[i].Spawns()
		for _, connection := range all[i].connections {
			next = append(next, connection.Target, connection.Edge.Handler)
		}
		for _, each := range next {
			if !seen[each] {
				seen[each], all = true, append(all, each)
			}
		}
	}
	return all
}

func (c *checker) connect(s *syntax.Connect) Stmt {
	f, v := c.function, c.bind(s.Edge, &Variable{Type: types.InvalidType})
	e, target := c.program.Edges[s.Edge.Text], c.receiver(s.Target)
	switch {
	case f.Syntax.Keyword != "agent" && !f.IsSubagent() && !f.Syntax.Isolated:
		c.fault(s.Pos, "make it an agent", "%s is a %s, so it connects no edges", f.Name, f.Syntax.Keyword)
	case e == nil:
		c.fault(s.Edge.Pos, c.suggest(s.Edge.Text, candidates(c, c.program.Edges), "declare it with edge"), "there is no edge named %s", s.Edge.Text)
	case target != nil && e.Mode != "" && c.takes(s.Target.Pos, target, e.Value, "the value of "+e.Name) && c.answers(s.Target.Pos, target, e):
		v.Type, v.connection = edgeType, &Connection{e, target, f.File.Source.Position(s.Pos)}
		f.connections = append(f.connections, v.connection)
	}
	return &Let{v, &Const{Typed: Typed{s.Pos, v.Type}}}
}

var edgeType = &types.Type{Kind: types.Handle, Name: "edge"}

func (c *checker) answers(pos syntax.Pos, target *Function, e *Edge) bool {
	switch streams := e.Mode == agent.Stream; {
	case streams && !target.Stream:
		c.fault(pos, "write -> stream<"+e.Reply.String()+">, and yield", "%s is a stream, but %s gives %s", e.Name, target.Name, target.Result)
	case !streams && target.Stream:
		c.fault(pos, "use mode: stream;", "%s gives a stream, but the mode of %s is %s", target.Name, e.Name, e.Mode)
	case types.Relate(target.Result, e.Result()) == types.Unrelated:
		c.fault(pos, "change one of the two types", "%s brings back %s, but %s gives %s", e.Name, e.Result(), target.Name, target.Result)
	default:
		return true
	}
	return false
}

func (c *checker) edgeMethod(x *syntax.Call, receiver Expr, name syntax.Name) Expr {
	local, _ := receiver.(*Local)
	if local == nil || local.Variable.connection == nil {
		return c.skipArgs(x, c.fault(name.Pos, "use the name that connect gave it", "an edge cannot be used by another name"))
	}
	connection := local.Variable.connection
	e := connection.Edge
	method, result := string(e.Mode), e.Result()
	if e.Mode.Later() {
		method, result = "send", types.BoolType
	}
	if name.Text != method {
		return c.skipArgs(x, c.fault(name.Pos, "write "+e.Name+"."+method+"(value)", "the mode of %s is %s, so it has no %s", e.Name, e.Mode, name.Text))
	}
	defer c.blaming(run.BadInput)()
	return &Operation{Typed{x.Pos, result}, "edge." + method, connection.Name(), c.args(x, e.Name+"."+method, e.Value)}
}

func (c *checker) caller(field syntax.Name) Expr {
	if field.Text != "name" && field.Text != "tenant" {
		return c.fault(field.Pos, "it has name and tenant", "caller has no field %s", field.Text)
	}
	return &Operation{Typed{field.Pos, types.TextType}, "caller", field.Text, nil}
}

func (c *checker) prefixed(x *syntax.Call, keyword string) Expr {
	if keyword == "spawn" {
		return c.spawn(x.Pos, x.Args[0])
	}
	task := c.value(x.Args[0])
	switch t := task.Info().Type; {
	case t.Kind == types.Invalid:
		return task
	case t.Kind != types.Handle || t.Elem == nil:
		return c.fault(x.Args[0].Start(), "give it what spawn gave", "await takes a task, but this is %s", t)
	default:
		return &Operation{Typed{x.Pos, t.Elem}, "await", "", []Expr{task}}
	}
}

func (c *checker) spawn(pos syntax.Pos, written syntax.Expr) Expr {
	call, _ := written.(*syntax.Call)
	if call == nil || !isName(call.Callee) {
		return c.fault(written.Start(), "write spawn NAME(arguments)", "spawn starts a subagent")
	}
	name := call.Callee.(*syntax.Name)
	f := c.nodes[name.Text]
	switch {
	case c.function.Syntax.Keyword != "agent" && !c.function.IsSubagent():
		return c.skipArgs(call, c.fault(pos, "make it an agent", "%s is a %s, so it spawns no subagents", c.function.Name, c.function.Syntax.Keyword))
	case f != nil && !f.IsSubagent():
		return c.skipArgs(call, c.fault(name.Pos, "declare it with subagent, or connect an edge to it", "%s is declared with %s, and spawn starts only a subagent", f.Name, f.Syntax.Keyword))
	case f == nil:
		return c.skipArgs(call, c.fault(name.Pos, c.suggest(name.Text, candidates(c, c.nodes), "declare it with subagent"), "there is no subagent named %s", name.Text))
	case f.Syntax.Broken:
		return c.skipArgs(call, invalid(pos))
	}
	// As a callee, all that it reaches must be granted to its parent.
	c.function.callees = append(c.function.callees, callSite{f, name.Pos})
	var params []*types.Type
	for _, param := range f.Params {
		params = append(params, param.Type)
	}
	f.task = cmp.Or(f.task, &types.Type{Kind: types.Handle, Name: "a task of " + f.Name, Elem: f.Result})
	return &Operation{Typed{pos, f.task}, "spawn", f.Name, c.args(call, f.Name, params...)}
}

// isolation holds each isolated component to its own folders and edges, and each subagent to its parent's grants.
func (c *checker) isolation() {
	for _, f := range c.program.Functions {
		if len(c.nodes) > maxNodes || c.nodes[f.Name] != f {
			continue
		}
		c.function = f
		if grant := c.project.Grants[f.Name]; f.IsSubagent() && !f.Syntax.Isolated && grant != nil {
			c.fault(f.Syntax.Name.Pos, "remove them, or make it isolated", "a subagent has its parent's grants, but %s gives it its own", grant.Position)
		}
		if f.IsSubagent() && f.Syntax.Isolated {
			c.grants()
		}
		for reached := range f.Reach() {
			if f.Syntax.Isolated {
				c.keepInside(f, reached)
			}
			if reached.IsSubagent() && (f.IsNode() || f.Syntax.Isolated) {
				c.withinParent(f, reached)
			}
		}
	}
}

func (c *checker) keepInside(isolated, reached *Function) {
	const hint = "move that to a node which is not isolated, and connect an edge to it"
	c.function = reached
	for _, need := range reached.needs {
		if need.Kind != NeedFolder && need.Kind != NeedStorage {
			c.fault(need.pos, hint, "%s is isolated, so it cannot use the %s %s", isolated.Name, need.Kind, need.Name)
		}
	}
	for _, site := range reached.callees {
		if foreign := site.function.Syntax.Foreign; foreign != nil {
			c.fault(site.pos, hint, "%s is isolated, so it cannot run %s, which is a program in %s", isolated.Name, site.function.Name, foreign.Language.Text)
		}
	}
}

func (c *checker) withinParent(parent, subagent *Function) {
	c.function = subagent
	own, parents := c.project.Grant(subagent.Name).Folders, c.project.Grant(parent.Name).Folders
	for _, handle := range sortedKeys(own) {
		if wider := parents[handle]; wider.Path != own[handle].Path || own[handle].Write && !wider.Write {
			c.fault(subagent.Syntax.Name.Pos, "grant "+parent.Name+" the same folder by the same name",
				"%s is granted the folder %s, which is more than its parent %s has", subagent.Name, handle, parent.Name)
		}
	}
}
