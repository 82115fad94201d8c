// Package cuetype compiles a CUE type into a [shape.Shape].
//
// The shape never refuses a value that the type allows, and wherever it says
// less than the type it is marked Partial, so that CUE is asked as well.
//
// CUE's evaluated form of a type is not enough to work from: it drops the
// recursive branch of "#List | null", and puts defaults in the place of fields
// that a check refers to. So the compiler follows the expressions as written,
// and evaluates only what does not depend on the data.
package cuetype

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/ael-lang/ael/schemas/run"
	"github.com/ael-lang/ael/schemas/shape"
)

// maxNodes bounds a type once its definitions are inlined.
const maxNodes = 100_000

// Compile returns the shape of the type v. The error is a *[run.Problem].
func Compile(v cue.Value) (*shape.Shape, error) {
	if err := v.Validate(); err != nil {
		first := errors.Errors(err)[0]
		format, args := first.Msg()
		return nil, problemAt(append(errors.Positions(first), v.Pos())[0], format, args...)
	}
	c := compiler{position: v.Pos(), scopes: scopes{}, named: map[reference]*definition{}, defs: map[string]*shape.Shape{}}
	root := *c.whole(v, inDefinition(v.Path()))
	if root.Kind == shape.Ref {
		root = *described(c.defs[root.Name], root.Description)
	}
	if name := definitionName(v.Path()); name != "" {
		root.Name = name
	}
	if budget := maxNodes; !fits(&root, &budget) {
		c.tooLarge()
	}
	if c.problem != nil {
		return nil, c.problem
	}
	if len(c.defs) > 0 {
		root.Defs = c.defs
	}
	if err := root.Link(); err != nil {
		return nil, problemAt(v.Pos(), "%v", err)
	}
	if root.NeedsCUE() {
		root.Source = v.Path().String()
	}
	return &root, nil
}

type compiler struct {
	position token.Pos
	scopes   scopes
	named    map[reference]*definition
	// defs are the definitions that turned out to be recursive.
	defs map[string]*shape.Shape
	// expanding holds the records being compiled since the last reference was followed.
	expanding []string
	// depth counts the records and lists around the value being compiled.
	depth, nodes int
	problem      *run.Problem
}

func (c *compiler) fail(problem *run.Problem) *shape.Shape {
	if c.problem == nil {
		c.problem = problem
	}
	return opaque()
}

func problemAt(position token.Pos, format string, args ...any) *run.Problem {
	problem := run.Problemf("", format, args...)
	if position.IsValid() {
		problem.Position = position.String()
	}
	return problem
}

func (c *compiler) tooLarge() *shape.Shape {
	return c.fail(problemAt(c.position, "this type has more than %d parts or %d levels once its definitions are spelled out", maxNodes, shape.MaxDepth).
		Hintf("leave the parts that need no checking as _"))
}

func fits(s *shape.Shape, budget *int) bool {
	for child := range s.Children() {
		if *budget--; *budget < 0 || !fits(child, budget) {
			return false
		}
	}
	return true
}

// opaque leaves a value to CUE.
func opaque() *shape.Shape { return &shape.Shape{Kind: shape.Any, Partial: true} }

// nothing is the type of no value, CUE's _|_.
func nothing() *shape.Shape { return &shape.Shape{Kind: shape.Union} }

func isNothing(s *shape.Shape) bool { return s.Kind == shape.Union && len(s.Options) == 0 }

// whole compiles a type that stands by itself. closed says that it is in a definition.
func (c *compiler) whole(v cue.Value, closed bool) *shape.Shape {
	j := c.gather(part{v, c.step(nil, origin{via: v, definition: closed})})
	if !closed && v.IsClosedRecursively() && !c.usesDefinition(j) {
		// It is the field of a struct that was unified with a definition.
		return c.whole(v, true)
	}
	return c.compile(j)
}

func (c *compiler) usesDefinition(j *conjunction) bool {
	return slices.ContainsFunc(j.operands, func(o operand) bool {
		return o.origin.inDefinition() || o.role == choice && slices.ContainsFunc(o.args, func(option cue.Value) bool {
			return c.usesDefinition(c.gather(part{option, o.origin}))
		})
	})
}

func (c *compiler) compile(j *conjunction) *shape.Shape {
	if c.nodes++; c.problem != nil || c.nodes > 5*maxNodes || c.depth > shape.MaxDepth {
		return c.tooLarge()
	}
	var s *shape.Shape
	switch {
	case j.only != nil:
		s = c.definition(*j.only)
	case len(j.with(choice)) > 0:
		s = c.choose(j)
	default:
		s = c.single(j)
	}
	if j.partial() {
		s = partial(s)
	}
	return described(s, j.description)
}

func (c *compiler) single(j *conjunction) *shape.Shape {
	c.depth++
	defer func() { c.depth-- }()
	switch records, lists := j.with(record), j.with(list); {
	case len(records)+len(lists) == 0:
		return c.plain(j)
	case j.kind()&(cue.StructKind|cue.ListKind) == 0:
		return nothing()
	case len(records) > 0:
		return c.record(j)
	}
	return c.list(j)
}

func partial(s *shape.Shape) *shape.Shape {
	own := *s
	own.Partial = true
	return &own
}

func described(s *shape.Shape, description string) *shape.Shape {
	if description == "" {
		return s
	}
	// The shape of a definition is shared among its uses.
	own := *s
	own.Description = description
	return &own
}

// A reference leads to a definition, or to any other field used as a type.
type reference struct {
	target cue.Value
	name   string
	closed bool
}

type definition struct {
	// shape is nil while it is being compiled.
	shape *shape.Shape
	// key is its name in Defs, once it has met itself.
	key   string
	depth int
}

func (c *compiler) definition(ref reference) *shape.Shape {
	def := c.named[ref]
	switch {
	case def == nil:
		def = &definition{depth: c.depth}
		c.named[ref] = def
		outer := c.expanding
		c.expanding = nil
		compiled := *c.whole(ref.target, ref.closed)
		c.expanding = outer
		if ref.name != "" && compiled.Kind != shape.Ref {
			compiled.Name = ref.name
		}
		if def.shape = &compiled; def.key != "" {
			c.defs[def.key] = def.shape
		}
	case def.shape == nil && def.depth == c.depth:
		return c.fail(problemAt(ref.target.Pos(), "this type is one of its own alternatives").
			Hintf("a type can refer to itself only inside a record or a list"))
	case def.shape == nil && def.key == "":
		def.key = c.reserve(ref.name)
	}
	if def.key != "" {
		return &shape.Shape{Kind: shape.Ref, Name: def.key}
	}
	return def.shape
}

func (c *compiler) reserve(name string) string {
	if name == "" {
		name = "Type"
	}
	key := name
	for n := 2; c.defs[key] != nil; n++ {
		key = fmt.Sprint(name, n)
	}
	c.defs[key] = opaque()
	return key
}

func inDefinition(path cue.Path) bool {
	return slices.ContainsFunc(path.Selectors(), cue.Selector.IsDefinition)
}

func definitionName(path cue.Path) string {
	if selectors := path.Selectors(); len(selectors) > 0 && selectors[len(selectors)-1].IsDefinition() {
		return strings.TrimLeft(selectors[len(selectors)-1].String(), "_#")
	}
	return ""
}

// comment returns what is written above a field, or after it on its line.
func comment(field *ast.Field) string {
	var texts []string
	for _, group := range slices.Concat(ast.Comments(field), ast.Comments(field.Value)) {
		if group.Doc || group.Line {
			texts = append(texts, strings.TrimSpace(group.Text()))
		}
	}
	return strings.Join(texts, "\n")
}
