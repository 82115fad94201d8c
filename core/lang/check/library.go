package check

import (
	"strings"
	"sync"

	"github.com/ael-lang/ael/core/lang/library"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
)

// A form is a library function with its signature parsed.
type form struct {
	Code library.Function
	*syntax.Function
}

// The signatures are parsed on first use, since each start of ael pays for what a package does at init.
var (
	parseOnce   sync.Once
	parsedForms map[string][]form
)

func forms() map[string][]form {
	parseOnce.Do(func() { parsedForms = parseForms() })
	return parsedForms
}

func parseForms() map[string][]form {
	byName := map[string][]form{}
	for _, function := range library.All() {
		file, faults := syntax.Parse(syntax.NewSource("library", "fn "+function.Signature+" {}"), "")
		if len(faults) > 0 {
			panic(faults[0].Problem())
		}
		parsed := file.Functions[0]
		byName[parsed.Name.Text] = append(byName[parsed.Name.Text], form{function, parsed})
	}
	return byName
}

func libraryNames() []string { return append(sortedKeys(forms()), "to_json", "from_json", "log") }

// libraryCall is nil if the library has no such name.
func (c *checker) libraryCall(x *syntax.Call, name syntax.Name) Expr {
	switch name.Text {
	case "to_json":
		return &Operation{Typed{x.Pos, types.TextType}, name.Text, "", c.args(x, name.Text, types.JSONType)}
	case "log":
		return &Operation{Typed{x.Pos, types.VoidType}, name.Text, "", c.args(x, name.Text, types.TextType)}
	case "from_json":
		if x.TypeArg == nil {
			return c.skipArgs(x, c.fault(x.Pos, "write from_json<TYPE>(text)", "from_json needs the type to read"))
		}
		plain := *x
		plain.TypeArg = nil
		return &Operation{Typed{x.Pos, c.dataType(x.TypeArg)}, name.Text, "", c.args(&plain, name.Text, types.TextType)}
	}
	candidates := forms()[name.Text]
	if len(candidates) == 0 {
		return nil
	}
	if x.TypeArg != nil {
		c.fault(x.TypeArg.Pos, "remove it", "%s takes nothing in <>", name.Text)
	}
	args := make([]Expr, len(x.Args))
	for i, arg := range x.Args {
		if i > 0 && needsType(arg) {
			args[i] = c.expr(arg, itemType(args[0]))
		} else {
			args[i] = c.value(arg)
		}
	}
	if name.Text == "text" && len(args) == 1 && args[0].Info().Type.Kind <= types.Text {
		return &Concat{Typed{x.Pos, types.TextType}, args}
	}
	return c.pickForm(name, candidates, args)
}

// itemType is what T stands for, given the first argument.
func itemType(first Expr) *types.Type {
	if elem := first.Info().Type.Elem; elem != nil {
		return elem
	}
	return types.InvalidType
}

func (c *checker) pickForm(name syntax.Name, candidates []form, args []Expr) Expr {
	var given, signatures []string
	for _, candidate := range candidates {
		if call := c.tryForm(name, candidate, args); call != nil {
			return call
		}
		signatures = append(signatures, strings.ReplaceAll(candidate.Code.Signature, "Like", "T"))
	}
	for _, arg := range args {
		if arg.Info().Type.Kind == types.Invalid {
			return arg
		}
		given = append(given, arg.Info().Type.String())
	}
	return c.fault(name.Pos, "there is "+strings.Join(signatures, "\nand "), "%s cannot take (%s)", name.Text, strings.Join(given, ", "))
}

func (c *checker) tryForm(name syntax.Name, candidate form, args []Expr) Expr {
	if len(args) != len(candidate.Params) {
		return nil
	}
	item := itemType(args[0])
	for i, param := range candidate.Params {
		if args[i].Info().Type.Kind == types.Invalid || !accepts(instantiate(param.Type, item), args[i]) {
			return nil
		}
	}
	for i, param := range candidate.Params {
		args[i] = c.convert(args[i], instantiate(param.Type, item))
	}
	return &LibraryCall{Typed{name.Pos, instantiate(candidate.Result, item)}, name.Text, candidate.Code, args}
}

func instantiate(written *syntax.Type, item *types.Type) (t *types.Type) {
	switch written.Name {
	case "T":
		t = item
	case "Like":
		t = item.Plain()
	case "list":
		t = types.ListOf(instantiate(written.Args[0], item))
	case "map":
		t = types.MapOf(instantiate(written.Args[0], item))
	default:
		t = builtinType(written.Name)
	}
	if written.Optional {
		return types.OptionalOf(t)
	}
	return t
}
