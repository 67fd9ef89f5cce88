package geoset

import (
	"math/bits"

	"github.com/marrow/marrow/geohash"
)

// A shape is the part of the globe that a search asks for.
type shape interface {
	// covers tells how much of a box lies in the shape. It may always say some.
	covers(b *box) coverage
	// match sets bit i if the shape holds points[i], of 64 at most. A NaN
	// matches nothing.
	match(points []geohash.Point) uint64
	// holds is the rule itself, which the other two only speed up.
	holds(p geohash.Point) bool
}

type coverage uint8

const (
	some coverage = iota
	none
	whole
)

// oneIf compiles to an instruction that sets a register, with no branch.
func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// testExactly returns those of the doubtful points that the shape holds.
func testExactly(s shape, points []geohash.Point, doubtful uint64) (held uint64) {
	for ; doubtful != 0; doubtful &= doubtful - 1 {
		i := bits.TrailingZeros64(doubtful)
		held |= oneIf(s.holds(points[i])) << i
	}
	return held
}
