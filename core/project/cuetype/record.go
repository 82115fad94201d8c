package cuetype

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"

	"github.com/ael-lang/ael/schemas/shape"
)

// A recordBuilder merges the struct operands of one conjunction.
type recordBuilder struct {
	*compiler
	*conditions
	closure closure
	// views are where the types of fields are read from.
	views []operand
	out   *shape.Shape
}

func (c *compiler) record(j *conjunction) *shape.Shape {
	// A type that extends itself, as in #A: {next?: #A & {x: 1}}, never repeats
	// a lone reference, but it does repeat its literals.
	var key string
	for _, literal := range j.literals {
		key += fmt.Sprintf("%p", literal.StructLit)
	}
	if key != "" && slices.Contains(c.expanding, key) {
		return opaque()
	}
	c.expanding = append(c.expanding, key)
	defer func() { c.expanding = c.expanding[:len(c.expanding)-1] }()

	records := j.with(record)
	b := recordBuilder{compiler: c, conditions: c.conditionsOf(j), closure: c.closureOf(records), views: records}
	b.out = &shape.Shape{Kind: shape.Record, Partial: b.live}
	if hasParameters(records) {
		b.views = []operand{{part: part{unify(records), records[0].origin}}}
	}
	if j.partial() || b.any() {
		// What the data adds may be what a definition declares, so CUE judges closedness.
		b.anyField = b.anyField || j.partial()
		b.closure = nil
	}
	if !b.addFields() {
		return nothing()
	}
	b.addPatterns()
	b.addConditionalFields()
	switch {
	case b.out.Rest != nil:
	case b.anyField, slices.ContainsFunc(records, takesAnyField) && b.closure.allows(takesAnyField):
		b.out.Rest = &shape.Shape{Kind: shape.Any}
	default:
		b.out.Open = len(b.closure) == 0
	}
	return c.constrain(b.out, j)
}

// takesAnyField is true of a struct with "..." or [string]: T.
func takesAnyField(o operand) bool { return o.value.LookupPath(cue.MakePath(cue.AnyString)).Exists() }

// hasParameters reports whether one operand sets a hidden field or definition
// of another, as in #Page & {#Item: int}.
func hasParameters(records []operand) bool {
	seen := map[string]bool{}
	for _, o := range records {
		for fields, err := o.value.Fields(cue.All()); err == nil && fields.Next(); {
			if selector := fields.Selector(); selector.LabelType() != cue.StringLabel {
				if seen[selector.String()] {
					return true
				}
				seen[selector.String()] = true
			}
		}
	}
	return false
}

// A declaration is all that the operands say of one name.
type declaration struct {
	name  string
	parts []part
	// loose is set when a condition may say more.
	loose bool
	// named is false if only conditions and patterns speak of it.
	named, regular, required bool
}

// addFields returns false if a field that must be there cannot be.
func (b *recordBuilder) addFields() bool {
	for _, d := range b.declarations() {
		if !d.named {
			continue
		}
		j := b.gather(d.parts...)
		if j.loose = d.loose; d.loose {
			j.only = nil
		}
		field := shape.Field{Name: d.name, Shape: b.compile(j), Optional: !d.regular && !d.required}
		allowed := b.closure.allows(func(o operand) bool { return lookUp(o.value, d.name).Exists() })
		if !field.Optional && (!allowed || isNothing(field.Shape)) {
			return false
		}
		if d.regular {
			b.setDefault(&field, j)
		}
		if allowed {
			b.out.Fields = append(b.out.Fields, field)
		}
	}
	return true
}

// lookUp finds a field of any sort, or what the record's patterns say of the name.
func lookUp(record cue.Value, name string) cue.Value {
	return record.LookupPath(cue.MakePath(cue.Str(name).Optional()))
}

func (b *recordBuilder) declarations() (all []*declaration) {
	byName := map[string]*declaration{}
	for _, view := range b.views {
		for fields, err := view.value.Fields(cue.Optional(true), cue.Patterns(true)); err == nil && fields.Next(); {
			sort := fields.Selector().ConstraintType()
			if sort == cue.PatternConstraint {
				continue
			}
			name := fields.Selector().Unquoted()
			if byName[name] == nil {
				byName[name] = &declaration{name: name}
				all = append(all, byName[name])
			}
			for _, sort := range b.sorts(fields.Value(), sort) {
				d := byName[name]
				d.named, d.regular, d.required = true, d.regular || sort == 0, d.required || sort == cue.RequiredConstraint
			}
		}
	}
	for _, d := range all {
		d.loose = b.mayDeclare(d.name)
		for _, view := range b.views {
			if v := lookUp(view.value, d.name); v.Exists() {
				parts, dropped := b.unconditional(part{v, view.origin})
				d.parts, d.loose = append(d.parts, parts...), d.loose || dropped
			}
		}
	}
	return all
}

func (b *recordBuilder) setDefault(field *shape.Field, j *conjunction) {
	choices := j.with(choice)
	if slices.ContainsFunc(choices, func(o operand) bool { return b.scopes.defaultDepends(o.source) }) {
		// CUE fills it in.
		field.Optional = true
		return
	}
	if !slices.ContainsFunc(choices, hasDefault) {
		return
	}
	whole := choices[0].value
	for _, o := range j.operands {
		whole = whole.Unify(o.value)
	}
	preferred, _ := whole.Default()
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

// addPatterns reads each [key]: value. The key string gives the record's Rest.
func (b *recordBuilder) addPatterns() {
	var everywhere []part
	var keys []*shape.Shape
	byKey := map[string][]part{}
	b.eachPattern(b.views, func(key *shape.Shape, value part) {
		parts, _ := b.unconditional(value)
		switch text := key.String(); {
		case parts == nil:
		case key.NeedsCUE():
			b.out.Partial, b.anyField = true, true
		case takesAnyName(key):
			everywhere = append(everywhere, parts...)
		default:
			if byKey[text] == nil {
				keys = append(keys, key)
			}
			byKey[text] = append(byKey[text], parts...)
		}
	})
	for _, key := range keys {
		if b.allowsPattern(key) {
			b.out.PatternFields = append(b.out.PatternFields, shape.PatternField{
				Key: key, Shape: b.compile(b.gather(slices.Concat(byKey[key.String()], everywhere)...)),
			})
		}
	}
	if everywhere != nil && b.closure.allows(takesAnyField) {
		b.out.Rest = b.compile(b.gather(everywhere...))
	}
}

func takesAnyName(key *shape.Shape) bool { return key.Kind == shape.Any || key.String() == "string" }

func (b *recordBuilder) eachPattern(records []operand, visit func(key *shape.Shape, value part)) {
	for _, o := range records {
		for fields, err := o.value.Fields(cue.Patterns(true)); err == nil && fields.Next(); {
			if selector := fields.Selector(); selector.ConstraintType() == cue.PatternConstraint {
				visit(b.compile(b.gather(part{value: selector.Pattern()})), part{fields.Value(), o.origin})
			}
		}
	}
}

// allowsPattern reports whether the definitions around a record allow names that fit key.
func (b *recordBuilder) allowsPattern(key *shape.Shape) bool {
	declares := func(wanted func(*shape.Shape) bool) func(operand) bool {
		return func(o operand) bool {
			found := takesAnyField(o)
			b.eachPattern([]operand{o}, func(other *shape.Shape, _ part) { found = found || wanted(other) })
			return found
		}
	}
	if b.closure.allows(declares(func(other *shape.Shape) bool { return other.String() == key.String() })) {
		return true
	}
	// Where two patterns overlap, only CUE can tell.
	overlap := b.closure.allows(declares(func(*shape.Shape) bool { return true }))
	b.out.Partial = b.out.Partial || overlap
	return overlap
}
