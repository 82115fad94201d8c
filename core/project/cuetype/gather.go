package cuetype

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
)

// A conjunction is a type taken apart at each &, through references and embeddings.
type conjunction struct {
	// parts are what it was gathered from.
	parts    []cue.Value
	operands []operand
	// literals are the struct literals that declare its fields.
	literals []literal
	// dependent are the expressions left out because they depend on the data.
	dependent []operand
	// loose is set when a condition on the data may add to it.
	loose bool
	// rejoin is set when the parts say more than the operands, which are one option of theirs.
	rejoin   bool
	followed []reference
	// only is set when the whole type is one reference.
	only        *reference
	description string
}

type operand struct {
	value  cue.Value
	source ast.Node
	role   role
	op     cue.Op
	args   []cue.Value
	setting
}

// A setting is what CUE forgets about a part once it is taken out of its expression.
type setting struct {
	// closed is set inside a definition.
	closed bool
	// host is the outermost struct literal that embeds the part, if any does.
	host *ast.StructLit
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
	value cue.Value
}

func (j *conjunction) partial() bool {
	return j.loose || len(j.dependent) > 0
}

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
		switch operand.role {
		case record:
			kind &= cue.StructKind
		case list:
			kind &= cue.ListKind
		default:
			kind &= operand.kind()
		}
	}
	return kind
}

// kind is every kind for an operand that CUE cannot evaluate yet.
func (o operand) kind() cue.Kind {
	kind := o.value.IncompleteKind()
	switch {
	case kind == cue.BottomKind && o.value.Validate() == nil:
		return cue.TopKind
	case kind&cue.NumberKind != 0 && o.value.IsConcrete():
		// JSON has one kind of number, so 2.0 fits int.
		return cue.NumberKind
	}
	return kind
}

// value evaluates the part of the type that does not depend on the data.
func (j *conjunction) value() cue.Value {
	if (j.rejoin || len(j.dependent) > 0) && len(j.operands) > 0 {
		return unify(j.operands)
	}
	whole := j.parts[0]
	for _, part := range j.parts[1:] {
		whole = whole.Unify(part)
	}
	return whole
}

// unify joins operands again. Those embedded in one struct do not close it to each other.
func unify(operands []operand) (whole cue.Value) {
	hosts := map[*ast.StructLit]cue.Value{}
	for _, o := range operands {
		if o.host != nil && o.role == record {
			hosts[o.host] = hosts[o.host].UnifyAccept(o.value, o.value.Context().CompileString("{...}"))
		}
	}
	for _, o := range operands {
		if o.host == nil || o.role != record {
			whole = whole.Unify(o.value)
		} else {
			whole = whole.Unify(hosts[o.host])
			delete(hosts, o.host)
		}
	}
	return whole
}

type gatherer struct {
	*compiler
	*conjunction
	// direct counts what was met before any reference was followed.
	direct, nested int
}

func (c *compiler) gather(closed bool, parts ...cue.Value) *conjunction {
	g := gatherer{compiler: c, conjunction: &conjunction{parts: parts}}
	for _, part := range parts {
		g.add(part, setting{closed: closed})
	}
	if g.direct == 1 && len(g.followed) > 0 {
		g.only = &g.followed[0]
	}
	return g.conjunction
}

func (g *gatherer) add(v cue.Value, where setting) {
	source := expression(v.Source())
	if ident, ok := source.(*ast.Ident); ok && ident.Name == "_" {
		return
	}
	if field, ok := v.Source().(*ast.Field); ok && g.description == "" && g.nested == 0 {
		g.description = comment(field)
	}
	op, args := v.Expr()
	if written, ok := source.(*ast.StructLit); ok {
		g.scopes.enter(written)
		g.literals = append(g.literals, literal{written, v})
		if op != cue.NoOp && where.host == nil {
			where.host = written
		}
	}
	each := operand{value: v, source: source, op: op, args: args, setting: where}
	switch {
	case op == cue.AndOp:
		for _, arg := range args {
			g.add(arg, where)
		}
	case op == cue.OrOp, op == cue.NoOp && len(args) == 1 && args[0] != v:
		// The second is *1 | int, whose default is not reported as an option.
		each.role = choice
		g.keep(&g.operands, each)
	case op == cue.CallOp && fmt.Sprint(args[0]) == "close":
		g.addClose(each)
	case g.scopes.operandDepends(source):
		g.keep(&g.dependent, each)
	case !g.follow(each):
		g.addEvaluated(each)
	}
}

// addClose takes close(x) as one record, whose declarations are those of x.
func (g *gatherer) addClose(o operand) {
	inner := g.gather(o.closed, o.args[1])
	g.literals = append(g.literals, inner.literals...)
	g.loose = g.loose || inner.partial() || len(inner.with(record)) < len(inner.operands)
	o.role = record
	g.keep(&g.operands, o)
}

func (g *gatherer) keep(into *[]operand, each operand) {
	if *into = append(*into, each); g.nested == 0 {
		g.direct++
	}
}

// follow gathers what a reference leads to, and reports whether it is one.
func (g *gatherer) follow(o operand) bool {
	target := cue.Dereference(o.value)
	_, path := o.value.ReferencePath()
	if target == o.value && o.op == cue.SelectorOp {
		// A struct that only embeds a reference is reported as that reference.
		name, _ := o.args[1].String()
		path = cue.ParsePath(name)
		target = o.args[0].LookupPath(path)
	}
	if target == o.value || !target.Exists() {
		return false
	}
	ref := reference{target: target, name: definitionName(path), closed: o.closed || inDefinition(path)}
	if slices.Contains(g.followed, ref) {
		return true
	}
	if g.followed = append(g.followed, ref); g.nested == 0 {
		g.direct++
	}
	g.nested++
	g.add(target, setting{closed: ref.closed, host: o.host})
	g.nested--
	return true
}

func (g *gatherer) addEvaluated(o operand) {
	_, isStruct := o.source.(*ast.StructLit)
	_, isList := o.source.(*ast.ListLit)
	kind := o.value.IncompleteKind()
	switch {
	case isList, o.value.Kind() == cue.ListKind:
		o.role = list
	case o.value.Kind() == cue.StructKind, o.op == cue.NoOp && kind == cue.BottomKind && (isStruct || o.source == nil):
		o.role = record
	case isStruct:
		// The struct only embeds a scalar, as in {int, _unit: "cm"}.
		o.value = o.value.Eval()
		if o.op, o.args = o.value.Expr(); o.op == cue.AndOp {
			for _, arg := range o.args {
				g.add(arg, o.setting)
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
