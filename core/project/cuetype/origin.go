package cuetype

import (
	"slices"

	"cuelang.org/go/cue"
)

// An origin says how a part of a type was reached: through which references,
// embeddings and conjunctions. That decides which fields a record may have, and
// CUE forgets it once the part is taken out of its expression.
type origin struct {
	outer *origin
	// depth is the compiler's, at this step.
	depth int
	// via is the target of the reference that was followed here, if any.
	via cue.Value
	// embeds is set for a struct whose branches are embedded in it.
	embeds bool
	// definition closes every record below it, and closeCall those at its own depth.
	definition, closeCall bool
}

func (c *compiler) step(from *origin, next origin) *origin {
	next.outer, next.depth = from, c.depth
	return &next
}

func (o *origin) chain() (steps []*origin) {
	for ; o != nil; o = o.outer {
		steps = append(steps, o)
	}
	return steps
}

func (o *origin) inDefinition() bool {
	return slices.ContainsFunc(o.chain(), func(step *origin) bool { return step.definition })
}

func (o *origin) embedded() bool {
	return slices.ContainsFunc(o.chain(), func(step *origin) bool { return step.embeds })
}

func (c *compiler) closedByCall(o *origin) bool {
	return slices.ContainsFunc(o.chain(), func(step *origin) bool { return step.closeCall && step.depth == c.depth })
}

// admits reports whether a step that closes a record still allows the fields
// declared at other: those below it, and those it is embedded beside.
func (o *origin) admits(other *origin) bool {
	steps := o.chain()
	for _, shared := range other.chain() {
		if slices.Contains(steps, shared) {
			return shared == o || shared.embeds
		}
	}
	return false
}

// A closure lists, for each step that closes a record, the operands whose fields it allows.
type closure [][]operand

func (c *compiler) closureOf(records []operand) (all closure) {
	var seen []*origin
	for _, record := range records {
		for _, step := range record.origin.chain() {
			if (step.definition || step.closeCall && step.depth == c.depth-1) && !slices.Contains(seen, step) {
				seen = append(seen, step)
				all = append(all, slices.DeleteFunc(slices.Clone(records), func(o operand) bool { return !step.admits(o.origin) }))
			}
		}
	}
	return all
}

// allows reports whether every closing step has an operand that declares something.
func (all closure) allows(declared func(operand) bool) bool {
	return !slices.ContainsFunc(all, func(admitted []operand) bool { return !slices.ContainsFunc(admitted, declared) })
}
