package tdigest

import (
	"math"
	"sort"
)

// Queries picture the N values in order along an axis from 0 to N, where the value of
// rank r fills the stretch from r to r+1. A position is a point on that axis. Each
// centroid pins its mean to the middle of its stretch, and straight lines join the
// pins. A centroid of weight 1 is an exact value, and so holds for its whole stretch.
// So do min and max, for the first and the last.
//
//	value                                    ______
//	  |                        ___---*---```
//	  |          ______---*---`
//	  |   ______|
//	  +---|  1  |  1  |      4      |      4      |  1  |---  position

// center returns the position in the middle of c's stretch.
func (c *centroid) center() float64 { return float64(c.before) + float64(c.weight)/2 }

// flat returns how far from its center c's mean holds exactly.
func (c *centroid) flat() float64 {
	if c.weight == 1 {
		return 0.5
	}
	return 0
}

// Quantile estimates the value that the share q of all values lie below: 0.5 gives
// the median, and 0.99 the 99th percentile. It returns false if the sketch is empty,
// or q is not between 0 and 1.
func (s *Sketch) Quantile(q float64) (float64, bool) {
	if s.Count() == 0 || !(q >= 0 && q <= 1) {
		return 0, false
	}
	return s.valueAt(float64(q * float64(s.Count()))), true
}

// At estimates the value of the given rank, from 0 for the lowest. It returns false
// unless the rank is below [Sketch.Count].
func (s *Sketch) At(rank uint64) (float64, bool) {
	if rank >= s.Count() {
		return 0, false
	}
	return s.valueAt(float64(rank)), true
}

// CDF estimates the share of the values that are below x, counting those equal to x
// as half below. It returns false if the sketch is empty or x is NaN.
func (s *Sketch) CDF(x float64) (float64, bool) {
	if s.Count() == 0 || math.IsNaN(x) {
		return 0, false
	}
	return s.positionOf(x) / float64(s.Count()), true
}

// Rank is [Sketch.CDF] as a number of values: those below x and half of those equal
// to it, with a half rounded down. It is 0 for an x below all values, and Count for
// one above them.
func (s *Sketch) Rank(x float64) (uint64, bool) {
	if s.Count() == 0 || math.IsNaN(x) {
		return 0, false
	}
	if x > s.max {
		return s.Count(), true // which a float64 may not hold
	}
	return min(uint64(math.Ceil(max(0, s.positionOf(x)-0.5))), s.Count()), true
}

// valueAt returns the value at a position from 0 to N, in a sketch that is not empty.
func (s *Sketch) valueAt(position float64) float64 {
	c := s.summary()
	first, last := &c[0], &c[len(c)-1]
	n := float64(c.count())
	switch {
	case len(c) == 1:
		return first.mean
	case position < 1:
		return s.min
	case position >= n-1:
		return s.max
	case position < first.center():
		return blend(s.min, first.mean, (position-1)/(first.center()-1))
	case position >= last.center():
		return blend(last.mean, s.max, (position-last.center())/(n-1-last.center()))
	}
	// Find the first center above the position. Twice a center is an integer.
	twice, inner := uint64(2*position), c[1:len(c)-1]
	i := sort.Search(len(inner), func(i int) bool { return 2*uint64(inner[i].before)+uint64(inner[i].weight) > twice })
	left, right := &c[i], &c[i+1]
	fromLeft := position - left.center() - left.flat()
	toRight := right.center() - position - right.flat()
	switch {
	case fromLeft < 0:
		return left.mean
	case toRight <= 0:
		return right.mean
	}
	value := (float64(left.mean*toRight) + float64(right.mean*fromLeft)) / (toRight + fromLeft) // rounded as by Redis
	if !isFinite(value) {
		return blend(left.mean, right.mean, fromLeft/(toRight+fromLeft))
	}
	return clamp(value, left.mean, right.mean)
}

// positionOf is the inverse of valueAt. Where x holds for a whole stretch, it returns
// the middle.
func (s *Sketch) positionOf(x float64) float64 {
	n := float64(s.Count())
	switch {
	case x < s.min:
		return 0
	case x > s.max:
		return n
	}
	c := s.summary()
	below := sort.Search(len(c), func(i int) bool { return c[i].mean >= x })
	above := below
	if below < len(c) && c[below].mean == x {
		above = sort.Search(len(c), func(i int) bool { return c[i].mean > x })
	}
	switch {
	case x == s.max && below == len(c)-1 && below > 0:
		return n - 0.5 // Redis's answer, whatever the last centroid's weight
	case below < above:
		return float64(c[below].before)/2 + float64(c[:above].count())/2
	case x == s.min:
		return 0.5
	case x == s.max:
		return n - 0.5
	case below == 0:
		to := c[0].center()
		return blend(min(1, to), to, shareOf(x, s.min, c[0].mean))
	case below == len(c):
		last := c[len(c)-1]
		return blend(last.center(), max(last.center(), n-1), shareOf(x, last.mean, s.max))
	}
	left, right := c[below-1], c[below]
	from, to := left.center()+left.flat(), right.center()-right.flat()
	return from + float64((to-from)*shareOf(x, left.mean, right.mean))
}

// shareOf returns how far x lies on the way from low up to high, from 0 to 1.
func shareOf(x, low, high float64) float64 {
	if !isFinite(high - low) {
		return (x/2 - low/2) / (high/2 - low/2)
	}
	return (x - low) / (high - low)
}

// TrimmedMean estimates the mean of the values between the quantiles low and high. With
// 0 and 1 it is the mean of them all. A value that lies partly in the range counts in
// full. It returns false if the sketch is empty, and unless 0 <= low < high <= 1.
func (s *Sketch) TrimmedMean(low, high float64) (float64, bool) {
	if s.Count() == 0 || !(0 <= low && low < high && high <= 1) {
		return 0, false
	}
	n := float64(s.Count())
	from := min(uint64(math.Floor(n*low)), s.Count()-1)
	to := max(from+1, min(uint64(math.Ceil(n*high)), s.Count()))

	c := s.summary()
	first := sort.Search(len(c), func(i int) bool { return uint64(c[i].before+c[i].weight) > from })
	end := sort.Search(len(c), func(i int) bool { return uint64(c[i].before) >= to })
	c = c[first:end]
	lowest, highest := c[0].mean, c[len(c)-1].mean

	scale := 1.0
	if max(-lowest, highest) > 0x1p900 {
		scale = 0x1p-64 // so that no sum of under 2^63 values overflows
	}
	sum := 0.0
	for _, c := range c {
		overlap := min(c.before+c.weight, int64(to)) - max(c.before, int64(from))
		sum += float64(c.mean * scale * float64(overlap))
	}
	return clamp(sum/float64(to-from)/scale, lowest, highest), true
}
