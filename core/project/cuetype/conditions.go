package cuetype

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/token"

	"github.com/ael-lang/ael/schemas/shape"
)

// conditions are the ways in which a record's declarations depend on its data.
type conditions struct {
	// live is set if any declaration does.
	live bool
	// bodies hold what is declared only for some data, as in: if kind == "a" {…}.
	bodies []literal
	// anyField is set when the data decides the names of fields.
	anyField bool
	// always are the fields declared whatever the data.
	always map[ast.Node]bool
}

func (d *conditions) any() bool { return d.anyField || d.bodies != nil }

func (c *compiler) conditionsOf(j *conjunction) *conditions {
	d := &conditions{always: map[ast.Node]bool{}}
	for _, literal := range j.literals {
		d.live = d.live || c.scopes.depends(literal.StructLit)
	}
	for _, literal := range j.literals {
		c.scopes[literal.StructLit] = c.scopes[literal.StructLit] || d.live
	}
	for _, literal := range j.literals {
		c.sortDeclarations(d, literal)
	}
	return d
}

func (c *compiler) sortDeclarations(d *conditions, within literal) {
	for _, decl := range within.Elts {
		switch decl := decl.(type) {
		case *ast.Field:
			computed := c.scopes.depends(labelExpression(decl.Label))
			d.always[decl], d.anyField = !computed, d.anyField || computed
		case *ast.EmbedDecl:
			// What is embedded in the body of a comprehension cannot be followed.
			d.live = d.live || !within.value.Exists()
		case *ast.Comprehension:
			for _, body := range bodies(decl) {
				if c.scopes.depends(decl) {
					d.bodies = append(d.bodies, literal{body, within.part})
				} else {
					c.sortDeclarations(d, literal{StructLit: body})
				}
			}
		}
	}
}

// unconditional returns what is said of a field for all data, and whether more was said.
func (d *conditions) unconditional(field part) (parts []part, dropped bool) {
	if !d.any() {
		return []part{field}, false
	}
	all := []cue.Value{field.value}
	if _, single := field.value.Source().(*ast.Field); !single {
		_, all = field.value.Expr()
	}
	for _, v := range all {
		if d.always[v.Source()] {
			parts = append(parts, part{v, field.origin})
		} else if !isTop(v) {
			dropped = true
		}
	}
	return parts, dropped
}

// sorts says how a field is declared whatever the data: plainly, with ? or with !.
func (d *conditions) sorts(field cue.Value, evaluated cue.SelectorType) (sorts []cue.SelectorType) {
	if !d.any() {
		return []cue.SelectorType{evaluated}
	}
	parts, _ := d.unconditional(part{value: field})
	for _, each := range parts {
		written := each.value.Source().(*ast.Field)
		if _, pattern := written.Label.(*ast.ListLit); !pattern {
			sorts = append(sorts, map[token.Token]cue.SelectorType{token.OPTION: cue.OptionalConstraint, token.NOT: cue.RequiredConstraint}[written.Constraint])
		}
	}
	return sorts
}

// mayDeclare reports whether some condition has a field of that name.
func (d *conditions) mayDeclare(name string) bool {
	return slices.ContainsFunc(d.bodies, func(body literal) bool { return declares(body.StructLit, name) })
}

func declares(body *ast.StructLit, name string) bool {
	return slices.ContainsFunc(body.Elts, func(decl ast.Decl) bool {
		if nested, ok := decl.(*ast.Comprehension); ok {
			return slices.ContainsFunc(bodies(nested), func(inner *ast.StructLit) bool { return declares(inner, name) })
		}
		field, ok := decl.(*ast.Field)
		return ok && fieldName(field) == name
	})
}

// fieldName is empty for a label that is computed.
func fieldName(field *ast.Field) string {
	name, _, _ := ast.LabelName(field.Label)
	return name
}

// addConditionalFields declares, as optional, each field that some condition adds.
func (b *recordBuilder) addConditionalFields() {
	s, d := b.out, b.conditions
	add := func(name string, of *shape.Shape) {
		switch field := s.Field(name); {
		case field == nil:
			s.Fields = append(s.Fields, shape.Field{Name: name, Shape: of, Optional: true, Conditional: true})
		case field.Conditional:
			field.Shape = union([]*shape.Shape{field.Shape, of})
		}
	}
	for i := 0; i < len(d.bodies); i++ {
		body := d.bodies[i]
		for _, decl := range body.Elts {
			switch decl := decl.(type) {
			case *ast.Comprehension:
				for _, inner := range bodies(decl) {
					d.bodies = append(d.bodies, literal{inner, body.part})
				}
			case *ast.Field:
				if name := fieldName(decl); name == "" {
					d.anyField = true
				} else if _, bare := decl.Label.(*ast.Ident); !bare || !strings.ContainsAny(name[:1], "_#") {
					add(name, described(b.apart(decl.Value, body), comment(decl)))
				}
			case *ast.EmbedDecl:
				embedded := b.apart(decl.Expr, body)
				for _, field := range embedded.Fields {
					add(field.Name, field.Shape)
				}
				d.anyField = d.anyField || embedded.Kind != shape.Record || embedded.Rest != nil || embedded.PatternFields != nil
			case *ast.Ellipsis:
				d.anyField = true
			}
		}
	}
}

// apart compiles an expression from the body of a condition, which CUE does not
// evaluate without data, by building its text again where the record stands.
func (c *compiler) apart(expr ast.Expr, body literal) *shape.Shape {
	text, err := format.Node(expr)
	if err != nil || c.scopes.depends(expr) || !body.value.Exists() {
		return opaque()
	}
	context := body.value.Context() //nolint:staticcheck // a Scope must be of the context that compiles
	v := context.CompileBytes(append([]byte("_apart: "), text...), cue.Scope(body.value), cue.InferBuiltins(true))
	if v = v.LookupPath(cue.MakePath(cue.Hid("_apart", "_"))); v.Validate() != nil {
		return opaque()
	}
	return c.compile(c.gather(part{v, body.origin}))
}
