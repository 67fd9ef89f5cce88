package countmin

import (
	"errors"
	"fmt"
	"log/slog"
	"math"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/view"
)

var (
	// ErrInvalid reports parameters that no sketch can have, or an attempt to store a
	// zero value.
	ErrInvalid = errors.New("countmin: invalid argument")
	// ErrTooLarge reports a sketch past the limits in the package's documentation, or one
	// that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("countmin: too large")
	// ErrMismatch reports two sketches that differ in width or depth.
	ErrMismatch = errors.New("countmin: sketches differ in shape")
	// ErrOverflow reports a merge whose sums do not fit.
	ErrOverflow = errors.New("countmin: overflow")
	// ErrCorrupt reports a payload that is damaged or incomplete.
	ErrCorrupt = errors.New("countmin: corrupt data")
	// ErrWrongType reports the payload of another kind of value.
	ErrWrongType = errors.New("countmin: wrong type")
	// ErrUnsupported reports a payload of a version that the package cannot read.
	ErrUnsupported = errors.New("countmin: unsupported data")
)

const (
	counterBytes = 4

	// maxSide bounds the width and the depth. Hashes and their seeds have 32 bits, so more
	// would be of no use.
	maxSide = math.MaxUint32
)

// A Sketch estimates how often each key was added. It is made by [New] or [NewFixed].
//
// The zero value serves as a target for [Sketch.UnmarshalBinary], [Sketch.UnmarshalText]
// and [Sketch.ReadFrom]; its estimates are 0, and adding to it panics. A Sketch must not be
// copied: use [Sketch.Clone].
type Sketch struct {
	_ nocopy.Marker
	sketchState
}

// A sketchState holds a Sketch's fields, and the methods that printing and encoding/json
// must find on a Sketch that is passed by value.
//
// Invariants, unless every field is zero:
//   - width and depth are 1 to maxSide, and there are width × depth counters.
//   - reciprocal is that of width.
type sketchState struct {
	counters     []uint32 // row after row
	width, depth int
	reciprocal   uint64
	total        uint64
}

// New returns an empty sketch, as CMS.INITBYPROB does. An estimate is too high by over
// errorRate × [Sketch.Total] with at most the given probability. Both are between 0 and 1,
// exclusive.
//
// The width is 2/errorRate and the depth log2(1/probability), both rounded up. So
// New(0.001, 0.01) has 7 rows of 2,000 counters, and takes 56 KB.
func New(errorRate, probability float64) (*Sketch, error) {
	switch {
	case !(errorRate > 0 && errorRate < 1):
		return nil, fmt.Errorf("%w: error rate %v is not between 0 and 1", ErrInvalid, errorRate)
	case !(probability > 0 && probability < 1):
		return nil, fmt.Errorf("%w: probability %v is not between 0 and 1", ErrInvalid, probability)
	}
	width := math.Ceil(2 / errorRate)
	if width > maxSide {
		return nil, fmt.Errorf("%w: error rate %v needs %g counters in each row", ErrTooLarge, errorRate, width)
	}
	// The probability is at least 2^(exponent-1) and below 2^exponent. Unlike a logarithm,
	// that is exact, and the same on every machine.
	_, exponent := math.Frexp(probability)
	return newSketch(uint64(width), uint64(1-exponent))
}

// NewFixed returns an empty sketch of depth rows with width counters each, as CMS.INITBYDIM
// does. Both are at least 1.
func NewFixed(width, depth int) (*Sketch, error) {
	if width < 1 || depth < 1 {
		return nil, fmt.Errorf("%w: width %d and depth %d are not both at least 1", ErrInvalid, width, depth)
	}
	return newSketch(uint64(width), uint64(depth))
}

func newSketch(width, depth uint64) (*Sketch, error) {
	if width > maxSide || depth > maxSide || width*depth > table.MaxBytes/counterBytes {
		return nil, fmt.Errorf("%w: width %d and depth %d", ErrTooLarge, width, depth)
	}
	counters, ok := table.Make[uint32](width * depth)
	if !ok {
		return nil, fmt.Errorf("%w: %d bytes would pass the memory limit", ErrTooLarge, width*depth*counterBytes)
	}
	return &Sketch{sketchState: sketchState{
		counters:   counters,
		width:      int(width),
		depth:      int(depth),
		reciprocal: reciprocalOf(width),
	}}, nil
}

// Add counts key n more times, as CMS.INCRBY does, and returns its new [Sketch.Estimate].
func (s *Sketch) Add(key []byte, n uint32) (estimate uint32) { return s.AddString(view.String(key), n) }

// AddString is [Sketch.Add] for a string.
func (s *Sketch) AddString(key string, n uint32) (estimate uint32) {
	if s.depth == 0 {
		panic("countmin: Add on a zero Sketch; make it with New")
	}
	s.total += min(uint64(n), math.MaxUint64-s.total)
	return add(isa.Best, &s.sketchState, key, n)
}

// Estimate returns how often key was added, or more, as CMS.QUERY does. Counters stop at
// [math.MaxUint32], so that result means "at least so often".
func (s *Sketch) Estimate(key []byte) uint32 { return s.EstimateString(view.String(key)) }

// EstimateString is [Sketch.Estimate] for a string.
func (s *Sketch) EstimateString(key string) uint32 {
	if s.depth == 0 {
		return 0
	}
	return estimate(isa.Best, &s.sketchState, key)
}

// Merge adds the counts of other to s, which then is as if it had been given both streams. A
// nil other counts as empty.
//
// It fails with [ErrMismatch] unless the two have the same width and depth. Like CMS.MERGE,
// it fails with [ErrOverflow] if a counter would pass 2^32-1, or the total 2^63-1. An error
// changes nothing.
func (s *Sketch) Merge(other *Sketch) error {
	if other == nil {
		return nil
	}
	if s.width != other.width || s.depth != other.depth {
		return fmt.Errorf("%w: %d rows of %d against %d rows of %d", ErrMismatch, s.depth, s.width, other.depth, other.width)
	}
	if s.total > math.MaxInt64 || other.total > math.MaxInt64-s.total {
		return fmt.Errorf("%w: the totals are %d and %d", ErrOverflow, s.total, other.total)
	}
	to, from := s.counters, other.counters[:len(s.counters)]
	for i, count := range to {
		if from[i] > math.MaxUint32-count {
			return fmt.Errorf("%w: a counter is %d in one sketch and %d in the other", ErrOverflow, count, from[i])
		}
	}
	for i := range to {
		to[i] += from[i]
	}
	s.total += other.total
	return nil
}

// Total returns the sum of all that was added. It stops at [math.MaxUint64].
func (s *Sketch) Total() uint64 { return s.total }

// Width returns the number of counters in each row.
func (s *Sketch) Width() int { return s.width }

// Depth returns the number of rows.
func (s *Sketch) Depth() int { return s.depth }

// Size returns the bytes that the counters take.
func (s *Sketch) Size() int { return len(s.counters) * counterBytes }

// Clear sets every count to 0 and keeps the shape.
func (s *Sketch) Clear() {
	clear(s.counters)
	s.total = 0
}

// Clone returns a copy that shares nothing with s.
func (s *Sketch) Clone() *Sketch {
	clone := &Sketch{sketchState: s.sketchState}
	clone.counters = table.Clone(s.counters)
	return clone
}

// String returns a short summary.
func (s sketchState) String() string {
	return fmt.Sprintf("countmin.Sketch{total %d, %d rows of %d}", s.total, s.depth, s.width)
}

// LogValue returns the same summary for log/slog.
func (s sketchState) LogValue() slog.Value { return slog.StringValue(s.String()) }
