package hll

import (
	"math"

	"github.com/marrow/marrow/internal/isa"
)

// Every product that feeds a sum in this file is wrapped in float64(). That
// forbids a fused multiply-add, whose single rounding would make estimates
// differ between architectures, and from Redis's.

// Estimate returns the approximate number of distinct keys added, as PFCOUNT
// does. It caches nothing. Registers so high that the estimate passes the
// largest uint64, which only forged input reaches, give that largest value.
func (s *Sketch) Estimate() uint64 {
	const alpha = 1 / (2 * math.Ln2)
	m := float64(s.registerCount())
	z, zeros := s.harmonicSum()
	z += float64(m * sigma(zeros/m))
	estimate := math.Round(alpha * m * m / z)
	if estimate >= 1<<64 {
		return math.MaxUint64
	}
	return uint64(estimate)
}

// harmonicSum returns the sum of 2^-rank over the registers above zero, and how
// many are zero.
func (s *Sketch) harmonicSum() (sum, zeros float64) {
	// While ranks are low the sum has no more bits than a float64 holds. The
	// order of its terms cannot matter then, and a kernel may pick its own.
	if s.dense != nil {
		if weight, empty, low := weigh(isa.Best, s.dense); low {
			return float64(weight-empty<<lowRank) / (1 << lowRank), float64(empty)
		}
	}

	// Past that, rounding follows Redis's order: from the highest rank down.
	var counts [256]int32
	for _, rank := range s.nonzero {
		counts[rank]++
	}
	m := float64(s.registerCount())
	zeros = m
	for _, n := range counts[:1<<registerBits] {
		zeros -= float64(n)
	}
	sum = float64(m * tau((m-float64(counts[s.maxRank()]))/m))
	for rank := s.maxRank() - 1; rank > 0; rank-- {
		sum = float64((sum + float64(counts[rank])) * 0.5)
	}
	return sum, zeros
}

// sigma is Ertl's correction for the share x of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for sum, factor := x, 1.0; ; factor *= 2 {
		x *= x
		next := sum + float64(x*factor)
		if next == sum {
			return sum
		}
		sum = next
	}
}

// tau is Ertl's correction for the share 1-x of registers at the highest rank.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	for sum, factor := 1-x, 0.5; ; factor /= 2 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*factor)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
