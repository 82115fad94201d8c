package check

import (
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
)

func (c *checker) unary(x *syntax.Unary) Expr {
	if x.Op == "!" {
		return &Not{Typed{x.Pos, types.BoolType}, c.want(x.X, types.BoolType, "! takes")}
	}
	operand := c.value(x.X)
	if t := operand.Info().Type; t.Kind != types.Int && t.Kind != types.Float && t.Kind != types.Invalid {
		return c.fault(x.Pos, conversionHint(t, types.IntType), "%s cannot go before %s", x.Op, t)
	}
	first := int64(0)
	if x.Op == "^" {
		first = -1
	}
	return c.operate(x.Op, x.Pos, &Const{Typed{x.Pos, types.IntType}, first}, operand)
}

// needsType says whether an expression is best checked with a type to expect.
func needsType(x syntax.Expr) bool {
	switch x := x.(type) {
	case *syntax.List:
		return true
	case *syntax.Composite:
		return x.Type == nil
	case *syntax.Literal:
		return x.Value == nil
	}
	return false
}

func (c *checker) binary(x *syntax.Binary, expected *types.Type) Expr {
	switch x.Op {
	case "&&", "||":
		role := x.Op + " takes"
		return &Binary{Typed{x.OpPos, types.BoolType}, x.Op, c.want(x.X, types.BoolType, role), c.want(x.Y, types.BoolType, role)}
	case "??":
		return c.fallback(x)
	}
	if needsType(x.X) && !needsType(x.Y) {
		right := c.value(x.Y)
		return c.operate(x.Op, x.OpPos, c.expr(x.X, right.Info().Type.Plain()), right)
	}
	if needsType(x.X) && x.Op == "+" && expectation(expected).Kind == types.List {
		return c.operateOn(x.Op, x.OpPos, c.expr(x.X, expected.Plain()), x.Y)
	}
	return c.operateOn(x.Op, x.OpPos, c.value(x.X), x.Y)
}

func (c *checker) operateOn(op string, pos syntax.Pos, left Expr, right syntax.Expr) Expr {
	return c.operate(op, pos, left, c.expr(right, left.Info().Type.Plain()))
}

func (c *checker) fallback(x *syntax.Binary) Expr {
	left := c.value(x.X)
	t := left.Info().Type
	right := c.expr(x.Y, t.Plain())
	if t.Kind == types.Invalid {
		return left
	}
	if t.Kind != types.Optional {
		return c.fault(x.OpPos, "remove the ?? and what follows", "%s is never absent", t)
	}
	result := t.Elem
	if kind := right.Info().Type.Kind; kind == types.Optional || kind == types.None {
		result = t
	}
	if types.Relate(right.Info().Type, result) != types.Fits {
		result = result.Plain()
	}
	return &Binary{Typed{x.OpPos, result}, "??", left, c.coerce(x.Y.Start(), right, result, "the fallback must be")}
}

func (c *checker) operate(op string, pos syntax.Pos, left, right Expr) Expr {
	a, b := left.Info().Type, right.Info().Type
	if a.Kind == types.Invalid || b.Kind == types.Invalid {
		return invalid(pos)
	}
	t := a.Plain()
	if !accepts(t, right) {
		t = b.Plain()
	}
	if !accepts(t, left) || !accepts(t, right) {
		return c.fault(pos, operandHint(a, b), "%s needs two values of one type, but these are %s and %s", op, a, b)
	}
	result := resultOf(op, t)
	if result == nil {
		return c.fault(pos, operandHint(a, b), "%s does not work on %s", op, t)
	}
	left, right = c.convert(left, t), c.convert(right, t)
	x, xKnown := intConst(left)
	y, yKnown := intConst(right)
	if result.Kind == types.Int && yKnown && (xKnown || y == 0 && (op == "/" || op == "%")) {
		folded, cause := value.IntOp(op, x, y)
		if cause != "" {
			return c.fault(pos, "change the numbers", "%s", cause)
		}
		return &Const{Typed{left.Info().Pos, result}, folded}
	}
	if op == "+" && t.Kind == types.Text {
		return &Concat{Typed{pos, t}, append(concatenated(left), concatenated(right)...)}
	}
	return &Binary{Typed{pos, result}, op, left, right}
}

func concatenated(x Expr) []Expr {
	if concat, ok := x.(*Concat); ok {
		return concat.Parts
	}
	return []Expr{x}
}

func operandHint(a, b *types.Type) string {
	if a.Kind == types.Optional || b.Kind != types.Optional && b.Kind != types.None && a.Kind < b.Kind {
		return conversionHint(a, b.Present())
	}
	return conversionHint(b, a)
}

// resultOf is nil if the operator does not work on two values of type t.
func resultOf(op string, t *types.Type) *types.Type {
	number := t.Kind == types.Int || t.Kind == types.Float
	works, result := t.Kind == types.Int, t
	switch op {
	case "==", "!=":
		works, result = t.IsData(), types.BoolType
	case "<", "<=", ">", ">=":
		works, result = number || t.Kind == types.Text, types.BoolType
	case "+":
		works = number || t.Kind == types.Text || t.Kind == types.Bytes || t.Kind == types.List
	case "-", "*", "/":
		works = number
	}
	if !works {
		return nil
	}
	return result
}
