package check

import (
	"slices"
	"strings"

	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
)

// expectation is the expected type without its "?", or Void if nothing is expected.
func expectation(expected *types.Type) *types.Type {
	if expected == nil {
		return types.VoidType
	}
	return expected.Present()
}

func (c *checker) list(x *syntax.List, expected *types.Type) Expr {
	t := expectation(expected)
	items, elem := c.items(x.Pos, x.Items, t, types.List)
	if t.Kind != types.List {
		t = types.ListOf(elem)
	}
	return c.verified(&MakeList{Typed{x.Pos, t}, items})
}

// items checks the values of a list or map, which have the type expected, or else the first one's.
func (c *checker) items(pos syntax.Pos, written []syntax.Expr, expected *types.Type, kind types.Kind) (items []Expr, elem *types.Type) {
	switch {
	case expected.Kind == kind:
		elem = expected.Elem
	case expected.Kind == types.Invalid || expected.Kind == types.JSON:
		elem = expected.Plain()
	case len(written) == 0:
		return nil, c.badType(pos, "name the type, as in var x: list<int> = []; or var x: map<int> = {};", "the type of what this holds is not known")
	default:
		first := c.value(written[0])
		elem = c.inferred(written[0].Start(), first).Plain()
		if elem.Kind == types.Int && slices.ContainsFunc(written, isFloatLiteral) {
			elem = types.FloatType
		}
		items, written = append(items, c.coerce(written[0].Start(), first, elem, "the items are")), written[1:]
	}
	for _, item := range written {
		items = append(items, c.want(item, elem, "the items are"))
	}
	return items, elem
}

// inferred is the type of a part of a literal. Such types nest without a limit
// in the source, one let after another, so here they get one.
func (c *checker) inferred(pos syntax.Pos, x Expr) *types.Type {
	const mostParts = 2000
	left := mostParts
	if t := x.Info().Type; withinParts(t, &left) {
		return c.data(pos, t)
	}
	return c.badType(pos, "define it in ael.cue", "this type has more than %d parts", mostParts)
}

func withinParts(t *types.Type, left *int) bool {
	if *left--; *left < 0 || t == nil || t.Shape != nil {
		return *left >= 0
	}
	return withinParts(t.Elem, left) && !slices.ContainsFunc(t.Fields, func(field types.Field) bool { return !withinParts(field.Type, left) })
}

func isFloatLiteral(x syntax.Expr) bool {
	written, ok := x.(*syntax.Literal)
	return ok && literal(written).Type == types.FloatType
}

func (c *checker) composite(x *syntax.Composite, expected *types.Type) Expr {
	t := expectation(expected)
	if x.Type != nil {
		if t = c.typeOf(x.Type).Present(); t.Kind != types.Record && t.Kind != types.Map && t.Kind != types.Invalid {
			t = c.badType(x.Pos, "write its value as it is; a union of records takes {field: value}", "%s is not a record", t)
		}
	}
	switch {
	case t.Kind == types.Invalid:
		for _, entry := range x.Entries {
			c.expr(entry.Value, t)
		}
		return invalid(x.Pos)
	case t.Kind == types.Record:
		return c.record(x, t)
	case t.Kind != types.Map && len(x.Entries) > 0 && isName(x.Entries[0].Key):
		return c.unnamedRecord(x)
	}
	return c.mapping(x, t)
}

func (c *checker) mapping(x *syntax.Composite, t *types.Type) Expr {
	var written []syntax.Expr
	for _, entry := range x.Entries {
		written = append(written, entry.Value)
	}
	values, elem := c.items(x.Pos, written, t, types.Map)
	if t.Kind != types.Map {
		t = types.MapOf(elem)
	}
	made, seen := &MakeMap{Typed: Typed{x.Pos, t}}, map[string]bool{}
	for i, entry := range x.Entries {
		name, fixed := fieldName(entry.Key)
		switch {
		case isName(entry.Key):
			return c.fault(name.Pos, `write "`+name.Text+`" for that key, or "${`+name.Text+`}" for a variable's value`, "a map's key is text")
		case fixed && seen[name.Text]:
			c.fault(name.Pos, "remove one", "the key %q is there twice", name.Text)
		case fixed:
			seen[name.Text] = true
		}
		made.Pairs = append(made.Pairs, c.want(entry.Key, types.TextType, "a key is"), values[i])
	}
	return c.verified(made)
}

func (c *checker) record(x *syntax.Composite, t *types.Type) Expr {
	made, misspelt := &MakeRecord{Typed: Typed{x.Pos, t}}, false
	for _, entry := range x.Entries {
		name, ok := fieldName(entry.Key)
		switch i := t.Field(name.Text); {
		case !ok:
			return c.fault(entry.Key.Start(), "write field: value", "want the name of a field of %s", t)
		case i < 0:
			misspelt = true
			c.expr(entry.Value, c.noField(t, name).Info().Type)
		case slices.Contains(made.Fields, i):
			c.fault(name.Pos, "remove one", "the field %s is there twice", name.Text)
		default:
			made.Fields = append(made.Fields, i)
			made.Values = append(made.Values, c.want(entry.Value, t.Fields[i].Type, "the field "+name.Text+" is"))
		}
	}
	var missing []string
	for i, field := range t.Fields {
		if field.Default == nil && field.Type.Kind != types.Optional && !slices.Contains(made.Fields, i) {
			missing = append(missing, field.Name)
		}
	}
	if len(missing) > 0 && !misspelt {
		c.fault(x.Pos, "give each field that has no ? and no default", "this %s lacks %s", t, strings.Join(missing, ", "))
	}
	return c.verified(made)
}

func (c *checker) unnamedRecord(x *syntax.Composite) Expr {
	made := &MakeRecord{Typed: Typed{x.Pos, &types.Type{Kind: types.Record}}}
	for i, entry := range x.Entries {
		name, ok := fieldName(entry.Key)
		if !ok {
			return c.fault(entry.Key.Start(), "write field: value", "want the name of a field")
		}
		field := c.value(entry.Value)
		if !c.addField(made.Type, name, c.inferred(name.Pos, field).Plain()) {
			return invalid(x.Pos)
		}
		made.Fields, made.Values = append(made.Fields, i), append(made.Values, field)
	}
	return made
}
