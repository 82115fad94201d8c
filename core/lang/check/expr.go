package check

import (
	"strings"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
)

// expr checks an expression. The expected type, which may be nil, only tells a
// literal what to be: the caller compares the result with it.
func (c *checker) expr(written syntax.Expr, expected *types.Type) Expr {
	if len(c.faults) >= maxFaults {
		return invalid(written.Start())
	}
	switch x := written.(type) {
	case *syntax.Literal:
		return literal(x)
	case *syntax.Name:
		return c.variable(x)
	case *syntax.Interpolation:
		concat := &Concat{Typed: Typed{x.Pos, types.TextType}}
		for _, part := range x.Parts {
			concat.Parts = append(concat.Parts, c.printable(part))
		}
		return concat
	case *syntax.List:
		return c.list(x, expected)
	case *syntax.Composite:
		return c.composite(x, expected)
	case *syntax.Unary:
		return c.unary(x)
	case *syntax.Binary:
		return c.binary(x, expected)
	case *syntax.Select:
		return c.selection(x)
	case *syntax.Index:
		return c.index(x)
	case *syntax.Call:
		return c.call(x)
	}
	return c.fault(written.Start(), "write another expression", "this cannot be used as a value")
}

// value checks an expression that stands with no type to compare it with.
func (c *checker) value(written syntax.Expr) Expr {
	x := c.expr(written, nil)
	switch x.Info().Type.Kind {
	case types.Void:
		return c.fault(written.Start(), "call it as a statement of its own", "this gives no value")
	case types.None:
		return c.fault(written.Start(), "name the type, as in let x: int? = none;", "the type of this none is not known")
	}
	return x
}

func literal(x *syntax.Literal) *Const {
	t := types.NoneType
	switch x.Value.(type) {
	case bool:
		t = types.BoolType
	case int64:
		t = types.IntType
	case float64:
		t = types.FloatType
	case string:
		t = types.TextType
	}
	return &Const{Typed{x.Pos, t}, x.Value}
}

func (c *checker) variable(name *syntax.Name) Expr {
	if v := c.scope[name.Text].variable; v != nil {
		return &Local{Typed{name.Pos, v.Type}, v}
	}
	hint := c.suggest(name.Text, candidates(c, c.scope), "declare it first, with let or var")
	switch {
	case name.Text == "null" || name.Text == "nil":
		hint = "the absent value is none"
	case c.program.Edges[name.Text] != nil:
		hint = "it is an edge, so first write connect " + name.Text + " to …;"
	case c.neighbours()[name.Text] != nil:
		hint = "call it, as in " + name.Text + "(...)"
	}
	return c.fault(name.Pos, hint, "there is no variable named %s", name.Text)
}

func (c *checker) printable(written syntax.Expr) Expr {
	x := c.value(written)
	if t := x.Info().Type; t.Kind > types.Text {
		hint := "write to_json(x)"
		if t.Kind == types.Optional {
			hint = conversionHint(t, types.TextType)
		}
		return c.fault(written.Start(), hint, "text can take in a text, a number or a bool, but this is %s", t)
	}
	return x
}

// namespace is "call" for call.NAME, and so on, unless a variable has that name.
func (c *checker) namespace(x syntax.Expr) string {
	if name, ok := x.(*syntax.Name); ok && c.scope[name.Text].variable == nil {
		return name.Text
	}
	return ""
}

func (c *checker) selection(x *syntax.Select) Expr {
	switch c.namespace(x.X) {
	case "folder":
		c.need(NeedFolder, x.Name.Text, x.Name.Pos)
		return &Operation{Typed{x.Pos, types.FolderType}, "folder", x.Name.Text, nil}
	case "caller":
		return c.caller(x.Name)
	case "call":
		return c.fault(x.Pos, "write call."+x.Name.Text+"(input)", "a call is not a value")
	}
	return c.field(c.value(x.X), x.Name)
}

func (c *checker) field(record Expr, name syntax.Name) Expr {
	t := record.Info().Type
	if i := t.Field(name.Text); i >= 0 {
		return &Field{Typed{name.Pos, t.Fields[i].Type}, record, i}
	}
	return c.noField(t, name)
}

func (c *checker) noField(t *types.Type, name syntax.Name) Expr {
	var known []string
	for _, field := range t.Fields {
		known = append(known, field.Name)
	}
	hint := "only a record has fields"
	switch t.Kind {
	case types.Invalid:
		return invalid(name.Pos)
	case types.Record:
		hint = c.suggest(name.Text, known, "its fields are: "+strings.Join(known, ", "))
	case types.Map:
		hint = `write x["` + name.Text + `"]`
	case types.Optional:
		hint = conversionHint(t, t.Elem)
	case types.JSON:
		hint = "read it into a record first, with from_json<T>(to_json(x))"
	}
	sized := t.Kind == types.List || t.Kind == types.Map || t.Kind == types.Text || t.Kind == types.Bytes
	if sized && (name.Text == "length" || name.Text == "len" || name.Text == "size") {
		hint = "write len(x)"
	}
	return c.fault(name.Pos, hint, "%s has no field %s", t, name.Text)
}

func (c *checker) index(x *syntax.Index) Expr { return c.indexOf(c.value(x.X), x.Index) }

func (c *checker) indexOf(whole Expr, key syntax.Expr) Expr {
	pos := key.Start()
	switch t := whole.Info().Type; t.Kind {
	case types.List:
		return &Index{Typed{pos, t.Elem}, whole, c.want(key, types.IntType, "an index is")}
	case types.Bytes:
		return &Index{Typed{pos, types.IntType}, whole, c.want(key, types.IntType, "an index is")}
	case types.Map:
		return &Index{Typed{pos, types.OptionalOf(t.Elem)}, whole, c.want(key, types.TextType, "a key is")}
	case types.Record:
		if name, ok := fieldName(key); ok && !isName(key) {
			return c.field(whole, name)
		}
		return c.fault(pos, `write x.name, or x["a name"]`, "a record's field is picked by its name")
	case types.Invalid:
		return whole
	case types.Text:
		return c.fault(pos, "use chars(x) or slice(x, from, to)", "text cannot be indexed")
	default:
		return c.fault(pos, conversionHint(t, t.Present()), "%s cannot be indexed", t)
	}
}

func isName(x syntax.Expr) bool {
	_, ok := x.(*syntax.Name)
	return ok
}

// fieldName reads a bare name, or a quoted one for a field such as "content-type".
func fieldName(x syntax.Expr) (syntax.Name, bool) {
	switch x := x.(type) {
	case *syntax.Name:
		return *x, true
	case *syntax.Literal:
		text, ok := x.Value.(string)
		return syntax.Name{At: x.At, Text: text}, ok
	}
	return syntax.Name{}, false
}
