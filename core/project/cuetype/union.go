package cuetype

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/schemas/shape"
)

// choose compiles a type with a choice in it: each option together with the
// rest of the type, as in #Base & (#A | #B).
func (c *compiler) choose(j *conjunction) *shape.Shape {
	at := slices.IndexFunc(j.operands, func(o operand) bool { return o.role == choice })
	chosen := j.operands[at]
	var options []*shape.Shape
	for _, option := range chosen.args {
		g := gatherer{compiler: c, conjunction: &conjunction{
			operands: slices.Delete(slices.Clone(j.operands), at, at+1), loose: j.loose,
			literals: slices.Clone(j.literals), dependent: slices.Clone(j.dependent), followed: slices.Clone(j.followed),
		}}
		others := len(g.operands) > 0 || j.partial() || c.closedByCall(chosen.origin)
		if g.add(part{option, chosen.origin}); others || g.direct != 1 {
			g.only = nil
		}
		options = append(options, c.compile(g.conjunction))
	}
	if c.scopes.defaultDepends(chosen.source) {
		return partial(union(options))
	}
	return union(options)
}

// union lays inner unions flat, and joins constants of one kind into one option.
func union(options []*shape.Shape) *shape.Shape {
	s := nothing()
	for _, option := range options {
		inner := []*shape.Shape{option}
		if option.Kind == shape.Union {
			inner, s.Partial = option.Options, s.Partial || option.Partial
		}
		for _, each := range inner {
			s.Options = addOption(s.Options, each)
		}
	}
	if len(s.Options) == 1 && !s.Partial {
		return s.Options[0]
	}
	return s
}

func addOption(options []*shape.Shape, option *shape.Shape) []*shape.Shape {
	for i, other := range options {
		if other == option || other.Kind == shape.Null && option.Kind == shape.Null && other.Partial == option.Partial {
			return options
		}
		if other.Kind == option.Kind && other.Enum != nil && option.Enum != nil {
			joined := shape.Shape{Kind: other.Kind, Enum: slices.Clone(other.Enum), Partial: other.Partial || option.Partial}
			for _, value := range option.Enum {
				if !slices.ContainsFunc(joined.Enum, func(listed jsontext.Value) bool { return bytes.Equal(listed, value) }) {
					joined.Enum = append(joined.Enum, value)
				}
			}
			if joined.Kind == shape.Bool && len(joined.Enum) == 2 {
				joined.Enum = nil
			}
			options[i] = &joined
			return options
		}
	}
	return append(options, option)
}
