package eval

import (
	"fmt"
	"slices"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
	"github.com/ael-lang/ael/schemas/run"
)

func (c *compiler) expr(checked check.Expr) expr {
	defer c.nest()()
	defer func(borrowing bool) { c.borrowing = borrowing }(c.borrowing)
	if kind := checked.Info().Type.Present().Kind; kind < types.List || kind == types.Void {
		c.borrowing = true
	}
	switch x := checked.(type) {
	case *check.Const:
		return constant(constValue(x))
	case *check.Local:
		return c.local(x.Variable)
	case *check.Concat:
		return c.concat(x.Pos, x.Parts)
	case *check.MakeList:
		return c.makeList(x)
	case *check.MakeMap:
		return c.makeMap(x)
	case *check.MakeRecord:
		return c.makeRecord(x)
	case *check.Not:
		operand := c.expr(x.X)
		return func(t *thread) value.Value { return value.Bool(!operand(t).Bool()) }
	case *check.Binary:
		return c.binary(x)
	case *check.Field:
		return c.part(x, func() expr {
			record, i := c.expr(x.X), x.Index
			return func(t *thread) value.Value { return record(t).Fields()[i] }
		})
	case *check.Index:
		key := c.expr(x.Key)
		return c.part(x, func() expr { return c.index(x, key) })
	case *check.Convert:
		return c.convert(x, c.expr(x.X))
	case *check.Call:
		return c.call(x)
	case *check.LibraryCall:
		return c.libraryCall(x)
	case *check.Operation:
		return c.operation(x)
	}
	panic(fmt.Sprintf("eval: no code for %T", checked))
}

func constant(v value.Value) expr { return func(*thread) value.Value { return v } }

func constValue(x *check.Const) value.Value {
	switch v := x.Value.(type) {
	case bool:
		return value.Bool(v)
	case int64:
		return value.Int(v)
	case float64:
		return value.Float(v)
	case string:
		return value.Text(v)
	}
	return value.None()
}

func (c *compiler) local(v *check.Variable) expr {
	slot := c.slots[v]
	if !v.Updated || c.borrowing {
		return func(t *thread) value.Value { return t.load(slot) }
	}
	return func(t *thread) value.Value {
		t.store(slot+1, value.Bool(false))
		return t.load(slot)
	}
}

// held compiles an operand that must wait for others. If it is new, it waits
// in a slot, where the meter can see it.
func (c *compiler) held(checked check.Expr) expr {
	x := c.expr(checked)
	if !isNew(checked) {
		return x
	}
	slot := c.reserve(1)
	return func(t *thread) value.Value {
		v := x(t)
		t.store(slot, v)
		return v
	}
}

func isNew(checked check.Expr) bool {
	switch x := checked.(type) {
	case *check.Const, *check.Local:
		return false
	case *check.Field:
		return isNew(x.X)
	case *check.Index:
		return isNew(x.X)
	}
	return checked.Info().Type.Present().Kind >= types.Text
}

func (c *compiler) each(checked []check.Expr, compile func(check.Expr) expr) []expr {
	compiled := make([]expr, len(checked))
	for i, x := range checked {
		compiled[i] = compile(x)
	}
	return compiled
}

func (c *compiler) libraryCall(x *check.LibraryCall) expr {
	f, args, at := x.Function.Run, c.each(x.Args, c.held), c.site(x.Pos)
	for len(args) < 3 {
		args = append(args, nil)
	}
	first, second, third := args[0], args[1], args[2]
	return func(t *thread) value.Value {
		var b, c value.Value
		a := first(t)
		if second != nil {
			if b = second(t); third != nil {
				c = third(t)
			}
		}
		t.site = at
		t.Tick()
		return f(&t.Meter, a, b, c)
	}
}

func (c *compiler) makeList(x *check.MakeList) expr {
	items, slot, at := c.each(x.Items, c.expr), c.reserve(1), c.site(x.Pos)
	return func(t *thread) value.Value {
		t.site = at
		list, cells := t.List(len(items))
		t.store(slot, list)
		for i, item := range items {
			cells[i] = item(t)
		}
		return list
	}
}

func (c *compiler) makeMap(x *check.MakeMap) expr {
	pairs, at := c.each(x.Pairs, c.held), c.site(x.Pos)
	return func(t *thread) (entries value.Value) {
		for i := 0; i < len(pairs); i += 2 {
			key, item := pairs[i](t), pairs[i+1](t)
			t.site = at
			entries = t.Put(entries, key.Text(), item)
		}
		return entries
	}
}

func (c *compiler) makeRecord(x *check.MakeRecord) expr {
	values, fields := c.each(x.Values, c.expr), slices.Clone(x.Fields)
	for i, field := range x.Type.Fields {
		if !slices.Contains(x.Fields, i) {
			values, fields = append(values, defaultOf(field)), append(fields, i)
		}
	}
	size, slot, at := x.Type.Cells(), c.reserve(1), c.site(x.Pos)
	return func(t *thread) value.Value {
		t.site = at
		record, cells := t.Record(size)
		t.store(slot, record)
		for i, x := range values {
			cells[fields[i]] = x(t)
		}
		return record
	}
}

func defaultOf(field types.Field) expr {
	if field.Default == nil {
		return constant(value.None())
	}
	// Runs share no list, map or record, since the meter marks them.
	if text := string(field.Default); field.Type.Kind == types.Text && !slices.Contains(field.Default, '\\') {
		return constant(value.Text(text[1 : len(text)-1]))
	}
	return func(t *thread) value.Value { return t.FromJSON(field.Default, field.Type, run.Failed) }
}

// part compiles the reading of a field or an item. Of a variable, only that part goes further, so only that becomes shared.
func (c *compiler) part(checked check.Expr, compile func() expr) expr {
	if v := pathOf(checked).variable; c.borrowing || v == nil || !v.Updated {
		return compile()
	}
	c.borrowing = true
	read := compile()
	return func(t *thread) value.Value { return read(t).SetAlone(false) }
}

func (c *compiler) index(x *check.Index, key expr) expr {
	whole, at := c.held(x.X), c.site(x.Pos)
	switch x.X.Info().Type.Kind {
	case types.Map:
		return func(t *thread) value.Value {
			if item, ok := whole(t).Entries()[key(t).Text()]; ok {
				return item
			}
			if x.Type.Kind == types.Record { // It is read in order to be changed.
				t.noKey(at, key(t))
			} else if x.Type.Kind != types.Optional {
				return value.Value{}
			}
			return value.None()
		}
	case types.Bytes:
		return func(t *thread) value.Value {
			data := whole(t)
			return value.Int(int64(data.Text()[t.within(at, data, key(t))]))
		}
	}
	return func(t *thread) value.Value {
		list := whole(t)
		return list.Items()[t.within(at, list, key(t))]
	}
}

func (t *thread) within(at int, whole, index value.Value) int64 {
	if uint64(index.Int()) >= uint64(whole.Len()) {
		t.fail(at, "there is no item %d: the length is %d", index.Int(), whole.Len())
	}
	return index.Int()
}
