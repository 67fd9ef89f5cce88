package topk

import "github.com/marrow/marrow/internal/murmur"

// HeavyKeeper never lets go of a high count. In a long stream, or with large increments,
// every cell comes to have one, and from then on no new key is seen however frequent it
// is. So a key that finds all its cells entrenched gets a second chance, which falls with
// the count c only as n/c does (Ben Basat and others, "Randomized Admission Policy for
// Efficient Top-k and Frequency Estimation", 2017). Redis has no such rule. It leaves
// cells and a heap like any others, so the payload is the same.

// entrenched is the count from which a trial at the default decay succeeds about once
// in a thousand times or less.
const entrenched = 64

// admits reports whether the rule applies. A payload has no field to say so, so it
// goes by the shape: that of [New], or any as wide.
func (s *Sketch) admits() bool {
	return s.decay.base == defaultDecay && s.columns.divisor >= leastWidth
}

// admit gives a key that holds no cell its second chance, and returns its count, which is
// n or 0. u is a random number from 0 up to 1.
//
// The key may take only its lowest cell. A count that is high enough to be listed is safe,
// unless n alone is higher.
func (s *Sketch) admit(key []byte, fingerprint, n uint32, u float64) uint32 {
	var lowest *cell
	for row := range s.depth {
		c := &s.cells[uint(row)*uint(s.columns.divisor)+s.columns.of(murmur.Sum32(key, row))]
		if lowest == nil || c.count < lowest.count {
			lowest = c
		}
	}
	if lowest.count < entrenched || lowest.count >= max(s.top.rootCount(), n) || u*float64(lowest.count) >= float64(n) {
		return 0
	}
	*lowest = cell{fingerprint, n}
	return n
}
