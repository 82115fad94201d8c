package cuetype

import (
	"slices"

	"cuelang.org/go/cue"

	"github.com/ael-lang/ael/schemas/shape"
)

// list merges the list operands of one conjunction, element by element.
func (c *compiler) list(j *conjunction) *shape.Shape {
	lists, length := j.with(list), 0
	for _, o := range lists {
		for elementOf(o, cue.Index(length)).value.Exists() {
			length++
		}
	}
	s := &shape.Shape{Kind: shape.List}
	for i := range length {
		parts, ok := elementParts(lists, cue.Index(i))
		if !ok {
			return nothing()
		}
		s.Prefix = append(s.Prefix, c.compile(c.gather(parts...)))
	}
	if slices.ContainsFunc(s.Prefix, isNothing) {
		return nothing()
	}
	if parts, open := elementParts(lists, cue.AnyIndex); open {
		s.Items = c.compile(c.gather(parts...))
	} else {
		s.Items, s.MaxLength = &shape.Shape{Kind: shape.Any}, &length
	}
	return c.constrain(s, j)
}

// elementParts returns false if one of the lists is too short to have the element.
func elementParts(lists []operand, index cue.Selector) (parts []part, ok bool) {
	for _, o := range lists {
		element := elementOf(o, index)
		if !element.value.Exists() {
			element = elementOf(o, cue.AnyIndex)
		}
		if !element.value.Exists() {
			return nil, false
		}
		parts = append(parts, element)
	}
	return parts, true
}

func elementOf(list operand, index cue.Selector) part {
	return part{list.value.LookupPath(cue.MakePath(index)), list.origin}
}
