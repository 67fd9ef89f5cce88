// Package uint128 is the unsigned arithmetic that keeps a token bucket exact.
package uint128

import (
	"math"
	"math/bits"
)

// Int is an unsigned integer of 128 bits. It holds the product of any count and
// any duration, with a bit to spare for adding two such products.
type Int struct{ Hi, Lo uint64 }

// From returns n as an Int.
func From(n uint64) Int { return Int{Lo: n} }

// Mul returns a*b.
func Mul(a, b uint64) Int {
	hi, lo := bits.Mul64(a, b)
	return Int{hi, lo}
}

// Times returns x*n, which must fit.
func (x Int) Times(n uint64) Int {
	hi, lo := bits.Mul64(x.Lo, n)
	return Int{hi + x.Hi*n, lo}
}

// Plus returns x+y, which must fit.
func (x Int) Plus(y Int) Int {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Int{x.Hi + y.Hi + carry, lo}
}

// Minus returns x-y, or 0 if y is the greater.
func (x Int) Minus(y Int) Int {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	hi, borrow := bits.Sub64(x.Hi, y.Hi, borrow)
	if borrow != 0 {
		return Int{}
	}
	return Int{hi, lo}
}

// Less reports whether x < y.
func (x Int) Less(y Int) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// Min returns the lesser of x and y.
func Min(x, y Int) Int {
	if y.Less(x) {
		return y
	}
	return x
}

// Div returns the quotient and the remainder of x/d.
func (x Int) Div(d uint64) (q Int, r uint64) {
	r = x.Hi
	if r >= d { // rare, and dividing is slow
		q.Hi = r / d
		r %= d
	}
	q.Lo, r = bits.Div64(r, x.Lo, d)
	return q, r
}

// DivUp returns x/d rounded up, or the largest uint64 if that is less.
func (x Int) DivUp(d uint64) uint64 {
	if x.Hi >= d {
		return math.MaxUint64
	}
	q, r := bits.Div64(x.Hi, x.Lo, d)
	return SaturatingAdd(q, min(r, 1))
}

// SaturatingAdd returns a+b, or the largest uint64 if that is less.
func SaturatingAdd(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }
