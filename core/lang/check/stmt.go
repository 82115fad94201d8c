package check

import (
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/schemas/run"
)

// A binding is what a name means, and in how many blocks it was declared.
type binding struct {
	name     string
	variable *Variable
	depth    int
}

type loop struct{ breaks bool }

// enter starts a block, and returns how to end it.
func (c *checker) enter() (leave func()) {
	start := len(c.undo)
	c.depth++
	return func() {
		c.depth--
		for ; len(c.undo) > start; c.undo = c.undo[:len(c.undo)-1] {
			if before := c.undo[len(c.undo)-1]; before.variable == nil {
				delete(c.scope, before.name)
			} else {
				c.scope[before.name] = before
			}
		}
	}
}

// bind makes a variable visible, unless its name is _ or was left out.
func (c *checker) bind(name syntax.Name, v *Variable) *Variable {
	if name.Text == "_" || name.Text == "" {
		return v
	}
	before := c.scope[name.Text]
	if before.variable != nil && before.depth == c.depth {
		c.fault(name.Pos, "choose another name, or assign to a var without let", "%s is declared twice", name.Text)
	}
	before.name, v.Name = name.Text, name.Text
	c.undo, c.scope[name.Text] = append(c.undo, before), binding{name.Text, v, c.depth}
	return v
}

// statements also says whether they never reach their end.
func (c *checker) statements(written []syntax.Stmt) (block Block, ends bool) {
	for _, statement := range written {
		checked, last := c.statement(statement)
		block, ends = append(block, checked), ends || last
	}
	return block, ends
}

func (c *checker) block(written *syntax.Block) (Block, bool) {
	defer c.enter()()
	return c.statements(written.Stmts)
}

func (c *checker) statement(written syntax.Stmt) (checked Stmt, ends bool) {
	switch s := written.(type) {
	case *syntax.Block:
		return c.block(s)
	case *syntax.Declare:
		return c.declareVariable(s), false
	case *syntax.Connect:
		return c.connect(s), false
	case *syntax.Assign:
		return c.assign(s), false
	case *syntax.If:
		return c.ifStatement(s)
	case *syntax.While:
		cond := c.want(s.Cond, types.BoolType, "a condition is")
		body, breaks := c.loopBody(s.Body)
		constant, _ := cond.(*Const)
		return &While{cond, body}, constant != nil && constant.Value == true && !breaks
	case *syntax.For:
		return c.forStatement(s), false
	case *syntax.Match:
		return c.match(s)
	case *syntax.Jump:
		return c.jump(s), s.Keyword != "yield"
	}
	x := c.expr(written, nil)
	if call, ok := x.(*LibraryCall); ok {
		c.fault(call.Pos, "keep it, as in x = "+call.Name+"(x, ...);", "%s changes nothing, and its result is not used", call.Name)
	}
	return x, false
}

func (c *checker) declareVariable(s *syntax.Declare) Stmt {
	v := &Variable{mutable: s.Mutable}
	var first Expr
	if s.Type != nil {
		v.Type = c.typeOf(s.Type)
		first = c.want(s.Value, v.Type, s.Name.Text+" is")
	} else {
		first = c.value(s.Value)
		// "var total = item.qty" is not meant to keep the checks of qty.
		if v.Type = first.Info().Type; s.Mutable {
			v.Type = v.Type.Plain()
		}
	}
	return &Let{c.bind(s.Name, v), first}
}

func (c *checker) ifStatement(s *syntax.If) (Stmt, bool) {
	checked := &If{}
	var before Block
	leave := c.enter()
	if s.Name.Text == "" {
		checked.Cond = c.want(s.Cond, types.BoolType, "a condition is")
	} else {
		optional := c.value(s.Cond)
		if t := optional.Info().Type; t.Kind != types.Optional && t.Kind != types.Invalid {
			c.fault(s.Cond.Start(), "use a plain let", "%s is never absent", t)
		}
		v := c.bind(s.Name, &Variable{Type: optional.Info().Type.Present()})
		before = Block{&Let{v, optional}}
		checked.Cond = compared("!=", &Local{*optional.Info(), v}, &Const{Typed: Typed{s.Pos, types.NoneType}})
	}
	var thenEnds, elseEnds bool
	checked.Then, thenEnds = c.block(s.Then)
	leave()
	if s.Else != nil {
		checked.Else, elseEnds = c.statements([]syntax.Stmt{s.Else})
	}
	return append(before, checked), thenEnds && elseEnds
}

func compared(op string, x, y Expr) Expr {
	return &Binary{Typed{y.Info().Pos, types.BoolType}, op, x, y}
}

func (c *checker) loopBody(written *syntax.Block) (body Block, breaks bool) {
	current := &loop{}
	c.loops = append(c.loops, current)
	body, _ = c.block(written)
	c.loops = c.loops[:len(c.loops)-1]
	return body, current.breaks
}

func (c *checker) forStatement(s *syntax.For) Stmt {
	checked := &For{In: c.value(s.In)}
	key, item := types.InvalidType, types.InvalidType
	switch t := checked.In.Info().Type; {
	case t.Kind == types.List:
		key, item = types.IntType, t.Elem
	case t.Kind == types.Map && s.Key.Text != "":
		key, item = types.TextType, t.Elem
	case t.Kind == types.Map:
		c.fault(s.Value.Pos, "write for key, value in x, or use keys(x) or values(x)", "a map gives a key and a value")
	case t.Kind != types.Invalid:
		c.fault(s.In.Start(), "use range(n) to count, chars(x) or lines(x) for text, and x ?? [] for what may be absent", "for walks a list or a map, but this is %s", t)
	}
	defer c.enter()()
	if s.Key.Text != "" {
		checked.Key = c.bind(s.Key, &Variable{Type: key})
	}
	checked.Value = c.bind(s.Value, &Variable{Type: item})
	checked.Body, _ = c.loopBody(s.Body)
	return checked
}

func (c *checker) jump(s *syntax.Jump) Stmt {
	f, checked := c.function, &Jump{Pos: s.Pos, Keyword: s.Keyword}
	if f.IsNode() && s.Keyword != "fail" {
		defer c.blaming(run.BadOutput)()
	}
	switch givesValue := f.Result.Kind != types.Void && !f.Stream; {
	case s.Keyword == "fail":
		checked.Value = c.want(s.Value, types.TextType, "fail takes")
	case s.Keyword == "yield" && f.Stream:
		return &Operation{Typed{s.Pos, types.VoidType}, "yield", "", []Expr{c.want(s.Value, f.Result.Elem, f.Name+" must yield")}}
	case s.Keyword == "yield":
		c.fault(s.Pos, "use return, or write node NAME(...) -> stream<T>", "only a node whose result is a stream can yield")
	case s.Keyword == "return" && givesValue && s.Value != nil:
		checked.Value = c.want(s.Value, f.Result, f.Name+" must return")
	case s.Keyword == "return" && givesValue:
		c.fault(s.Pos, "give it a value", "%s must return %s", f.Name, f.Result)
	case s.Keyword == "return" && s.Value != nil:
		c.fault(s.Value.Start(), "declare its result with -> TYPE; a stream gives its values with yield", "%s returns no value", f.Name)
	case s.Keyword == "return":
	case len(c.loops) == 0:
		c.fault(s.Pos, "use return to leave a function", "%s is not inside a loop", s.Keyword)
	case s.Keyword == "break":
		c.loops[len(c.loops)-1].breaks = true
	}
	return checked
}
