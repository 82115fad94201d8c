package eval

import (
	"cmp"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
)

func (c *compiler) block(block check.Block) stmt {
	defer func(used int) { c.used = used }(c.used)
	var steps []stmt
	for _, s := range block {
		steps = append(steps, c.stmt(s))
	}
	if len(steps) == 1 {
		return steps[0]
	}
	return func(t *thread) (value.Value, flow) {
		for _, step := range steps {
			if v, how := step(t); how != next {
				return v, how
			}
		}
		return value.Value{}, next
	}
}

func (c *compiler) stmt(checked check.Stmt) stmt {
	defer c.nest()()
	if let, ok := checked.(*check.Let); ok {
		c.declare(let.Variable)
		checked = (*check.Set)(let)
	}
	defer func(used int) { c.used = used }(c.used)
	switch s := checked.(type) {
	case check.Block:
		return c.block(s)
	case *check.Set:
		return c.set(s)
	case *check.If:
		return c.ifStatement(s)
	case *check.Switch:
		return c.switchStatement(s)
	case *check.While:
		return c.while(s)
	case *check.For:
		return c.forStatement(s)
	case *check.Try:
		return c.try(s)
	case *check.Jump:
		return c.jump(s)
	}
	x := c.expr(checked.(check.Expr))
	return func(t *thread) (value.Value, flow) { return x(t), next }
}

func (c *compiler) set(s *check.Set) stmt {
	slot := c.slots[s.Variable]
	if !s.Variable.Updated {
		x := c.expr(s.Value)
		return func(t *thread) (value.Value, flow) {
			t.store(slot, x(t))
			return value.Value{}, next
		}
	}
	if update := c.update(s.Variable, s.Value); update != nil {
		return func(t *thread) (value.Value, flow) {
			t.store(slot, update(t))
			return value.Value{}, next
		}
	}
	x := c.expr(s.Value)
	return func(t *thread) (value.Value, flow) {
		t.store(slot, x(t))
		t.store(slot+1, value.Bool(false))
		return value.Value{}, next
	}
}

func (c *compiler) ifStatement(s *check.If) stmt {
	cond, then := c.expr(s.Cond), c.block(s.Then)
	if s.Else == nil {
		return func(t *thread) (value.Value, flow) {
			if cond(t).Bool() {
				return then(t)
			}
			return value.Value{}, next
		}
	}
	otherwise := c.block(s.Else)
	return func(t *thread) (value.Value, flow) {
		if cond(t).Bool() {
			return then(t)
		}
		return otherwise(t)
	}
}

func (c *compiler) switchStatement(s *check.Switch) stmt {
	var tests []expr
	var bodies []stmt
	for i, block := range s.Bodies {
		body := c.block(block)
		for _, test := range s.Tests[i] {
			tests, bodies = append(tests, c.expr(test)), append(bodies, body)
		}
	}
	return func(t *thread) (value.Value, flow) {
		// The arms cover every case, so the last needs no test.
		i := 0
		for i < len(tests)-1 && !tests[i](t).Bool() {
			i++
		}
		return bodies[i](t)
	}
}

// leaves says whether a loop ends after its body did, and how the loop then ends.
func leaves(how flow) (flow, bool) {
	if how == returned {
		return returned, true
	}
	return next, how == broke
}

func (c *compiler) while(s *check.While) stmt {
	cond, body, at := c.expr(s.Cond), c.block(s.Body), c.site(s.Cond.Info().Pos)
	return func(t *thread) (value.Value, flow) {
		for cond(t).Bool() {
			t.tick(at)
			v, how := body(t)
			if how, done := leaves(how); done {
				return v, how
			}
		}
		return value.Value{}, next
	}
}

func (c *compiler) forStatement(s *check.For) stmt {
	if call, ok := s.In.(*check.LibraryCall); ok && call.Name == "range" && s.Key == nil {
		return c.count(s, call.Args)
	}
	if operation, ok := s.In.(*check.Operation); ok && operation.Name == "edge.stream" {
		return c.follow(s, operation)
	}
	in, held := c.expr(s.In), c.reserve(1)
	key, item := c.declare(cmp.Or(s.Key, &check.Variable{})), c.declare(s.Value)
	body, at, isMap := c.block(s.Body), c.site(s.In.Info().Pos), s.In.Info().Type.Kind == types.Map
	return func(t *thread) (value.Value, flow) {
		whole := in(t)
		t.store(held, whole)
		var keys []string
		if isMap {
			keys = whole.Keys()
		}
		for i := range whole.Len() {
			t.tick(at)
			if isMap {
				t.store(key, value.Text(keys[i]))
				t.store(item, whole.Entries()[keys[i]])
			} else {
				t.store(key, value.Int(int64(i)))
				t.store(item, whole.Items()[i])
			}
			v, how := body(t)
			if how, done := leaves(how); done {
				return v, how
			}
		}
		return value.Value{}, next
	}
}

// count walks a range without making its list.
func (c *compiler) count(s *check.For, bounds []check.Expr) stmt {
	from, to := constant(value.Int(0)), c.expr(bounds[len(bounds)-1])
	if len(bounds) == 2 {
		from = c.expr(bounds[0])
	}
	item := c.declare(s.Value)
	body, at := c.block(s.Body), c.site(s.In.Info().Pos)
	return func(t *thread) (value.Value, flow) {
		for i, end := from(t).Int(), to(t).Int(); i < end; i++ {
			t.tick(at)
			t.store(item, value.Int(i))
			v, how := body(t)
			if how, done := leaves(how); done {
				return v, how
			}
		}
		return value.Value{}, next
	}
}

func (c *compiler) jump(s *check.Jump) stmt {
	x := constant(value.Value{})
	if s.Value != nil {
		x = c.expr(s.Value)
	}
	switch s.Keyword {
	case "break":
		return func(*thread) (value.Value, flow) { return value.Value{}, broke }
	case "continue":
		return func(*thread) (value.Value, flow) { return value.Value{}, continued }
	case "fail":
		at := c.site(s.Pos)
		return func(t *thread) (value.Value, flow) {
			t.fail(at, "%s", shorten(x(t).Text()))
			return value.Value{}, returned
		}
	}
	return func(t *thread) (value.Value, flow) { return x(t), returned }
}
