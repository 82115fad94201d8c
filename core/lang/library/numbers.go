package library

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/ael-lang/ael/core/lang/value"
)

func numbers() []Function {
	return []Function{
		{"int(n: int) -> int", func(_ *meter, a, _, _ val) val { return a }},
		{"int(n: float) -> int", whole(math.Trunc)},
		{"float(n: int) -> float", func(_ *meter, a, _, _ val) val { return value.Float(float64(a.Int())) }},
		{"float(n: float) -> float", func(_ *meter, a, _, _ val) val { return a }},
		{"round(n: float) -> int", whole(math.Round)},
		{"floor(n: float) -> int", whole(math.Floor)},
		{"ceil(n: float) -> int", whole(math.Ceil)},
		{"abs(n: int) -> int", func(_ *meter, a, _, _ val) val { return value.Int(exact("*", a.Int(), a.Int()>>63|1)) }},
		{"abs(n: float) -> float", func(_ *meter, a, _, _ val) val { return value.Float(math.Abs(a.Float())) }},
		{"min(a: int, b: int) -> int", func(_ *meter, a, b, _ val) val { return value.Int(min(a.Int(), b.Int())) }},
		{"min(a: float, b: float) -> float", func(_ *meter, a, b, _ val) val { return value.Float(min(a.Float(), b.Float())) }},
		{"max(a: int, b: int) -> int", func(_ *meter, a, b, _ val) val { return value.Int(max(a.Int(), b.Int())) }},
		{"max(a: float, b: float) -> float", func(_ *meter, a, b, _ val) val { return value.Float(max(a.Float(), b.Float())) }},
		{"sqrt(n: float) -> float", func(_ *meter, a, _, _ val) val { return value.Finite(math.Sqrt(a.Float())) }},
		{"pow(base: float, power: float) -> float", func(_ *meter, a, b, _ val) val { return value.Finite(math.Pow(a.Float(), b.Float())) }},
		{"sum(numbers: list<int>) -> int", sumInts},
		{"sum(numbers: list<float>) -> float", sumFloats},
		{"parse_int(digits: text) -> int?", parseInt},
		{"parse_float(digits: text) -> float?", parseFloat},
		{"fixed(n: float, decimals: int) -> text", fixed},
	}
}

func exact(op string, a, b int64) int64 {
	result, cause := value.IntOp(op, a, b)
	if cause != "" {
		value.Fail("%s", cause)
	}
	return result
}

func whole(round func(float64) float64) func(*meter, val, val, val) val {
	return func(_ *meter, a, _, _ val) val {
		f := round(a.Float())
		if f < -1<<63 || f >= 1<<63 {
			value.Fail("overflow: %g does not fit in an int", f)
		}
		return value.Int(int64(f))
	}
}

func sumInts(_ *meter, list, _, _ val) val {
	var sum int64
	for _, item := range list.Items() {
		sum = exact("+", sum, item.Int())
	}
	return value.Int(sum)
}

func sumFloats(_ *meter, list, _, _ val) val {
	var sum float64
	for _, item := range list.Items() {
		sum += item.Float()
	}
	return value.Finite(sum)
}

func parseInt(_ *meter, digits, _, _ val) val {
	n, err := strconv.ParseInt(strings.TrimSpace(digits.Text()), 10, 64)
	if err != nil {
		return value.None()
	}
	return value.Int(n)
}

func parseFloat(_ *meter, digits, _, _ val) val {
	f, err := strconv.ParseFloat(strings.TrimSpace(digits.Text()), 64)
	if err != nil || !value.IsFinite(f) {
		return value.None()
	}
	return value.Float(f)
}

func fixed(m *meter, n, decimals, _ val) val {
	if decimals.Int() < 0 || decimals.Int() > 20 {
		value.Fail("fixed gives 0 to 20 decimals, not %d", decimals.Int())
	}
	// It rounds the number as it prints, so 2.675 is a half, though its float lies just below.
	printed, _ := new(big.Rat).SetString(strconv.FormatFloat(n.Float(), 'e', -1, 64))
	digits := printed.FloatString(int(decimals.Int()))
	if strings.Trim(digits, "-0.") == "" {
		digits = strings.TrimPrefix(digits, "-")
	}
	return m.Text(digits)
}
