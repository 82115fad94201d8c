package cuetype

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"

	"github.com/ael-lang/ael/schemas/shape"
)

// unlikelyName is asked about to learn whether a record takes any field at all.
const unlikelyName = "\x00\U0010FFFF"

func (c *compiler) record(j *conjunction) *shape.Shape {
	// A type that extends itself, as in #A: {next?: #A & {x: 1}}, never repeats
	// a reference, but it does repeat its literals.
	var key string
	for _, literal := range j.literals {
		key += fmt.Sprintf("%p", literal.StructLit)
	}
	if key != "" && slices.Contains(c.expanding, key) {
		return opaque()
	}
	c.expanding = append(c.expanding, key)
	defer func() { c.expanding = c.expanding[:len(c.expanding)-1] }()

	v := j.value()
	fields, err := v.Fields(cue.Optional(true), cue.Patterns(true))
	if err != nil {
		return opaque()
	}
	// A literal that is not closed may have fields of its own, which are open.
	closed := j.closed()
	conditions := c.conditionsOf(j)
	s := &shape.Shape{Kind: shape.Record, Partial: conditions.live}
	var patterns []pattern
	for fields.Next() {
		if selector := fields.Selector(); selector.ConstraintType() == cue.PatternConstraint {
			patterns = append(patterns, pattern{selector.Pattern(), fields.Value()})
		} else if field, ok := c.field(selector, fields.Value(), closed, conditions); ok {
			allowed := v.Allows(cue.Str(field.Name))
			if !field.Optional && (!allowed || isNothing(field.Shape)) {
				return nothing()
			}
			if allowed {
				s.Fields = append(s.Fields, field)
			}
		}
	}
	c.addPatterns(s, patterns, closed, conditions)
	c.addConditionalFields(s, conditions, closed)

	allowsAny := v.Allows(cue.Str(unlikelyName))
	switch {
	case s.Rest != nil:
	case j.partial() || conditions.anyField, allowsAny && v.LookupPath(cue.MakePath(cue.AnyString)).Exists():
		s.Rest = &shape.Shape{Kind: shape.Any}
	default:
		s.Open = allowsAny && !slices.ContainsFunc(j.operands, func(o operand) bool { return o.role == record && (o.closed || o.op == cue.CallOp) })
	}
	return c.constrain(s, j)
}

// closed reports whether all of a record or list is written inside definitions.
func (j *conjunction) closed() bool {
	return !slices.ContainsFunc(j.operands, func(o operand) bool { return o.role != constraint && !o.closed })
}

func (c *compiler) field(selector cue.Selector, v cue.Value, closed bool, conditions *conditions) (shape.Field, bool) {
	field := shape.Field{Name: selector.Unquoted(), Optional: selector.ConstraintType() == cue.OptionalConstraint}
	parts, loose := []cue.Value{v}, false
	if conditions.any() {
		var declared bool
		parts, loose = conditions.unconditional(v)
		if declared, field.Optional = declaration(parts); !declared {
			return field, false
		}
	}
	j := c.gather(closed, parts...)
	if j.loose = loose; loose {
		j.only = nil
	}
	field.Shape = c.compile(j)
	if selector.ConstraintType() != cue.RequiredConstraint && !field.Optional {
		c.setDefault(&field, j)
	}
	return field, true
}

func (c *compiler) setDefault(field *shape.Field, j *conjunction) {
	choices := j.with(choice)
	if len(choices) == 0 {
		return
	}
	if slices.ContainsFunc(choices, func(o operand) bool { return c.scopes.defaultDepends(o.source) }) {
		// CUE fills it in.
		field.Optional = true
		return
	}
	v := j.value()
	preferred, ok := v.Default()
	if !ok && !v.IsConcrete() || !slices.ContainsFunc(choices, hasDefault) {
		return
	}
	if value, ok := asJSON(preferred); ok && j.partial() {
		field.Optional = true
	} else if ok {
		field.Default = value
	}
}

func hasDefault(o operand) bool {
	_, ok := o.value.Default()
	return ok && o.value.Kind() == cue.BottomKind || starred(o.source)
}

// A pattern is CUE's [key]: value.
type pattern struct{ key, value cue.Value }

func (c *compiler) addPatterns(s *shape.Shape, patterns []pattern, closed bool, conditions *conditions) {
	var everywhere []cue.Value
	var some []shape.PatternField
	var values [][]cue.Value
	for _, each := range patterns {
		parts := []cue.Value{each.value}
		if conditions.any() {
			if parts, _ = conditions.unconditional(each.value); parts == nil {
				continue
			}
		}
		switch key := c.shape(each.key, false); {
		case key.NeedsCUE():
			s.Partial, conditions.anyField = true, true
		case key.Kind == shape.Any, key.String() == "string":
			everywhere = append(everywhere, parts...)
		default:
			some, values = append(some, shape.PatternField{Key: key}), append(values, parts)
		}
	}
	for i := range some {
		some[i].Shape = c.compile(c.gather(closed, slices.Concat(values[i], everywhere)...))
	}
	if s.PatternFields = some; everywhere != nil {
		s.Rest = c.compile(c.gather(closed, everywhere...))
	}
}

func (c *compiler) list(j *conjunction) *shape.Shape {
	v := j.value()
	if v.Kind() != cue.ListKind || len(j.with(constraint)) > 0 {
		// A list that is still too short for its validator counts as an error.
		v = unify(j.with(list))
	}
	elements, err := v.List()
	if err != nil {
		return &shape.Shape{Kind: shape.List, Items: &shape.Shape{Kind: shape.Any}, Partial: true}
	}
	s := &shape.Shape{Kind: shape.List}
	for elements.Next() {
		s.Prefix = append(s.Prefix, c.shape(elements.Value(), j.closed()))
	}
	if items := v.LookupPath(cue.MakePath(cue.AnyIndex)); items.Exists() {
		s.Items = c.shape(items, j.closed())
	} else {
		s.Items, s.MaxLength = &shape.Shape{Kind: shape.Any}, new(len(s.Prefix))
	}
	return s
}
