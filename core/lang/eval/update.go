package eval

import (
	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
)

// update compiles "v[key] = x", "v = append(v, x)" and "v = remove(v, key)" so
// that they copy nothing while v alone holds its value. For any other it is nil.
func (c *compiler) update(v *check.Variable, checked check.Expr) expr {
	isVariable := func(x check.Expr) bool {
		local, ok := x.(*check.Local)
		return ok && local.Variable == v
	}
	slot := c.slots[v]
	switch x := checked.(type) {
	case *check.Convert:
		if x.Relation != types.Verified {
			return nil
		}
		if inner := c.update(v, x.X); inner != nil {
			return c.convert(x, inner)
		}
	case *check.With:
		if isVariable(x.X) {
			return c.with(x, v)
		}
	case *check.LibraryCall:
		if x.Name != "append" && x.Name != "remove" || !isVariable(x.Args[0]) {
			return nil
		}
		second, at, appends := c.held(x.Args[1]), c.site(x.Pos), x.Name == "append"
		return func(t *thread) value.Value {
			operand := second(t)
			if t.site = at; appends {
				return t.Append(t.load(slot), operand)
			}
			return value.Delete(t.own(slot), operand.Text())
		}
	}
	return nil
}

// own gives a variable's value, copied if another may hold it too.
func (t *thread) own(slot int) value.Value {
	if !t.load(slot + 1).Bool() {
		t.store(slot, t.Copy(t.load(slot)))
		t.store(slot+1, value.Bool(true))
	}
	return t.load(slot)
}

// with replaces one part of a copy, or of the owner's own value.
func (c *compiler) with(x *check.With, owner *check.Variable) expr {
	key, part, at, kind := c.held(x.Key), c.held(x.Value), c.site(x.Pos), x.Type.Kind
	slot := c.slots[owner]
	alone := func(t *thread) value.Value { return t.own(slot) }
	if owner == nil {
		shared := c.expr(x.X)
		alone = func(t *thread) value.Value { return t.Copy(shared(t)) }
	}
	return func(t *thread) value.Value {
		k, v := key(t), part(t)
		t.site = at
		whole := alone(t)
		switch kind {
		case types.Map:
			return t.Put(whole, k.Text(), v)
		case types.List:
			whole.Items()[t.within(at, whole, k)] = v
		default:
			whole.Fields()[k.Int()] = v
		}
		return whole
	}
}
