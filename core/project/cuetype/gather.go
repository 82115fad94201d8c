package cuetype

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
)

// A part is one of the things that a project says about a value.
type part struct {
	value  cue.Value
	origin *origin
}

// A conjunction is a type taken apart at each &, through references and embeddings.
type conjunction struct {
	operands []operand
	// literals are the struct literals that declare its fields.
	literals []literal
	// dependent are the expressions left out because they depend on the data.
	dependent []operand
	// loose is set when a condition on the data may add to it.
	loose bool
	// followed are the targets of the references met, outside embeddings.
	followed []cue.Value
	// only is set when the whole type is one reference.
	only        *reference
	description string
}

type operand struct {
	part
	source ast.Node
	role   role
	op     cue.Op
	args   []cue.Value
}

type role int

const (
	// constraint is a kind, a constant, a bound or a validator.
	constraint role = iota
	choice
	record
	list
)

type literal struct {
	*ast.StructLit
	part
}

func (j *conjunction) partial() bool { return j.loose || len(j.dependent) > 0 }

func (j *conjunction) with(role role) (found []operand) {
	for _, operand := range j.operands {
		if operand.role == role {
			found = append(found, operand)
		}
	}
	return found
}

func (j *conjunction) kind() cue.Kind {
	kind := cue.TopKind
	for _, operand := range j.operands {
		kind &= operand.kind()
	}
	return kind
}

func (o operand) kind() cue.Kind {
	kind := o.value.IncompleteKind()
	switch {
	case o.role == record:
		return cue.StructKind
	case o.role == list:
		return cue.ListKind
	case kind == cue.BottomKind && o.value.Validate() == nil:
		// CUE cannot evaluate it yet.
		return cue.TopKind
	case o.value.Kind()&cue.NumberKind != 0:
		// JSON has one kind of number, so 2.0 fits int.
		return cue.NumberKind
	}
	return kind
}

// unify evaluates operands together, without regard to closedness.
func unify(operands []operand) cue.Value {
	whole := operands[0].value
	for _, o := range operands[1:] {
		whole = whole.UnifyAccept(o.value, cuecontext.New().CompileString("{...}"))
	}
	return whole
}

type gatherer struct {
	*compiler
	*conjunction
	// nested counts the references being followed, and direct what was met outside them.
	nested, direct int
}

func (c *compiler) gather(parts ...part) *conjunction {
	g := gatherer{compiler: c, conjunction: &conjunction{}}
	for _, each := range parts {
		g.add(each)
	}
	if g.direct != 1 {
		g.only = nil
	}
	return g.conjunction
}

func (g *gatherer) add(p part) {
	op, args := p.value.Expr()
	o := operand{part: p, source: expression(p.value.Source()), op: op, args: args}
	if ident, ok := o.source.(*ast.Ident); ok && ident.Name == "_" || o.source == nil && op == cue.NoOp && isTop(p.value) {
		return
	}
	if field, ok := p.value.Source().(*ast.Field); ok && g.description == "" && g.nested == 0 {
		g.description = comment(field)
	}
	written, isStruct := o.source.(*ast.StructLit)
	if isStruct {
		g.scopes.enter(written)
		g.literals = append(g.literals, literal{written, p})
	}
	_, isCall := o.source.(*ast.CallExpr)
	switch {
	case isCall && op != cue.CallOp && g.scopes.depends(o.source):
		// CUE would report or(names) and and(checks) as if the lists were complete.
		g.keep(&g.dependent, o)
	case op == cue.AndOp:
		fork := g.step(p.origin, origin{embeds: isStruct && len(written.Elts) > 1})
		for _, arg := range args {
			g.add(part{arg, g.step(fork, origin{})})
		}
	case op == cue.OrOp, op == cue.NoOp && len(args) == 1 && args[0] != p.value:
		// The second is *1 | int, whose default is not reported as an option.
		o.role = choice
		g.keep(&g.operands, o)
	case op == cue.CallOp && fmt.Sprint(args[0]) == "close":
		g.count()
		g.add(part{args[1], g.step(p.origin, origin{closeCall: true})})
	case g.scopes.operandDepends(o.source):
		g.keep(&g.dependent, o)
	case !g.follow(o):
		g.addEvaluated(o)
	}
}

func (g *gatherer) count() {
	if g.nested == 0 {
		g.direct++
	}
}

func (g *gatherer) keep(into *[]operand, o operand) {
	*into = append(*into, o)
	g.count()
}

// follow gathers what a reference leads to, and reports whether it is one.
func (g *gatherer) follow(o operand) bool {
	target := cue.Dereference(o.value)
	_, path := o.value.ReferencePath()
	if target == o.value && o.op == cue.SelectorOp {
		// A struct that only embeds a reference is reported as that reference.
		name, _ := o.args[1].String()
		path = cue.ParsePath(name)
		target = cue.Dereference(o.args[0]).LookupPath(path)
	}
	if target == o.value || !target.Exists() {
		return false
	}
	next := g.step(o.origin, origin{via: target, definition: inDefinition(path)})
	if slices.ContainsFunc(o.origin.chain(), func(step *origin) bool { return step.via == target && step.depth == g.depth }) {
		return true
	}
	if !next.embedded() && next.definition {
		if slices.Contains(g.followed, target) {
			return true
		}
		g.followed = append(g.followed, target)
	}
	if g.count(); g.nested == 0 {
		g.only = &reference{target: target, name: definitionName(path), closed: next.inDefinition()}
	}
	g.nested++
	g.add(part{target, next})
	g.nested--
	return true
}

func (g *gatherer) addEvaluated(o operand) {
	_, isStruct := o.source.(*ast.StructLit)
	_, isList := o.source.(*ast.ListLit)
	switch {
	case isList, o.value.Kind() == cue.ListKind:
		o.role = list
	case o.value.Kind() == cue.StructKind, o.op == cue.NoOp && o.value.IncompleteKind() == cue.BottomKind && (isStruct || o.source == nil):
		o.role = record
	case isStruct:
		// The struct only embeds a scalar, as in {int, _unit: "cm"}.
		o.value = o.value.Eval()
		if o.op, o.args = o.value.Expr(); o.op == cue.AndOp {
			for _, arg := range o.args {
				g.add(part{arg, o.origin})
			}
			return
		}
	}
	g.keep(&g.operands, o)
}

// expression strips what stands around the expression in a value's source.
func expression(source ast.Node) ast.Node {
	switch node := source.(type) {
	case *ast.Field:
		return expression(node.Value)
	case *ast.ParenExpr:
		return expression(node.X)
	case *ast.Alias:
		return expression(node.Expr)
	case *ast.EmbedDecl:
		return expression(node.Expr)
	case *ast.LetClause:
		return expression(node.Expr)
	case *ast.Ellipsis:
		if node.Type == nil {
			return ast.NewIdent("_")
		}
		return expression(node.Type)
	}
	return source
}
