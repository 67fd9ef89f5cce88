package scalable

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/view"
)

var (
	// ErrInvalid reports parameters that no filter can have, or an attempt to
	// add to or store a zero value.
	ErrInvalid = errors.New("scalable: invalid argument")
	// ErrFull reports a new key for a filter that is at its capacity and may not grow.
	ErrFull = errors.New("scalable: filter is full")
	// ErrTooLarge reports a filter past the limits in the package's documentation,
	// or one that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("scalable: too large")
	// ErrCorrupt reports a payload or chunks that are damaged or incomplete.
	ErrCorrupt = errors.New("scalable: corrupt data")
	// ErrWrongType reports the payload of another kind of value.
	ErrWrongType = errors.New("scalable: wrong type")
	// ErrUnsupported reports a version or an option that the package cannot read.
	ErrUnsupported = errors.New("scalable: unsupported data")
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// The bits of a filter's options.
const (
	unrounded  = 1 // sizes are not powers of two
	wideHashes = 4 // MurmurHash64A, not MurmurHash2
	neverGrows = 8
)

// A Filter is a growing Bloom filter, made by [New], [NewFixed] or [FromChunks].
//
// The zero value serves as a target for [Filter.UnmarshalBinary],
// [Filter.UnmarshalText] and [Filter.ReadFrom]; it contains nothing, and adding to
// it gives [ErrInvalid]. A Filter must not be copied: use [Filter.Clone].
type Filter struct {
	_ nocopy.Marker
	filterState
}

// A filterState holds a Filter's fields, and the methods that printing and
// encoding/json must find on a Filter that is passed by value.
//
// Invariants, unless every field is zero:
//   - There are 1 to maxLayers layers, of at most table.MaxBytes together.
//   - Only the newest layer ever changes.
//   - expansion is at most maxExpansion, and 0 only if options has neverGrows.
type filterState struct {
	layers    []layer // oldest first
	options   uint64
	expansion uint64
}

func newFilter(options, expansion uint64) *Filter {
	return &Filter{filterState: filterState{options: options, expansion: expansion}}
}

// New returns an empty filter, as BF.RESERVE does. Its first layer takes capacity
// keys, 1 to 2^30, and each further one expansion times as many, up to 32,768;
// 2 is the server's default. With expansion 0 it never grows. The error rate is
// above 0 and at most 0.25.
func New(capacity int, errorRate float64, expansion int) (*Filter, error) {
	f := newFilter(unrounded|wideHashes, uint64(expansion))
	firstRate := errorRate * tightening // with those that follow, it adds up to errorRate
	if expansion == 0 {
		f.options |= neverGrows
		firstRate = errorRate
	}
	switch {
	case capacity < 1 || capacity > maxCapacity:
		return nil, fmt.Errorf("%w: capacity %d is not between 1 and 2^30", ErrInvalid, capacity)
	case !(firstRate > 0 && errorRate <= maxErrorRate):
		return nil, fmt.Errorf("%w: error rate %v is not above 0 and at most %v", ErrInvalid, errorRate, maxErrorRate)
	case expansion < 0 || expansion > maxExpansion:
		return nil, fmt.Errorf("%w: expansion %d is not between 0 and %d", ErrInvalid, expansion, maxExpansion)
	}
	if err := f.push(plan(uint64(capacity), firstRate)); err != nil {
		return nil, err
	}
	return f, nil
}

// NewFixed returns an empty filter of so many bits, rounded up to a multiple of
// 64, in which each key sets hashes of them, 1 to 1,024. It never grows and never
// refuses a key; its error rate just climbs. So that Redis treats it alike, the
// capacity that it reports is its number of bits.
func NewFixed(bits uint64, hashes int) (*Filter, error) {
	if bits < 1 || hashes < 1 || hashes > maxFixedHashes {
		return nil, fmt.Errorf("%w: %d bits and %d hashes; want at least 1 bit and 1 to %d hashes",
			ErrInvalid, bits, hashes, maxFixedHashes)
	}
	f := newFilter(unrounded|wideHashes|neverGrows, 0)
	if err := f.push(planFixed(bits, hashes)); err != nil {
		return nil, err
	}
	return f, nil
}

// push allocates l as the newest layer.
func (f *Filter) push(l layer) error {
	size := l.bits / 8
	if size > table.MaxBytes-uint64(f.Size()) {
		return errOverMaxBytes
	}
	data, ok := table.Make[byte](size)
	if !ok {
		return fmt.Errorf("%w: a layer of %d bytes would pass the memory limit", ErrTooLarge, size)
	}
	l.attach(data)
	f.layers = append(f.layers, l)
	return nil
}

var errOverMaxBytes = fmt.Errorf("%w: the filter needs over %d GiB", ErrTooLarge, table.MaxBytes>>30)

// grow adds the layer that follows a full one.
func (f *Filter) grow() error {
	if f.options&neverGrows != 0 {
		return fmt.Errorf("%w: it holds %d keys and may not grow", ErrFull, f.items())
	}
	last := &f.layers[len(f.layers)-1]
	rate := last.errorRate * tightening
	if len(f.layers) >= maxLayers || rate == 0 {
		return fmt.Errorf("%w: no layer can follow the first %d", ErrTooLarge, len(f.layers))
	}
	// A full layer's capacity is at most its bits, so this cannot overflow.
	return f.push(plan(last.capacity*f.expansion, rate))
}

// Add inserts key. It returns false if the key was probably there already. A new
// key that does not fit gives [ErrFull], or [ErrTooLarge] if the filter would grow
// past its limits or GOMEMLIMIT, and changes nothing.
func (f *Filter) Add(key []byte) (added bool, err error) { return f.add(f.hash(key), 0) }

// AddString is [Filter.Add] for a string.
func (f *Filter) AddString(key string) (added bool, err error) { return f.Add(view.Bytes(key)) }

// add inserts a key that is known to be in none of the first skip layers.
func (f *Filter) add(h hash, skip int) (added bool, err error) {
	newest := len(f.layers) - 1
	if newest < 0 {
		return false, errZero
	}
	for i := newest - 1; i >= skip; i-- {
		if f.layers[i].has(h) {
			return false, nil
		}
	}
	l := &f.layers[newest]
	if l.items >= l.capacity {
		if l.has(h) {
			return false, nil
		}
		if err := f.grow(); err != nil {
			return false, err
		}
		l = &f.layers[newest+1]
	}
	return l.add(h), nil
}

var errZero = fmt.Errorf("%w: the filter is a zero value; make it with New", ErrInvalid)

// Contains reports whether key was probably added. False is always right.
func (f *Filter) Contains(key []byte) bool {
	h := f.hash(key)
	for i := len(f.layers) - 1; i >= 0; i-- { // the newest layers hold most keys
		if f.layers[i].has(h) {
			return true
		}
	}
	return false
}

// ContainsString is [Filter.Contains] for a string.
func (f *Filter) ContainsString(key string) bool { return f.Contains(view.Bytes(key)) }

// Info holds the figures of BF.INFO.
type Info struct {
	Capacity  uint64 // the keys that the present layers take
	Size      int    // the bytes that the server counts: those of the bits, and its overhead
	Filters   int    // layers
	Items     uint64 // the keys that Add reported as new
	Expansion int    // 0 if the filter never grows
}

// Info returns what BF.INFO would report.
func (f *Filter) Info() Info {
	const filterOverhead, layerOverhead = 32, 64 // in RedisBloom 8.8
	info := Info{Size: f.Size() + filterOverhead + layerOverhead*len(f.layers), Filters: len(f.layers), Items: f.items()}
	for i := range f.layers {
		info.Capacity += f.layers[i].capacity
	}
	if f.options&neverGrows == 0 {
		info.Expansion = int(f.expansion)
	}
	return info
}

func (f *Filter) items() (n uint64) {
	for i := range f.layers {
		n += f.layers[i].items
	}
	return n
}

// Size returns the bytes that the filter's bits take.
func (f *Filter) Size() (n int) {
	for i := range f.layers {
		n += len(f.layers[i].data)
	}
	return n
}

// Clear removes every key, and every layer but the first.
func (f *Filter) Clear() {
	if len(f.layers) > 0 {
		f.layers = []layer{f.layers[0]}
		f.layers[0].items = 0
		clear(f.layers[0].data)
	}
}

// Clone returns a copy that shares nothing with f.
func (f *Filter) Clone() *Filter {
	clone := newFilter(f.options, f.expansion)
	clone.layers = slices.Clone(f.layers)
	for i := range clone.layers {
		clone.layers[i].data = table.Clone(f.layers[i].data)
	}
	return clone
}

// String returns a short summary.
func (s filterState) String() string {
	f := &Filter{filterState: s}
	return fmt.Sprintf("scalable.Filter{%d keys, %d layers, %d bytes}", f.items(), len(f.layers), f.Size())
}

// LogValue returns the same summary for log/slog.
func (s filterState) LogValue() slog.Value { return slog.StringValue(s.String()) }
