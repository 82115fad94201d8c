package eval

import (
	"slices"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
)

// A place is a variable, or a part of one, that an assignment changes.
type place struct {
	path
	// get gives its value, and own one that nothing else holds, which is copied if need be.
	get, own expr
}

// update compiles "p[key] = x", "p = append(p, x)" and "p = remove(p, key)", where p is v or
// any part of it, so that they copy nothing that v alone holds. For any other it is nil.
func (c *compiler) update(v *check.Variable, checked check.Expr) expr {
	slot, waiting := c.slots[v], c.reserve(1)
	whole := place{path{variable: v}, func(t *thread) value.Value { return orEmpty(t.load(slot)) }, func(t *thread) value.Value { return t.own(slot) }}
	change, operand := c.change(whole, checked, waiting)
	if change == nil {
		return nil
	}
	// The operand comes first, since it may read the variable.
	first := c.expr(operand)
	return func(t *thread) value.Value {
		t.store(waiting, first(t).SetAlone(false))
		return change(t)
	}
}

// own gives a variable's value, copied if another may hold it too.
func (t *thread) own(slot int) value.Value {
	if !t.load(slot + 1).Bool() {
		t.store(slot, t.Copy(orEmpty(t.load(slot))))
		t.store(slot+1, value.Bool(true))
	}
	return t.load(slot)
}

// change gives the new value of a place, and the operand that must be waiting in a slot by then.
// It is nil if checked does not change the place's own value.
func (c *compiler) change(p place, checked check.Expr, waiting int) (change expr, operand check.Expr) {
	switch x := checked.(type) {
	case *check.Convert:
		if x.Relation == types.Verified {
			if change, operand = c.change(p, x.X, waiting); change != nil {
				return c.convert(x, change), operand
			}
		}
	case *check.With:
		if p.is(x.X) {
			return c.with(p, x, waiting)
		}
	case *check.LibraryCall:
		if x.Name != "append" && x.Name != "remove" || !p.is(x.Args[0]) {
			break
		}
		at := c.site(x.Pos)
		if x.Name == "remove" {
			return func(t *thread) value.Value {
				t.site = at
				return value.Delete(p.own(t), t.load(waiting).Text()).SetAlone(true)
			}, x.Args[1]
		}
		return func(t *thread) value.Value {
			t.site = at
			list := p.get(t)
			return t.Append(list, t.load(waiting)).SetAlone(list.Alone())
		}, x.Args[1]
	}
	return nil, nil
}

// with replaces one part of a place.
func (c *compiler) with(p place, x *check.With, waiting int) (change expr, operand check.Expr) {
	key, at, kind, slot := c.expr(x.Key), c.site(x.Pos), x.Type.Kind, c.reserve(1)
	cell := func(t *thread, whole value.Value) *value.Value {
		if kind == types.List {
			return &whole.Items()[t.within(at, whole, key(t))]
		}
		return &whole.Fields()[key(t).Int()]
	}
	inner := place{path: path{p.variable, append(slices.Clip(p.keys), x.Key)}}
	inner.get = func(t *thread) value.Value {
		whole := t.load(slot)
		if kind != types.Map {
			return orEmpty(*cell(t, whole))
		}
		item, has := whole.Entries()[key(t).Text()]
		if !has && x.Type.Elem.Kind == types.Record {
			t.noKey(at, key(t))
		}
		return orEmpty(item)
	}
	inner.own = func(t *thread) value.Value {
		if item := inner.get(t); item.Alone() {
			return item
		}
		return t.Copy(inner.get(t))
	}
	part, operand := c.change(inner, x.Value, waiting)
	if part == nil {
		part, operand = func(t *thread) value.Value { return t.load(waiting) }, x.Value
	}
	return func(t *thread) value.Value {
		t.site = at
		whole := p.own(t).SetAlone(true)
		t.store(slot, whole)
		v := part(t)
		t.store(slot, value.Value{})
		if t.site = at; kind == types.Map {
			return t.Put(whole, key(t).Text(), v).SetAlone(true)
		}
		*cell(t, whole) = v
		return whole
	}, operand
}

// orEmpty is what "?? []" and "?? {}" do. Nothing else changes a place that may be absent.
func orEmpty(v value.Value) value.Value {
	if v.IsNone() {
		return value.Value{}
	}
	return v
}

func (t *thread) noKey(at int, key value.Value) { t.fail(at, "there is no key %.100q", key.Text()) }
