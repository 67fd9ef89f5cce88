package topk

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"slices"
	"strings"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/view"
)

var (
	// ErrInvalid reports parameters that no sketch can have, or an attempt to store
	// a zero value.
	ErrInvalid = errors.New("topk: invalid argument")
	// ErrTooLarge reports a sketch past the limits in the package's documentation,
	// or one that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("topk: too large")
	// ErrCorrupt reports a payload that is damaged or incomplete.
	ErrCorrupt = errors.New("topk: corrupt data")
	// ErrWrongType reports the payload of another kind of value.
	ErrWrongType = errors.New("topk: wrong type")
	// ErrUnsupported reports a version that the package cannot read.
	ErrUnsupported = errors.New("topk: unsupported data")
)

// What [New] chooses.
const (
	defaultDepth  = 4
	defaultDecay  = 0.9
	columnsPerKey = 16
	leastWidth    = 512
)

// A Sketch finds the most frequent keys of a stream. It is made by [New] or [NewFixed].
//
// The zero value serves as a target for [Sketch.UnmarshalBinary],
// [Sketch.UnmarshalText] and [Sketch.ReadFrom]; it lists nothing, and adding to it
// panics. A Sketch must not be copied: use [Sketch.Clone].
type Sketch struct {
	_ nocopy.Marker
	sketchState
}

// A sketchState holds a Sketch's fields, and the methods that printing and
// encoding/json must find on a Sketch that is passed by value.
//
// Invariants: either every field is zero, or there are width × depth cells, and the
// width, the depth and the heap's length are each 1 to 2^32-1.
type sketchState struct {
	cells   []cell // row after row
	columns modulus
	depth   uint32
	decay   decay
	random  generator
	top     heap
}

// New returns an empty sketch that lists the k most frequent keys. It has four rows
// of 16k cells, or of 512 if that is more, and a decay of 0.9.
func New(k int) (*Sketch, error) {
	if k < 1 {
		return nil, fmt.Errorf("%w: k is %d, not at least 1", ErrInvalid, k)
	}
	if k > min(math.MaxInt, math.MaxUint32)/columnsPerKey {
		return nil, fmt.Errorf("%w: k is %d", ErrTooLarge, k)
	}
	return NewFixed(k, max(leastWidth, columnsPerKey*k), defaultDepth, defaultDecay)
}

// NewFixed returns an empty sketch of depth rows of width cells, as TOPK.RESERVE does.
// The three integers are 1 to 2^32-1. The decay is above 0 and at most 1: a key that
// finds another's count c in its cell lowers it with probability decay^c.
// The package's documentation says why 0.9, with a width of at least 512, is best.
func NewFixed(k, width, depth int, decay float64) (*Sketch, error) {
	if !inRange(uint64(k), uint64(width), uint64(depth), decay) {
		return nil, fmt.Errorf("%w: k %d, width %d, depth %d and decay %v; want integers from 1 to 2^32-1, and a decay above 0 and at most 1",
			ErrInvalid, k, width, depth, decay)
	}
	return allocate(uint64(k), uint64(width), uint64(depth), decay)
}

func inRange(k, width, depth uint64, decay float64) bool {
	return min(k, width, depth) >= 1 && max(k, width, depth) <= math.MaxUint32 && decay > 0 && decay <= 1
}

// allocate returns an empty sketch for parameters that are in range.
func allocate(k, width, depth uint64, decay float64) (*Sketch, error) {
	cells := width * depth
	size := cells*cellSize + k*bytesPerPlace
	if cells > table.MaxBytes/cellSize || size > table.MaxBytes {
		return nil, fmt.Errorf("%w: the sketch needs over %d GiB", ErrTooLarge, table.MaxBytes>>30)
	}
	if !memlimit.Allows(size) {
		return nil, fmt.Errorf("%w: %d bytes would pass the memory limit", ErrTooLarge, size)
	}
	return &Sketch{sketchState: sketchState{
		cells:   table.MustMake[cell](int(cells)),
		columns: newModulus(uint32(width)),
		depth:   uint32(depth),
		decay:   newDecay(decay),
		top:     newHeap(int(k)),
	}}, nil
}

// Add counts n occurrences of key. If that lifts the key into a full list, Add returns
// the key that it pushed out, and true. Counts stop at 2^32-1, and the time taken has a
// bound that does not depend on n.
func (s *Sketch) Add(key []byte, n uint32) (evicted string, ok bool) {
	if s.depth == 0 {
		panic("topk: Add on a zero Sketch; make it with New")
	}
	fingerprint, count := s.count(isa.Best, key, n)
	// With n = 1 the draw nearly always rules admission out, so it is tested first.
	if u := s.random.float64(); u*entrenched < float64(n) && count == 0 && s.admits() {
		count = s.admit(key, fingerprint, n, u)
	}
	if count < s.top.rootCount() {
		return "", false
	}
	return s.top.put(view.String(key), fingerprint, count)
}

// AddString is [Sketch.Add] for a string.
func (s *Sketch) AddString(key string, n uint32) (evicted string, ok bool) {
	return s.Add(view.Bytes(key), n)
}

// Estimate returns about how often key has occurred, whether it is listed or not. The
// estimate is too high only if two keys share a 32-bit fingerprint and a cell. It is
// close for a frequent key, and often 0 for a rare one.
//
// As in Redis, a listed key whose cells have decayed below the list's threshold gives
// 0. [Sketch.All] has the count from when it last occurred.
func (s *Sketch) Estimate(key []byte) uint32 {
	if s.depth == 0 {
		return 0
	}
	fingerprint, count := s.lookUp(key)
	if count < s.top.rootCount() && s.top.find(view.String(key), fingerprint) != none {
		return 0
	}
	return count
}

// EstimateString is [Sketch.Estimate] for a string.
func (s *Sketch) EstimateString(key string) uint32 { return s.Estimate(view.Bytes(key)) }

// Contains reports whether key has one of the k places. While there are places to
// spare, a key may have one with a count of 0, which [Sketch.All] leaves out.
func (s *Sketch) Contains(key []byte) bool {
	return s.depth > 0 && s.top.find(view.String(key), fingerprintOf(key)) != none
}

// ContainsString is [Sketch.Contains] for a string.
func (s *Sketch) ContainsString(key string) bool { return s.Contains(view.Bytes(key)) }

// All yields the listed keys with their estimated counts, highest first, and keys of
// equal count in byte order. A loop sorts a copy of the list when it starts, and so
// does not see later writes.
func (s *Sketch) All() iter.Seq2[string, uint32] {
	type counted struct {
		key   string
		count uint32
	}
	return func(yield func(string, uint32) bool) {
		list := make([]counted, 0, s.Len())
		for _, p := range s.top.places {
			if p.count > 0 {
				list = append(list, counted{s.top.entries[p.entry].key, p.count})
			}
		}
		slices.SortFunc(list, func(a, b counted) int {
			return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.key, b.key))
		})
		for _, c := range list {
			if !yield(c.key, c.count) {
				return
			}
		}
	}
}

// Len returns the number of keys that [Sketch.All] yields. It takes O(k) time.
func (s *Sketch) Len() (n int) {
	for _, p := range s.top.places {
		if p.count > 0 {
			n++
		}
	}
	return n
}

// Info holds the figures of TOPK.INFO, which are the arguments of [NewFixed].
type Info struct {
	K, Width, Depth int
	Decay           float64
}

// Info returns what TOPK.INFO would report.
func (s *Sketch) Info() Info {
	return Info{K: len(s.top.places), Width: int(s.columns.divisor), Depth: int(s.depth), Decay: s.decay.base}
}

// Size returns about the bytes that the cells and the list take, with its keys.
func (s *Sketch) Size() int {
	size := cellSize*len(s.cells) + bytesPerPlace*len(s.top.places)
	for i := range s.top.entries {
		size += len(s.top.entries[i].key)
	}
	return size
}

// Clear forgets every key. The sketch then behaves as a new one does.
func (s *Sketch) Clear() {
	clear(s.cells)
	s.random = 0
	s.top.clear()
}

// Clone returns a copy that shares nothing with s, and makes the same random choices.
func (s *Sketch) Clone() *Sketch {
	clone := &Sketch{sketchState: s.sketchState}
	clone.cells = table.Clone(s.cells)
	clone.top = s.top.clone()
	return clone
}

// String returns a short summary.
func (s sketchState) String() string {
	sketch := &Sketch{sketchState: s}
	return fmt.Sprintf("topk.Sketch{%d of %d keys, %d rows of %d cells}", sketch.Len(), len(s.top.places), s.depth, s.columns.divisor)
}

// LogValue returns the same summary for log/slog.
func (s sketchState) LogValue() slog.Value { return slog.StringValue(s.String()) }
