package value_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/ael-lang/ael/core/lang/value"
)

func TestIntsAreExactOrRefused(t *testing.T) {
	var edges []int64
	for _, n := range []int64{0, 2, 62, 1 << 31, 3037000500, 1 << 32, 1 << 62, math.MaxInt64 - 1} {
		edges = append(edges, n-1, n, n+1, -n-2, -n-1, -n)
	}
	for op, exact := range map[string]func(z, a, b *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
		"<<": func(z, a, b *big.Int) *big.Int { return z.Lsh(a, uint(min(b.Int64(), 100))) },
	} {
		for _, a := range edges {
			for _, b := range edges {
				var want *big.Int
				if undefined := b == 0 && (op == "/" || op == "%") || b < 0 && op == "<<"; !undefined {
					want = exact(new(big.Int), big.NewInt(a), big.NewInt(b))
				}
				got, cause := value.IntOp(op, a, b)
				if fits := want != nil && want.IsInt64(); fits != (cause == "") || fits && got != want.Int64() {
					t.Errorf("%d %s %d: got %d %q, want %v", a, op, b, got, cause, want)
				}
			}
		}
	}
}
