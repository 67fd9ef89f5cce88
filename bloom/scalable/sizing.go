package scalable

import "math"

// RedisBloom's limits and constants. It has the logarithms to these digits only.
const (
	maxCapacity  = 1 << 30
	maxErrorRate = 0.25
	maxExpansion = 1 << 15
	tightening   = 0.5 // of the error rate, from one layer to the next
	ln2          = 0.693147180559945
	ln2Squared   = 0.480453013918201
)

// Our own limits.
const (
	maxLayers      = 999  // some servers load no more
	maxHashes      = 1075 // what the smallest float64 calls for as a rate
	maxFixedHashes = 1024
)

// plan sizes a layer as RedisBloom does.
func plan(capacity uint64, errorRate float64) layer {
	bitsPerKey := bitsPerKeyFor(errorRate)
	return layer{
		bits:       wholeWords(uint64(min(float64(capacity)*bitsPerKey, 1<<62))),
		hashes:     uint64(hashesFor(bitsPerKey)),
		capacity:   capacity,
		errorRate:  errorRate,
		bitsPerKey: bitsPerKey,
	}
}

// planFixed fills in the fields that the server checks when it loads a layer.
// Every key that is counted sets a bit, so the capacity is never exceeded.
func planFixed(bits uint64, hashes int) layer {
	bits = wholeWords(min(bits, 1<<62))
	return layer{
		bits:       bits,
		hashes:     uint64(hashes),
		capacity:   bits,
		errorRate:  math.Ldexp(1, -hashes),
		bitsPerKey: (float64(hashes) - 0.5) / ln2,
	}
}

func wholeWords(bits uint64) uint64 { return (max(bits, 1) + 63) &^ 63 }

func bitsPerKeyFor(errorRate float64) float64 { return -log(errorRate) / ln2Squared }

func hashesFor(bitsPerKey float64) float64 { return math.Ceil(ln2 * bitsPerKey) }

// log returns the natural logarithm of a finite x > 0, correctly rounded. A
// layer stores a number derived from it, and math.Log's last bit differs from
// C's and from one architecture to another.
//
// With x = m * 2^e and s = (m-1)/(m+1), it is e ln 2 + 2 (s + s^3/3 + s^5/5 + ...).
func log(x float64) float64 {
	m, e := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m *= 2 // m is then nearer 1, where the series converges fast
		e--
	}
	s := wide{m - 1, 0}.over(sum(m, 1))
	square, series := s.times(s), wide{}
	for n := 43.0; n > 0; n -= 2 { // |s| < 0.172, so later terms are under 2^-110
		series = series.times(square).plus(wide{2, 0}.over(wide{n, 0}))
	}
	wideLn2 := wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
	return wideLn2.times(wide{float64(e), 0}).plus(series.times(s)).hi
}

// A wide is the unrounded sum of two floats, good to about 104 bits (Dekker,
// 1971). Each product has a conversion around it, or a compiler could fuse it
// with a sum and round differently.
type wide struct{ hi, lo float64 }

func sum(a, b float64) wide {
	hi := a + b
	fromB := hi - a
	return wide{hi, (a - (hi - fromB)) + (b - fromB)}
}

func (a wide) plus(b wide) wide {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+a.lo+b.lo)
}

func (a wide) times(b wide) wide {
	hi := float64(a.hi * b.hi)
	return sum(hi, math.FMA(a.hi, b.hi, -hi)+float64(a.hi*b.lo)+float64(a.lo*b.hi))
}

func (a wide) over(b wide) wide {
	hi := a.hi / b.hi
	return sum(hi, (math.FMA(-hi, b.hi, a.hi)+a.lo-float64(hi*b.lo))/b.hi)
}
