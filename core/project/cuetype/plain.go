package cuetype

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/shape"
)

const jsonKinds = cue.NullKind | cue.BoolKind | cue.NumberKind | cue.StringKind | cue.BytesKind | cue.ListKind | cue.StructKind

// plain compiles a type that has no struct or list literal: one shape for each
// kind of value that its constraints leave.
func (c *compiler) plain(j *conjunction) *shape.Shape {
	kind := j.kind()
	for _, o := range j.dependent {
		kind &= dependentKind(o)
	}
	if kind == cue.TopKind && len(j.operands) == 0 {
		return &shape.Shape{Kind: shape.Any}
	}
	anything := &shape.Shape{Kind: shape.Any}
	var options []*shape.Shape
	add := func(of cue.Kind, s shape.Shape) {
		if kind&of != 0 {
			options = append(options, c.constrain(&s, j))
		}
	}
	add(cue.StringKind, shape.Shape{Kind: shape.Text})
	if kind&cue.StringKind == 0 {
		add(cue.BytesKind, shape.Shape{Kind: shape.Bytes})
	}
	if kind&cue.FloatKind == 0 || slices.ContainsFunc(j.with(constraint), countsMatches) {
		add(cue.IntKind, shape.Shape{Kind: shape.Int})
	}
	add(cue.FloatKind, shape.Shape{Kind: shape.Number})
	add(cue.BoolKind, shape.Shape{Kind: shape.Bool})
	add(cue.ListKind, shape.Shape{Kind: shape.List, Items: anything})
	add(cue.StructKind, shape.Shape{Kind: shape.Record, Rest: anything})
	add(cue.NullKind, shape.Shape{Kind: shape.Null})
	return union(options)
}

// countsMatches holds for a validator that a value can pass by failing a part of it. It must
// see a whole number as an int alone, or 7.0 would pass where 7 does not.
func countsMatches(o operand) bool {
	return o.op == cue.CallOp && slices.Contains([]string{"matchN", "matchIf"}, strings.TrimSuffix(fmt.Sprint(o.args[0]), "()"))
}

// dependentKind is what can be said of an expression before there is data.
func dependentKind(o operand) cue.Kind {
	switch o.source.(type) {
	case *ast.ListLit:
		return cue.ListKind
	case *ast.Interpolation:
		return cue.StringKind | cue.BytesKind
	case *ast.Ident:
		if o.value.IncompleteKind() == cue.StringKind {
			return cue.StringKind
		}
	}
	return cue.TopKind
}

// constrain adds the conjunction's constants, bounds and validators to a new shape.
func (c *compiler) constrain(s *shape.Shape, j *conjunction) *shape.Shape {
	var constants []cue.Value
	for _, o := range j.with(constraint) {
		switch {
		case o.value.Kind()&jsonKinds != 0:
			constants = append(constants, o.value)
		case o.op == cue.CallOp:
			s.Partial = !addValidator(s, fmt.Sprint(o.args[0]), o.args[1:]) || s.Partial
		case o.op == cue.NoOp && !isKind(o.value):
			s.Partial = !addValidator(s, fmt.Sprint(o.value), nil) || s.Partial
		case o.op != cue.NoOp:
			if s = c.addBound(s, o); s.Kind == shape.Union {
				return s
			}
		}
	}
	for _, constant := range constants {
		if s = fixTo(s, constant); s.Kind == shape.Union {
			break
		}
	}
	return s
}

// isTop tells _ from a validator that takes every kind.
func isTop(v cue.Value) bool { return v.IncompleteKind() == cue.TopKind && fmt.Sprint(v) == "_" }

// isKind reports whether v is no more than a kind, such as int.
func isKind(v cue.Value) bool {
	return slices.Contains([]string{"_", "bool", "bytes", "float", "int", "number", "string"}, fmt.Sprint(v))
}

func fixTo(s *shape.Shape, constant cue.Value) *shape.Shape {
	value, ok := asJSON(constant)
	switch {
	case !ok || s.Kind == shape.Bytes:
		s.Partial = true
		return s
	case !s.Accepts(value):
		return nothing()
	case s.Kind == shape.Null:
		return s
	}
	fixed := &shape.Shape{Kind: s.Kind, Enum: []jsontext.Value{value}, Partial: s.Partial}
	if constant.Kind() == cue.IntKind {
		fixed.Kind = shape.Int
	}
	return fixed
}

func asJSON(v cue.Value) (jsontext.Value, bool) {
	text, err := v.MarshalJSON()
	value := jsontext.Value(text)
	if err != nil || value.Compact() != nil {
		return nil, false
	}
	return value, true
}

func (c *compiler) addBound(s *shape.Shape, o operand) *shape.Shape {
	if len(o.args) != 1 {
		s.Partial = true
		return s
	}
	limit, _ := o.args[0].Default()
	value, ok := asJSON(limit)
	comparable := s.Kind == shape.Text && limit.Kind() == cue.StringKind ||
		(s.Kind == shape.Int || s.Kind == shape.Number) && limit.Kind()&cue.NumberKind != 0
	switch o.op {
	case cue.RegexMatchOp, cue.NotRegexMatchOp:
		text, _ := limit.String()
		if _, err := regexp.Compile(text); err != nil {
			return c.fail(problemAt(o.value.Pos(), "%v", err).Hintf("patterns use RE2 syntax, which has no lookahead or backreference"))
		}
		if comparable {
			s.Patterns = append(s.Patterns, &shape.Pattern{Text: text, Not: o.op == cue.NotRegexMatchOp})
			return s
		}
	case cue.NotEqualOp:
		switch {
		case limit.Kind() == cue.NullKind && s.Kind == shape.Null:
			return nothing()
		case limit.Kind() == cue.NullKind:
			return s
		}
		fallthrough
	case cue.LessThanOp, cue.LessThanEqualOp, cue.GreaterThanOp, cue.GreaterThanEqualOp:
		if ok && comparable {
			s.Bounds = append(s.Bounds, shape.Bound{Op: o.op.String(), Value: value})
			return s
		}
	}
	s.Partial = true
	return s
}

// addValidator reports whether the tree can hold a validator of CUE's library.
func addValidator(s *shape.Shape, name string, args []cue.Value) bool {
	name = strings.TrimSuffix(name, "()")
	switch {
	case name == "list.UniqueItems" && len(args) == 0:
		s.Unique = true
		return true
	case name == "time.Time" && len(args) == 0:
		s.Time = true
		return true
	case len(args) != 1:
		return false
	}
	count, notCount := args[0].Int64()
	text, notText := args[0].String()
	pattern := regexp.QuoteMeta(text)
	switch name {
	case "strings.MinRunes", "list.MinItems", "struct.MinFields":
		s.MinLength = max(s.MinLength, int(count))
		return notCount == nil
	case "strings.MaxRunes", "list.MaxItems", "struct.MaxFields":
		if notCount == nil && (s.MaxLength == nil || int(count) < *s.MaxLength) {
			s.MaxLength = new(int(count))
		}
		return notCount == nil
	case "strings.HasPrefix":
		pattern = "^" + pattern
	case "strings.HasSuffix":
		pattern += "$"
	case "strings.Contains":
	default:
		return false
	}
	s.Patterns = append(s.Patterns, &shape.Pattern{Text: pattern})
	return notText == nil
}
