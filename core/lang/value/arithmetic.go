package value

import (
	"math"
	"math/bits"
	"strconv"
)

// IntOp applies a binary operator. It gives a cause when there is no result.
func IntOp(op string, a, b int64) (result int64, cause string) {
	ok := true
	switch op {
	case "+":
		result, ok = Add(a, b)
	case "-":
		result, ok = Subtract(a, b)
	case "*":
		result, ok = Multiply(a, b)
	case "/", "%":
		if b == 0 {
			return 0, "division by zero"
		}
		if op == "%" {
			return a % b, ""
		}
		result, ok = a/b, a != math.MinInt64 || b != -1
	case "<<", ">>":
		if b < 0 {
			return 0, "a shift by a negative count"
		}
		if op == ">>" {
			return a >> b, ""
		}
		result, ok = a<<b, a<<b>>b == a
	case "&":
		result = a & b
	case "|":
		result = a | b
	case "^":
		result = a ^ b
	case "&^":
		result = a &^ b
	}
	if !ok {
		return 0, "overflow: " + strconv.FormatInt(a, 10) + " " + op + " " + strconv.FormatInt(b, 10) + " does not fit in an int"
	}
	return result, ""
}

// Add is false on overflow.
func Add(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

// Subtract is false on overflow.
func Subtract(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }

// Multiply is false on overflow.
func Multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-(a>>63&b)-(b>>63&a) == int64(low)>>63
}

// IsFinite says whether JSON can hold f.
func IsFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// Finite makes a float, or throws.
func Finite(f float64) Value {
	if !IsFinite(f) {
		Fail("the result is %v, and a float is always a finite number", f)
	}
	return Float(f)
}
