package compile

import (
	"path"
	"regexp"
	"strconv"
	"sync"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

var builtinType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(string|bytes|bool|number|rune|float(32|64)?|u?int(8|16|32|64|128)?)$`)
})

// checkShadows finds a type's name that means a field instead. In
// {bytes: int, blob: bytes}, CUE makes blob an int and says nothing.
func (c *compiler) checkShadows(file *ast.File) {
	imported := map[string]bool{}
	for spec := range file.ImportSpecs() {
		name, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imported[path.Base(name)] = true
	}
	ast.Walk(file, func(syntax ast.Node) bool {
		switch syntax := syntax.(type) {
		case *ast.Field:
			for _, name := range typeNames(syntax.Value) {
				if builtinType().MatchString(name.Name) {
					c.checkShadow(name, "type")
				}
			}
		case *ast.SelectorExpr:
			if name, ok := syntax.X.(*ast.Ident); ok && imported[name.Name] {
				c.checkShadow(name, "package")
			}
		}
		return true
	}, nil)
}

func (c *compiler) checkShadow(name *ast.Ident, what string) {
	if _, isImport := name.Node.(*ast.ImportSpec); name.Node == nil || isImport {
		return
	}
	c.add(place(name.Pos()), "%s here means the field of that name on line %d, which shadows the %s", name.Name, name.Node.Pos().Line(), what).
		hint(`put that field's label in quotes: "%s": ...`, name.Name)
}

// typeNames are the names that stand where a type would. In number * 2 or
// >number, the name is a field's on purpose.
func typeNames(expressions ...ast.Expr) (names []*ast.Ident) {
	for _, expression := range expressions {
		switch e := expression.(type) {
		case *ast.Ident:
			names = append(names, e)
		case *ast.ParenExpr:
			names = append(names, typeNames(e.X)...)
		case *ast.ListLit:
			names = append(names, typeNames(e.Elts...)...)
		case *ast.Ellipsis:
			names = append(names, typeNames(e.Type)...)
		case *ast.BinaryExpr:
			if e.Op == token.AND || e.Op == token.OR {
				names = append(names, typeNames(e.X, e.Y)...)
			}
		}
	}
	return names
}
