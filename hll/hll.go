package hll

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/marrow/marrow/internal/nocopy"
)

var (
	// ErrInvalid reports a precision outside 4 to 18.
	ErrInvalid = errors.New("hll: invalid argument")
	// ErrMismatch reports a merge of a coarser sketch into a finer one.
	ErrMismatch = errors.New("hll: precisions differ")
	// ErrCorrupt reports bytes that are not a stored sketch.
	ErrCorrupt = errors.New("hll: corrupt data")
	// ErrUnsupported reports a sketch stored by a later version of this package.
	ErrUnsupported = errors.New("hll: unsupported format")
)

const (
	minPrecision   = 4
	redisPrecision = 14
	maxPrecision   = 18
)

// A Sketch estimates the number of distinct keys added to it. The zero Sketch
// is empty, has precision 14 and is ready to use. A Sketch must not be copied:
// use [Sketch.Clone].
type Sketch struct {
	_ nocopy.Marker
	sketchState
}

// A sketchState holds a Sketch's fields, and the methods that printing and
// encoding/json must find on a Sketch that is passed by value.
//
// Invariants:
//   - At most one of dense and sparse is not nil.
//   - dense is nil, or has one byte for each register.
//   - sparse has at most sparseLimit entries, by ascending index, none of rank 0.
//   - Every rank is below 64. Only one loaded from Redis can be above maxRank.
type sketchState struct {
	dense     []byte
	sparse    []entry
	precision uint8 // 0 stands for redisPrecision
}

func newSketch(precision int) *Sketch {
	return &Sketch{sketchState: sketchState{precision: uint8(precision)}}
}

// New returns an empty sketch of 2^precision registers. A precision outside 4
// to 18 is [ErrInvalid].
func New(precision int) (*Sketch, error) {
	if precision < minPrecision || precision > maxPrecision {
		return nil, fmt.Errorf("%w: precision %d is outside %d to %d", ErrInvalid, precision, minPrecision, maxPrecision)
	}
	return newSketch(precision), nil
}

// Precision returns the base-2 logarithm of the number of registers.
func (s *Sketch) Precision() int {
	if s.precision == 0 {
		return redisPrecision
	}
	return int(s.precision)
}

func (s *Sketch) registerCount() int { return 1 << s.Precision() }

// maxRank is the rank of a hash that is all zeros above its index.
func (s *Sketch) maxRank() uint8 { return uint8(65 - s.Precision()) }

// Size returns the bytes of memory that the registers take.
func (s *Sketch) Size() int { return len(s.dense) + entrySize*cap(s.sparse) }

// Clear empties the sketch and releases its memory. The precision stays.
func (s *Sketch) Clear() { s.dense, s.sparse = nil, nil }

// Clone returns an independent copy.
func (s *Sketch) Clone() *Sketch {
	return &Sketch{sketchState: sketchState{slices.Clone(s.dense), slices.Clone(s.sparse), s.precision}}
}

// String returns a short summary.
func (s sketchState) String() string {
	sketch := &Sketch{sketchState: s}
	return fmt.Sprintf("hll.Sketch{precision %d, about %d keys}", sketch.Precision(), sketch.Estimate())
}

// LogValue returns the same summary for log/slog.
func (s sketchState) LogValue() slog.Value { return slog.StringValue(s.String()) }

// raise lifts a register to at least rank, which is not zero, in either form.
func (s *Sketch) raise(index uint32, rank uint8) {
	if s.dense == nil {
		s.raiseSparse(index, rank)
		return
	}
	s.dense[index] = max(s.dense[index], rank)
}

// nonzero yields the index and rank of each register above zero, in order.
func (s *Sketch) nonzero(yield func(index uint32, rank uint8) bool) {
	for _, e := range s.sparse {
		if !yield(e.index(), e.rank()) {
			return
		}
	}
	for index, rank := range s.dense {
		if rank != 0 && !yield(uint32(index), rank) {
			return
		}
	}
}
