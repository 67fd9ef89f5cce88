package uint128

import (
	"math"
	"math/big"
	"testing"
)

func TestAgainstBigIntegers(t *testing.T) {
	number := func(n uint64) *big.Int { return new(big.Int).SetUint64(n) }
	exact := func(x Int) *big.Int { return new(big.Int).Add(new(big.Int).Lsh(number(x.Hi), 64), number(x.Lo)) }
	edges := []uint64{0, 1, 3, 1000, 1 << 32, 1<<53 + 1, math.MaxInt64, math.MaxUint64}
	var values []Int
	for _, a := range edges {
		for _, b := range edges[:len(edges)-1] {
			values = append(values, Mul(a, b))
			if exact(Mul(a, b)).Cmp(new(big.Int).Mul(number(a), number(b))) != 0 {
				t.Errorf("Mul(%d, %d) = %v", a, b, Mul(a, b))
			}
		}
	}
	for _, x := range values {
		for _, y := range values {
			difference := new(big.Int).Sub(exact(x), exact(y))
			less := difference.Sign() < 0
			if less {
				difference.SetInt64(0)
			}
			if x.Less(y) != less || exact(x.Minus(y)).Cmp(difference) != 0 || exact(x.Plus(y)).Cmp(new(big.Int).Add(exact(x), exact(y))) != 0 {
				t.Errorf("%v and %v: Less %v, Minus %v, Plus %v", x, y, x.Less(y), x.Minus(y), x.Plus(y))
			}
		}
		for _, d := range edges[1:] {
			q, r := x.Div(d)
			if r >= d || q.Times(d).Plus(Int{Lo: r}) != x {
				t.Errorf("%v.Div(%d) = %v, %d", x, d, q, r)
			}
			up := new(big.Int).Div(new(big.Int).Add(exact(x), number(d-1)), number(d))
			if got := x.DivUp(d); up.IsUint64() && got != up.Uint64() || !up.IsUint64() && got != math.MaxUint64 {
				t.Errorf("%v.DivUp(%d) = %d, want %v", x, d, got, up)
			}
		}
	}
}
