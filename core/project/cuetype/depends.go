package cuetype

import (
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// scopes holds the struct literals that stand for data. A name that resolves to
// a field of one of them has no value until there is data. The entry is true
// once a record of that literal is known to have such names: its hidden fields
// may then be computed from the data too.
type scopes map[ast.Node]bool

func (s scopes) enter(literal *ast.StructLit) {
	if _, known := s[literal]; known {
		return
	}
	s[literal] = false
	for _, decl := range literal.Elts {
		if comprehension, ok := decl.(*ast.Comprehension); ok {
			for _, body := range bodies(comprehension) {
				s.enter(body)
			}
		}
	}
}

func bodies(comprehension *ast.Comprehension) (all []*ast.StructLit) {
	if body, ok := comprehension.Value.(*ast.StructLit); ok {
		all = append(all, body)
	}
	if comprehension.Fallback != nil {
		all = append(all, comprehension.Fallback.Body)
	}
	return all
}

// depends reports whether any name in node refers to the data.
func (s scopes) depends(node ast.Node) bool { return s.search(node, map[ast.Node]bool{}) }

func (s scopes) search(node ast.Node, seen map[ast.Node]bool) (found bool) {
	if node == nil || seen[node] {
		return false
	}
	seen[node] = true
	ast.Walk(node, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.Field:
			if _, plain := inner.Label.(*ast.Ident); !plain {
				found = found || s.search(labelExpression(inner.Label), seen)
			}
			found = found || s.search(inner.Value, seen)
			return false
		case *ast.Ident:
			found = found || s.isData(inner, seen)
		}
		return !found
	}, nil)
	return found
}

// labelExpression is the part of a label that is evaluated, or nil.
func labelExpression(label ast.Node) ast.Node {
	switch label := label.(type) {
	case *ast.Alias:
		return labelExpression(label.Expr)
	case *ast.ListLit:
		return expression(label.Elts[0])
	case *ast.ParenExpr, *ast.Interpolation:
		return label
	}
	return nil
}

func (s scopes) isData(ident *ast.Ident, seen map[ast.Node]bool) bool {
	if _, alias := ident.Scope.(*ast.Field); alias || ident.Node == nil && ident.Name == "self" {
		return true
	}
	live, ok := s[ident.Scope]
	_, let := ident.Node.(*ast.LetClause)
	switch {
	case !ok:
		return false
	case strings.HasPrefix(ident.Name, "#"), strings.HasPrefix(ident.Name, "_#"), let:
		return s.search(expression(ident.Node), seen)
	case strings.HasPrefix(ident.Name, "_"):
		return live || s.search(ident.Node, seen)
	}
	return true
}

// operandDepends leaves the insides of a struct or list to be judged one by one.
func (s scopes) operandDepends(source ast.Node) bool {
	switch source := source.(type) {
	case *ast.StructLit:
		return false
	case *ast.ListLit:
		for _, element := range source.Elts {
			if _, computed := element.(*ast.Comprehension); computed && s.depends(element) {
				return true
			}
		}
		return false
	}
	return s.depends(source)
}

// defaultDepends reports whether a choice has a default computed from the data.
func (s scopes) defaultDepends(source ast.Node) bool {
	switch source := expression(source).(type) {
	case *ast.BinaryExpr:
		return s.defaultDepends(source.X) || s.defaultDepends(source.Y)
	case *ast.UnaryExpr:
		return source.Op == token.MUL && s.depends(source.X)
	}
	return false
}

// starred reports whether a choice marks a default.
func starred(source ast.Node) bool {
	switch source := expression(source).(type) {
	case *ast.BinaryExpr:
		return starred(source.X) || starred(source.Y)
	case *ast.UnaryExpr:
		return source.Op == token.MUL
	}
	return false
}
