package hll

import (
	"fmt"
	"math/bits"

	"github.com/marrow/marrow/internal/isa"
)

// Merge makes s the sketch of the keys of both, exactly as if other's keys had
// been added to it. s keeps its precision: a finer other is folded down to it,
// and a coarser one is [ErrMismatch]. A nil other counts as empty.
func (s *Sketch) Merge(other *Sketch) error {
	if other == nil {
		return nil
	}
	if other.Precision() < s.Precision() {
		return fmt.Errorf("%w: cannot merge precision %d into %d", ErrMismatch, other.Precision(), s.Precision())
	}
	s.merge(other)
	return nil
}

// EstimateUnion estimates the distinct keys of all the sketches together, at
// the lowest precision among them, as PFCOUNT does for several keys. It changes
// none of them and passes over any that is nil.
func EstimateUnion(sketches ...*Sketch) uint64 {
	union, size := newSketch(maxPrecision), 0
	for _, s := range sketches {
		if s != nil {
			union.precision = min(union.precision, uint8(s.Precision()))
			size = min(size+s.Size(), 1<<maxPrecision)
		}
	}
	if size > entrySize*union.sparseLimit() {
		union.makeDense() // or each small sketch would cost a pass over a long list
	}
	for _, s := range sketches {
		if s != nil {
			union.merge(s)
		}
	}
	return union.Estimate()
}

// merge takes in a sketch that is at least as fine as s.
func (s *Sketch) merge(other *Sketch) {
	if other.Precision() > s.Precision() {
		s.fold(other)
		return
	}
	if s.dense == nil && other.dense == nil {
		if n := unionLen(s.sparse, other.sparse); n <= s.sparseLimit() {
			s.mergeSparse(other.sparse, n)
			return
		}
	}
	s.makeDense()
	if other.dense != nil {
		maximum(isa.Best, s.dense, other.dense)
	}
	for _, e := range other.sparse {
		s.dense[e.index()] = max(s.dense[e.index()], e.rank())
	}
}

// fold takes in a finer sketch. The index bits that s has no use for are the
// first bits of the hash from which s counts zeros, so nothing is guessed.
func (s *Sketch) fold(finer *Sketch) {
	p, mask := s.Precision(), uint32(s.registerCount()-1)
	for index, rank := range finer.nonzero {
		if spare := index >> p; spare != 0 {
			rank = uint8(bits.TrailingZeros32(spare)) + 1
		} else {
			rank = min(rank+uint8(finer.Precision()-p), s.maxRank())
		}
		s.raise(index&mask, rank)
	}
}
