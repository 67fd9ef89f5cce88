package tdigest

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync/atomic"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/nocopy"
)

var (
	// ErrInvalid reports a compression out of range, or a value that is NaN or infinite.
	ErrInvalid = errors.New("tdigest: invalid argument")
	// ErrTooLarge reports a sketch past the limits in the package's documentation,
	// or one that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("tdigest: too large")
	// ErrCorrupt reports a payload that is damaged or incomplete.
	ErrCorrupt = errors.New("tdigest: corrupt data")
	// ErrWrongType reports the payload of another kind of value.
	ErrWrongType = errors.New("tdigest: wrong type")
	// ErrUnsupported reports a version that the package cannot read.
	ErrUnsupported = errors.New("tdigest: unsupported data")
)

const (
	defaultCompression = 500
	maxCompression     = 1 << 24

	// maxCount is well below 2^63, so that the weights still add up to an int64
	// after a payload has rounded each to a float64.
	maxCount = 1 << 62

	// bytesPerNode bounds the memory for each centroid or pending value, in the
	// sketch and in the workspace of a pass together.
	bytesPerNode = 80
)

// A Sketch is a t-digest. The zero value is an empty sketch of compression 500.
// A Sketch must not be copied: use [Sketch.Clone].
type Sketch struct {
	_ nocopy.Marker
	sketchState
}

// A sketchState holds a Sketch's fields, and the methods that printing and
// encoding/json must find on a Sketch that is passed by value.
//
// Invariants:
//   - There are fewer centroids than the capacity.
//   - Unless the sketch is empty, min and max enclose all means and pending values.
//   - len(pending) <= pendingLimit <= cap(pending). The limit is 0 if nothing is pending.
//   - cache is not nil if a value is pending.
type sketchState struct {
	compression int // 0 stands for the default
	min, max    float64
	centroids   centroids
	passes      uint64 // only counted for the payload

	pending      []float64 // the values since the last pass, in order of arrival
	pendingLimit int       // Add calls makeSpace when pending is this long

	// cache holds the centroids that a pass would give, for reads while values are
	// pending. It is the one thing that a read changes. It lies behind a pointer so
	// that fmt, which copies the state, does not race with such a read. Its content
	// is current if it has the sketch's count, which every write raises.
	cache *atomic.Pointer[centroids]
}

// New returns an empty sketch, as TDIGEST.CREATE does. The compression is 1 to 2^24.
// Doubling it doubles the memory, and halves the weight of each centroid.
func New(compression int) (*Sketch, error) {
	if compression < 1 || compression > maxCompression {
		return nil, fmt.Errorf("%w: compression %d is not between 1 and 2^24", ErrInvalid, compression)
	}
	return &Sketch{sketchState: sketchState{compression: compression}}, nil
}

// Compression returns what was given to [New], or 500.
func (s *Sketch) Compression() int { return cmp.Or(s.compression, defaultCompression) }

// capacity is Redis's bound on centroids and pending values together.
func (s *Sketch) capacity() int { return 6*s.Compression() + 10 }

// intake returns how many values or centroids are gathered for the next pass.
func (s *Sketch) intake() int { return max(1, s.capacity()-1-len(s.centroids)) }

// Add records x. NaN and the infinities give [ErrInvalid], and a sketch that cannot
// grow gives [ErrTooLarge]. An error changes nothing.
func (s *Sketch) Add(x float64) error {
	if !isFinite(x) {
		return fmt.Errorf("%w: the value %v is not finite", ErrInvalid, x)
	}
	if len(s.pending) >= s.pendingLimit {
		if err := s.makeSpace(); err != nil {
			return err
		}
		s.enclose(x, x) // x may be the first value
	}
	if x < s.min {
		s.min = x
	}
	if x > s.max {
		s.max = x
	}
	s.pending = append(s.pending, x)
	return nil
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// makeSpace prepares for one more pending value: it makes a pass if one is due, and
// otherwise grows a full buffer. So a sketch of few values is small.
func (s *Sketch) makeSpace() error {
	if err := s.checkCount(1); err != nil {
		return err
	}
	switch {
	case len(s.pending) >= s.intake():
		s.flush()
	case len(s.pending) == cap(s.pending):
		size := min(max(2*cap(s.pending), 8), s.capacity())
		if err := checkMemory(size + len(s.centroids)); err != nil {
			return err
		}
		s.pending = append(make([]float64, 0, size), s.pending...)
	}
	if s.cache == nil {
		s.cache = new(atomic.Pointer[centroids])
	}
	s.pendingLimit = int(min(int64(cap(s.pending)), int64(s.intake()), maxCount-s.centroids.count()))
	return nil
}

func (s *Sketch) checkCount(more uint64) error {
	if s.Count()+more > maxCount { // each is below 2^63
		return fmt.Errorf("%w: more than 2^62 values", ErrTooLarge)
	}
	return nil
}

func checkMemory(nodes int) error {
	if size := uint64(nodes) * bytesPerNode; size > math.MaxInt || !memlimit.Allows(size) {
		return fmt.Errorf("%w: %d values and centroids would pass the memory limit", ErrTooLarge, nodes)
	}
	return nil
}

// enclose widens min and max for values that are about to be added.
func (s *Sketch) enclose(lowest, highest float64) {
	empty := s.Count() == 0
	if empty || lowest < s.min {
		s.min = lowest
	}
	if empty || highest > s.max {
		s.max = highest
	}
}

// flush turns the pending values into centroids.
func (s *Sketch) flush() {
	if len(s.pending) == 0 {
		return
	}
	s.passes = s.passesAfterFlush()
	s.centroids = s.withPending(s.centroids[:0])
	s.pending = s.pending[:0]
	s.pendingLimit = 0
	s.cache.Store(nil)
}

// passesAfterFlush counts as Redis does, which makes no pass over a single value.
func (s *Sketch) passesAfterFlush() uint64 {
	if len(s.pending) > 0 && s.Count() > 1 {
		return s.passes + 1
	}
	return s.passes
}

// summary returns the centroids of all values, pending ones included. The caller
// must not change them. Readers that race may each make the same pass.
func (s *Sketch) summary() centroids {
	if len(s.pending) == 0 {
		return s.centroids
	}
	if cached := s.cache.Load(); cached != nil && uint64(cached.count()) == s.Count() {
		return *cached
	}
	fresh := s.withPending(make(centroids, 0, len(s.centroids)+len(s.centroids)/8+8))
	s.cache.Store(&fresh)
	return fresh
}

// Merge adds the values that other summarises, and leaves other as it was. The
// sketches may differ in compression; s keeps its own, though no detail that other
// has lost comes back. A nil other is empty, and s itself counts its values twice.
// The only error is [ErrTooLarge], which changes nothing.
func (s *Sketch) Merge(other *Sketch) error {
	if other == nil || other.Count() == 0 {
		return nil
	}
	if err := s.checkCount(other.Count()); err != nil {
		return err
	}
	incoming := other.summary()
	if err := checkMemory(len(s.centroids) + len(s.pending) + len(incoming)); err != nil {
		return err
	}
	if other == s {
		incoming = slices.Clone(incoming) // a pass overwrites s's centroids
	}
	s.enclose(other.min, other.max)
	s.flush()
	for len(incoming) > 0 {
		n := min(len(incoming), s.intake())
		s.centroids = s.withCentroids(s.centroids[:0], incoming[:n])
		s.passes++
		incoming = incoming[n:]
	}
	return nil
}

// Count returns the number of values added. It is exact.
func (s *Sketch) Count() uint64 { return uint64(s.centroids.count()) + uint64(len(s.pending)) }

// Min returns the lowest value added, or false if there is none.
func (s *Sketch) Min() (float64, bool) { return s.min, s.Count() > 0 }

// Max returns the highest value added, or false if there is none.
func (s *Sketch) Max() (float64, bool) { return s.max, s.Count() > 0 }

// Size returns the bytes that the centroids and the buffer of pending values take.
func (s *Sketch) Size() int { return centroidSize*cap(s.centroids) + 8*cap(s.pending) }

// Clear removes every value, and keeps the compression.
func (s *Sketch) Clear() {
	s.sketchState = sketchState{compression: s.compression, centroids: s.centroids[:0], pending: s.pending[:0], cache: s.cache}
	if s.cache != nil {
		s.cache.Store(nil)
	}
}

// Clone returns a copy that shares nothing with s.
func (s *Sketch) Clone() *Sketch {
	clone := &Sketch{sketchState: s.sketchState}
	clone.centroids = slices.Clone(s.centroids)
	clone.pending = slices.Clone(s.pending)
	clone.pendingLimit = len(s.pending)
	clone.cache = new(atomic.Pointer[centroids])
	return clone
}

// String returns a short summary.
func (s sketchState) String() string {
	sketch := &Sketch{sketchState: s}
	return fmt.Sprintf("tdigest.Sketch{%d values, compression %d}", sketch.Count(), sketch.Compression())
}

// LogValue returns the same summary for log/slog.
func (s sketchState) LogValue() slog.Value { return slog.StringValue(s.String()) }
