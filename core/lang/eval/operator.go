package eval

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ael-lang/ael/core/lang/check"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/lang/value"
)

func (c *compiler) binary(x *check.Binary) expr {
	kind := max(x.X.Info().Type.Kind, x.Y.Info().Type.Kind)
	if x.Op == "+" && kind == types.Bytes {
		return c.concat(x.Pos, []check.Expr{x.X, x.Y})
	}
	a, b, at := c.held(x.X), c.expr(x.Y), c.site(x.Pos)
	switch x.Op {
	case "&&":
		return func(t *thread) value.Value { return value.Bool(a(t).Bool() && b(t).Bool()) }
	case "||":
		return func(t *thread) value.Value { return value.Bool(a(t).Bool() || b(t).Bool()) }
	case "??":
		return func(t *thread) value.Value {
			if v := a(t); !v.IsNone() {
				return v
			}
			return b(t)
		}
	case "==", "!=":
		return equality(a, b, x.Op == "==", kind)
	case "<", "<=", ">", ">=":
		return ordering(x.Op, a, b, kind)
	}
	switch kind {
	case types.Int:
		return intArithmetic(x.Op, a, b, at)
	case types.Float:
		return floatArithmetic(x.Op[0], a, b, at)
	}
	return func(t *thread) value.Value {
		first, second := a(t), b(t)
		if t.site = at; second.Len() == 1 {
			return t.Append(first, second.Items()[0])
		}
		return t.ListOf(first.Items(), second.Items())
	}
}

func equality(a, b expr, want bool, kind types.Kind) expr {
	if kind <= types.Float {
		return func(t *thread) value.Value { return value.Bool(a(t).Int() == b(t).Int() == want) }
	}
	return func(t *thread) value.Value { return value.Bool(t.Equal(a(t), b(t)) == want) }
}

func ordering(op string, a, b expr, kind types.Kind) expr {
	// "a >= b" is "not a < b", since no float is NaN.
	less, want := op == "<" || op == ">=", op == "<" || op == ">"
	switch {
	case kind == types.Int && less:
		return func(t *thread) value.Value { return value.Bool(a(t).Int() < b(t).Int() == want) }
	case kind == types.Int:
		return func(t *thread) value.Value { return value.Bool(a(t).Int() > b(t).Int() == want) }
	case kind == types.Float && less:
		return func(t *thread) value.Value { return value.Bool(a(t).Float() < b(t).Float() == want) }
	case kind == types.Float:
		return func(t *thread) value.Value { return value.Bool(a(t).Float() > b(t).Float() == want) }
	case less:
		return func(t *thread) value.Value { return value.Bool(a(t).Text() < b(t).Text() == want) }
	}
	return func(t *thread) value.Value { return value.Bool(a(t).Text() > b(t).Text() == want) }
}

// intArithmetic spells out the common operators, so that each is inlined.
func intArithmetic(op string, a, b expr, at int) expr {
	general := func(t *thread, x, y int64) value.Value {
		result, cause := value.IntOp(op, x, y)
		if cause != "" {
			t.fail(at, "%s", cause)
		}
		return value.Int(result)
	}
	switch op {
	case "+":
		return func(t *thread) value.Value {
			x, y := a(t).Int(), b(t).Int()
			if sum, ok := value.Add(x, y); ok {
				return value.Int(sum)
			}
			return general(t, x, y)
		}
	case "-":
		return func(t *thread) value.Value {
			x, y := a(t).Int(), b(t).Int()
			if difference, ok := value.Subtract(x, y); ok {
				return value.Int(difference)
			}
			return general(t, x, y)
		}
	case "*":
		return func(t *thread) value.Value {
			x, y := a(t).Int(), b(t).Int()
			if product, ok := value.Multiply(x, y); ok {
				return value.Int(product)
			}
			return general(t, x, y)
		}
	}
	return func(t *thread) value.Value { return general(t, a(t).Int(), b(t).Int()) }
}

func floatArithmetic(op byte, a, b expr, at int) expr {
	return func(t *thread) value.Value {
		x, y := a(t).Float(), b(t).Float()
		switch op {
		case '+':
			x += y
		case '-':
			x -= y
		case '*':
			x *= y
		default:
			if x /= y; y == 0 {
				t.fail(at, "division by zero")
			}
		}
		if !value.IsFinite(x) {
			t.fail(at, "overflow: the result does not fit in a float")
		}
		return value.Float(x)
	}
}

// concat works out every part into a slot first, so that it allocates once.
func (c *compiler) concat(pos syntax.Pos, checked []check.Expr) expr {
	const longestNumber = 24
	first, at := c.reserve(len(checked)), c.site(pos)
	parts, kinds := c.each(checked, c.expr), make([]types.Kind, len(checked))
	for i, part := range checked {
		kinds[i] = part.Info().Type.Kind
	}
	return func(t *thread) value.Value {
		size := 0
		for i, part := range parts {
			v := part(t)
			if t.store(first+i, v); kinds[i] >= types.Text {
				size += v.Len()
			} else {
				size += longestNumber
			}
		}
		t.site = at
		t.Charge(size)
		text := make([]byte, 0, size)
		for i, kind := range kinds {
			text = appendText(text, t.load(first+i), kind)
			t.store(first+i, value.Value{})
		}
		return value.TextOf(text)
	}
}

func appendText(text []byte, v value.Value, kind types.Kind) []byte {
	switch kind {
	case types.Bool:
		return strconv.AppendBool(text, v.Bool())
	case types.Int:
		return strconv.AppendInt(text, v.Int(), 10)
	case types.Float:
		return jsontext.AppendFloat(text, v.Float(), 64)
	}
	return append(text, v.Text()...)
}
