// Package portable has the functions of package math that shape a sketch's stored
// bytes, in forms that give the same bits on every architecture.
//
// Those of package math do not: some are assembly, and on arm64 and s390x the
// compiler fuses x*y + z into one operation with one rounding. A conversion, as in
// float64(x*y) + z, forbids that.
package portable

import "math"

// Log returns the natural logarithm of a finite x > 0, to a few units in the last place.
//
// With x = m * 2^e and s = (m-1)/(m+1), it is e ln 2 + 2 (s + s^3/3 + s^5/5 + ...).
func Log(x float64) float64 {
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m *= 2 // m is then nearer 1, where the series converges fast
		e--
	}
	s := (m - 1) / (m + 1)
	series := 0.0
	for _, coefficient := range coefficients {
		series = float64(series*(s*s)) + coefficient
	}
	return float64(float64(e)*math.Ln2) + float64(series*s)
}

// |s| < 0.172, so the terms after these are lost in rounding.
var coefficients = [...]float64{2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3, 2}

// Pow returns x to the power n, by repeated squaring. The relative error is at most
// about n units in the last place.
func Pow(x float64, n uint32) float64 {
	power := 1.0
	for ; n > 0; n /= 2 {
		if n%2 == 1 {
			power *= x
		}
		x *= x
	}
	return float64(power) // so that the last product is not fused with the caller's sum
}
