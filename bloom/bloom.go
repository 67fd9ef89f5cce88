package bloom

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/view"
)

var (
	// ErrInvalid reports a capacity, error rate or span that no filter can have,
	// or an attempt to store a zero value.
	ErrInvalid = errors.New("bloom: invalid argument")
	// ErrTooLarge reports a filter of over 64 GiB, or 1 GiB on 32-bit systems, or
	// one that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("bloom: too large")
	// ErrMismatch reports two filters of different shapes.
	ErrMismatch = errors.New("bloom: filters differ in shape")
	// ErrCorrupt reports bytes that are not a whole stored filter.
	ErrCorrupt = errors.New("bloom: corrupt data")
	// ErrUnsupported reports a filter stored in another version of the format.
	ErrUnsupported = errors.New("bloom: unsupported format")
)

// A Filter is a Bloom filter of fixed size, made by [New].
//
// The zero value serves as a target for [Filter.UnmarshalBinary],
// [Filter.UnmarshalText] and [Filter.ReadFrom]; it contains nothing, and adding
// to it panics. A Filter must not be copied: use [Filter.Clone].
type Filter struct {
	_ nocopy.Marker
	filterState
}

// A filterState holds a Filter's fields, and the methods that printing and
// encoding/json must find on a Filter that is passed by value.
//
// Invariants: either every field is zero, or there are 1 to maxBlocks blocks and
// 1 to maxProbes probes. A zero value thus never reaches the assembly.
type filterState struct {
	blocks []block
	probes int     // blocks for each key
	set    isa.Set // what the kernels may use
}

// New returns an empty filter that holds capacity keys with a false-positive
// rate of at most errorRate. The same arguments give the same shape on every
// machine.
//
// It fails with [ErrInvalid] unless capacity is at least 1 and errorRate is
// below 1 and at least capacity/2^63, near which 64-bit hashes collide too
// often. It fails with [ErrTooLarge] past the size limit or GOMEMLIMIT.
func New(capacity int, errorRate float64) (*Filter, error) {
	n, probes, err := shapeFor(capacity, errorRate)
	if err != nil {
		return nil, err
	}
	blocks, err := allocate(uint64(n))
	if err != nil {
		return nil, err
	}
	return newFilter(blocks, probes), nil
}

func newFilter(blocks []block, probes int) *Filter {
	if len(blocks) == 0 {
		return new(Filter) // a copy of a zero value
	}
	return &Filter{filterState: filterState{blocks, probes, isa.Best}}
}

// allocate returns n empty blocks.
func allocate(n uint64) ([]block, error) {
	blocks, ok := table.Make[block](n)
	if !ok {
		return nil, errNoMemory(n * blockSize)
	}
	return blocks, nil
}

func errNoMemory(size uint64) error {
	return fmt.Errorf("%w: %d bytes would pass the memory limit", ErrTooLarge, size)
}

// Add inserts key. It returns false if the key was probably there already.
func (f *Filter) Add(key []byte) (added bool) { return add(f, view.String(key)) }

// AddString is [Filter.Add] for a string.
func (f *Filter) AddString(key string) (added bool) { return add(f, key) }

// AddHash is [Filter.Add] for the key whose XXH64, with seed 0, is h. A caller that
// asks many filters about one key thus hashes it once. Any other well-mixed 64-bit
// hash serves too, if the filter is given no keys by the other methods.
func (f *Filter) AddHash(h uint64) (added bool) { return addHash(f, h) }

// Contains reports whether key was probably added. False is always right.
func (f *Filter) Contains(key []byte) bool { return contains(f, view.String(key)) }

// ContainsString is [Filter.Contains] for a string.
func (f *Filter) ContainsString(key string) bool { return contains(f, key) }

// ContainsHash is [Filter.Contains] for the key whose XXH64, with seed 0, is h.
func (f *Filter) ContainsHash(h uint64) bool { return containsHash(f, h) }

// AddBatch adds keys as if one by one, and puts each result of [Filter.Add] in
// added. It panics unless added is nil or as long as keys.
func (f *Filter) AddBatch(added []bool, keys [][]byte) { addBatch(f, added, keys) }

// AddStringBatch is [Filter.AddBatch] for strings.
func (f *Filter) AddStringBatch(added []bool, keys []string) { addBatch(f, added, keys) }

// ContainsBatch puts each key's result of [Filter.Contains] in found. It
// panics unless found is as long as keys.
func (f *Filter) ContainsBatch(found []bool, keys [][]byte) { containsBatch(f, found, keys) }

// ContainsStringBatch is [Filter.ContainsBatch] for strings.
func (f *Filter) ContainsStringBatch(found []bool, keys []string) { containsBatch(f, found, keys) }

// Merge adds every key of other to f. It fails with [ErrMismatch], changing
// nothing, unless the two have the same shape, as filters made with the same
// capacity and error rate do. A nil other counts as empty.
func (f *Filter) Merge(other *Filter) error {
	if other == nil {
		return nil
	}
	if err := f.checkShape(other); err != nil {
		return err
	}
	for i := range f.blocks {
		to, from := &f.blocks[i], &other.blocks[i]
		for lane := range to {
			to[lane] |= from[lane]
		}
	}
	return nil
}

func (f *Filter) checkShape(other *Filter) error {
	if len(f.blocks) != len(other.blocks) || f.probes != other.probes {
		return fmt.Errorf("%w: %s against %s", ErrMismatch, f.shape(), other.shape())
	}
	return nil
}

// Size returns the bytes that the filter's bits take.
func (f *Filter) Size() int { return len(f.blocks) * blockSize }

// Clear removes every key and keeps the size.
func (f *Filter) Clear() { clear(f.blocks) }

// Clone returns a copy that shares nothing with f.
func (f *Filter) Clone() *Filter { return newFilter(table.Clone(f.blocks), f.probes) }

func (s filterState) shape() string {
	return fmt.Sprintf("%d bytes, %d bits set by each key", len(s.blocks)*blockSize, s.probes*lanes)
}

// String returns a short summary.
func (s filterState) String() string { return "bloom.Filter{" + s.shape() + "}" }

// LogValue returns the same summary for log/slog.
func (s filterState) LogValue() slog.Value { return slog.StringValue(s.String()) }
