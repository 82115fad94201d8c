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
					d.bodies = append(d.bodies, literal{StructLit: body, value: within.value})
				} else {
					c.sortDeclarations(d, literal{StructLit: body})
				}
			}
		}
	}
}

// unconditional returns the declarations of a field that hold for all data,
// and whether a condition may add others.
func (d *conditions) unconditional(v cue.Value) (parts []cue.Value, loose bool) {
	all := []cue.Value{v}
	if _, single := v.Source().(*ast.Field); !single {
		_, all = v.Expr()
	}
	for _, part := range all {
		if d.always[part.Source()] {
			parts = append(parts, part)
		}
	}
	selectors := v.Path().Selectors()
	last := selectors[len(selectors)-1]
	return parts, len(parts) < len(all) || last.LabelType() == cue.StringLabel && last.ConstraintType() != cue.PatternConstraint &&
		slices.ContainsFunc(d.bodies, func(body literal) bool { return declares(body.StructLit, last.Unquoted()) })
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

// declaration reports whether any part names the field, and whether all that do have a "?".
func declaration(parts []cue.Value) (declared, optional bool) {
	optional = true
	for _, part := range parts {
		field := part.Source().(*ast.Field)
		if _, pattern := field.Label.(*ast.ListLit); !pattern {
			declared, optional = true, optional && field.Constraint == token.OPTION
		}
	}
	return declared, optional
}

// addConditionalFields declares, as optional, each field that some condition adds.
func (c *compiler) addConditionalFields(s *shape.Shape, d *conditions, closed bool) {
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
					d.bodies = append(d.bodies, literal{StructLit: inner, value: body.value})
				}
			case *ast.Field:
				if name := fieldName(decl); name == "" {
					d.anyField = true
				} else if _, bare := decl.Label.(*ast.Ident); !bare || !strings.ContainsAny(name[:1], "_#") {
					add(name, described(c.apart(decl.Value, body, closed), comment(decl)))
				}
			case *ast.EmbedDecl:
				embedded := c.apart(decl.Expr, body, closed)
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
func (c *compiler) apart(expr ast.Expr, body literal, closed bool) *shape.Shape {
	text, err := format.Node(expr)
	if err != nil || c.scopes.depends(expr) || !body.value.Exists() {
		return opaque()
	}
	v := body.value.Context().CompileBytes(text, cue.Scope(body.value), cue.InferBuiltins(true))
	if v.Validate() != nil {
		return opaque()
	}
	return c.shape(v.Eval(), closed)
}
