package cuckoo

import (
	"fmt"
	"log/slog"
	"math/bits"
	"slices"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/view"
)

// The server's limits.
const (
	maxCapacity   = 1 << 30
	maxBucketSize = 255
	maxIterations = 65535
	maxExpansion  = 32768
	maxLayers     = 65535
)

// A Config holds the arguments of CF.RESERVE. No field has a default; the server's are a
// BucketSize of 2, MaxIterations of 20 and an Expansion of 1.
type Config struct {
	// Capacity is the slots of the first layer, from twice BucketSize to 2^30. The number
	// of buckets is rounded up to a power of two. Not all slots can be filled: with the
	// server's defaults, about 58%.
	Capacity int
	// BucketSize is 1 to 255 slots. Larger buckets fill further, but each full layer adds
	// about BucketSize × 0.8% to the rate of false positives. Sizes 2 and 4 are fastest.
	BucketSize int
	// MaxIterations is how many fingerprints an add may move, 1 to 65,535, before the
	// layer counts as full.
	MaxIterations int
	// Expansion is how many times larger each layer is than the one before, up to 32,768,
	// and is rounded up to a power of two. With 0 the filter never grows.
	Expansion int
}

func (c Config) check() error {
	switch {
	case c.BucketSize < 1 || c.BucketSize > maxBucketSize:
		return fmt.Errorf("%w: bucket size %d is not between 1 and %d", ErrInvalid, c.BucketSize, maxBucketSize)
	case c.Capacity < 2*c.BucketSize || c.Capacity > maxCapacity:
		return fmt.Errorf("%w: capacity %d is not between %d and 2^30", ErrInvalid, c.Capacity, 2*c.BucketSize)
	case c.MaxIterations < 1 || c.MaxIterations > maxIterations:
		return fmt.Errorf("%w: %d iterations are not between 1 and %d", ErrInvalid, c.MaxIterations, maxIterations)
	case c.Expansion < 0 || c.Expansion > maxExpansion:
		return fmt.Errorf("%w: expansion %d is not between 0 and %d", ErrInvalid, c.Expansion, maxExpansion)
	}
	return nil
}

// A Scalable is a cuckoo filter that grows, and is bit for bit RedisBloom's. It is made by
// [NewScalable], [NewScalableWith] or [FromChunks].
//
// The zero value serves as a target for [Scalable.UnmarshalBinary],
// [Scalable.UnmarshalText] and [Scalable.ReadFrom]; it contains nothing, and adding to it
// gives [ErrInvalid]. A Scalable must not be copied: use [Scalable.Clone].
type Scalable struct {
	_ nocopy.Marker
	scalableState
}

// A scalableState holds a Scalable's fields, and the methods that printing and
// encoding/json must find on a Scalable that is passed by value.
//
// Invariants, unless every field is zero:
//   - There are 1 to maxLayers layers, of one bucket size and at most table.MaxBytes
//     together. Each has expansion times the buckets of the one before.
//   - expansion is a power of two, or 0.
//   - n is the slots in use.
type scalableState struct {
	layers     []layer // oldest first
	n          int
	deletes    uint64 // since the last compaction
	iterations int
	expansion  int
}

// NewScalable returns an empty filter whose first layer takes capacity distinct keys, 1 to
// 900 million, and whose further layers double. It errs on at most 3% of strangers at that
// capacity, and on 3% more for each doubling.
//
// That is a [Config] with a ninth more slots than keys, a BucketSize of 4, MaxIterations of
// 500 and an Expansion of 2. The server's defaults start a second layer at about half the
// capacity, and never a larger one, so that errors grow in step with the keys.
func NewScalable(capacity int) (*Scalable, error) {
	const most = 900_000_000
	if capacity < 1 || capacity > most {
		return nil, fmt.Errorf("%w: capacity %d is not between 1 and %d", ErrInvalid, capacity, most)
	}
	const spare = 64 // for the bad luck that a small layer may have
	return NewScalableWith(Config{Capacity: capacity + capacity/9 + spare, BucketSize: 4, MaxIterations: 500, Expansion: 2})
}

// NewScalableWith returns the empty filter that CF.RESERVE makes. It fails with
// [ErrInvalid] where the server would, and with [ErrTooLarge] past the size limit or
// GOMEMLIMIT.
func NewScalableWith(c Config) (*Scalable, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	s := new(Scalable)
	s.iterations = c.MaxIterations
	if c.Expansion > 0 {
		s.expansion = int(ceilPowerOfTwo(uint64(c.Expansion)))
	}
	if err := s.push(ceilPowerOfTwo(uint64(c.Capacity/c.BucketSize)), c.BucketSize); err != nil {
		return nil, err
	}
	return s, nil
}

// ceilPowerOfTwo rounds up an n of at least 1.
func ceilPowerOfTwo(n uint64) uint64 { return 1 << bits.Len64(n-1) }

// push allocates an empty layer as the newest.
func (s *Scalable) push(buckets uint64, bucketSize int) error {
	size := buckets * uint64(bucketSize)
	if size > table.MaxBytes-uint64(s.Size()) {
		return errOverMaxBytes
	}
	slots, ok := table.Make[byte](size)
	if !ok {
		return errNoMemory(size)
	}
	s.layers = append(s.layers, layer{slots, buckets - 1, bucketSize})
	return nil
}

// Add inserts key, as CF.ADD does. A key that is added twice is held twice, and takes two
// calls of [Scalable.Delete] to remove. An error changes nothing.
//
// It gives [ErrTooLarge] if the filter would grow past its limits or GOMEMLIMIT, and
// [ErrFull] if its Expansion is 0.
//
// A layer holds a key only as often as two buckets have slots, so one key could make the
// filter grow without end. Add gives ErrFull instead, once the filter would have over 32
// times the slots of its first layer, and over 32 for each key.
func (s *Scalable) Add(key []byte) error { return s.add(hash(key)) }

// AddString is [Scalable.Add] for a string.
func (s *Scalable) AddString(key string) error { return s.Add(view.Bytes(key)) }

func (s *Scalable) add(h uint64) error {
	fp := byteFingerprint(h)
	for i := len(s.layers) - 1; i >= 0; i-- {
		if s.layers[i].place(h, fp) {
			s.n++
			return nil
		}
	}
	return s.addToFull(h, fp)
}

// addToFull adds a fingerprint whose buckets are full in every layer.
func (s *Scalable) addToFull(h uint64, fp byte) error {
	if len(s.layers) == 0 {
		return errZero
	}
	if !s.newest().evict(h, fp, s.iterations) {
		if err := s.growFor(h, fp); err != nil {
			return err
		}
		s.newest().place(h, fp)
	}
	s.n++
	return nil
}

func (s *Scalable) newest() *layer { return &s.layers[len(s.layers)-1] }

// maxWaste bounds the slots that a repeated key may make a filter take, for each key or
// each slot of the first layer. With an expansion of 1 it is the server's own limit.
const maxWaste = 32

var errRepeated = fmt.Errorf("%w: one key was added too many times", ErrFull)

// growFor adds a layer for a fingerprint that fits in none.
func (s *Scalable) growFor(h uint64, fp byte) error {
	if s.expansion == 0 {
		return ErrFull
	}
	last := s.newest()
	grown := uint64(s.Size()) + uint64(len(last.slots))*uint64(s.expansion)
	wasteful := grown > maxWaste*uint64(max(s.n, len(s.layers[0].slots)))
	if copies, slots := last.count(h, fp); copies == slots && wasteful {
		return errRepeated
	}
	if len(s.layers) == maxLayers {
		return fmt.Errorf("%w: no layer can follow the first %d", ErrTooLarge, maxLayers)
	}
	return s.push((last.mask+1)*uint64(s.expansion), last.bucketSize)
}

// Contains reports whether key is probably in the filter. False is always right, if only
// keys that were added have been deleted.
func (s *Scalable) Contains(key []byte) bool {
	// This is hash(key), and then contains for one layer. Their two calls and the loop
	// over layers would add a quarter to the time.
	h := murmur.Start(len(key), hashSeed)
	for i := 0; i+8 <= len(key); i += 8 {
		h = murmur.Absorb(h, murmur.Word(key, i))
	}
	if len(key)%8 != 0 {
		h = murmur.Absorb(h, murmur.Tail(key))
	}
	h = murmur.Finish(h)
	if len(s.layers) != 1 {
		return s.contains(h)
	}
	l, fp := &s.layers[0], byteFingerprint(h)
	switch l.bucketSize {
	case 2:
		return l.matchTwo(h, partnerOf(h, fp), fp) != 0
	case 4:
		return l.matchFour(h, partnerOf(h, fp), fp) != 0
	}
	return s.contains(h)
}

// ContainsString is [Scalable.Contains] for a string.
func (s *Scalable) ContainsString(key string) bool { return s.Contains(view.Bytes(key)) }

func (s *Scalable) contains(h uint64) bool {
	layers := s.layers
	if len(layers) == 0 {
		return false
	}
	fp := byteFingerprint(h)
	partner := partnerOf(h, fp)
	// At the common sizes no branch depends on a slot, so the cache misses of all layers
	// overlap.
	var matches uint64
	switch layers[0].bucketSize {
	case 2:
		for i := range layers {
			matches |= layers[i].matchTwo(h, partner, fp)
		}
	case 4:
		for i := range layers {
			matches |= layers[i].matchFour(h, partner, fp)
		}
	default:
		_, slot := s.find(h, fp)
		return slot >= 0
	}
	return matches != 0
}

// find returns the first slot that holds fp, newest layer first, or a slot of -1.
func (s *Scalable) find(h uint64, fp byte) (l *layer, slot int) {
	for i := len(s.layers) - 1; i >= 0; i-- {
		l = &s.layers[i]
		if slot := l.find(h, fp, fp); slot >= 0 {
			return l, slot
		}
	}
	return nil, -1
}

// Count returns how many times key is in the filter, as CF.COUNT does. Like Contains, it
// may count other keys too. Unlike the server, it counts no slot twice.
func (s *Scalable) Count(key []byte) (n int) {
	h := hash(key)
	for i := range s.layers {
		matches, _ := s.layers[i].count(h, byteFingerprint(h))
		n += matches
	}
	return n
}

// CountString is [Scalable.Count] for a string.
func (s *Scalable) CountString(key string) int { return s.Count(view.Bytes(key)) }

// Delete removes key once, as CF.DEL does, and reports whether it was found. Delete only
// keys that were added: a false positive would remove the key that it is mistaken for.
//
// When the deletes have come to a tenth of the keys, a filter of several layers compacts
// its newest, which takes time in proportion to their size.
func (s *Scalable) Delete(key []byte) bool { return s.delete(hash(key)) }

// DeleteString is [Scalable.Delete] for a string.
func (s *Scalable) DeleteString(key string) bool { return s.Delete(view.Bytes(key)) }

// delete must try the newest layer first. The slot that it frees may be another key's, which
// from then on relies on this key's slot. Keys that share buckets in one layer also do in
// every smaller one, but not in every larger one.
func (s *Scalable) delete(h uint64) bool {
	l, slot := s.find(h, byteFingerprint(h))
	if slot < 0 {
		return false
	}
	l.slots[slot] = free
	s.n--
	s.deletes++
	if len(s.layers) > 1 && s.deletes > uint64(s.n/10) {
		s.compact(false)
	}
	return true
}

// Compact moves fingerprints to free slots of older layers, and drops the newest layers if
// that empties them, as CF.COMPACT does.
func (s *Scalable) Compact() { s.compact(true) }

// compact stops at the first layer that it cannot empty, unless it is to visit all.
func (s *Scalable) compact(all bool) {
	for i := len(s.layers) - 1; i >= 1; i-- {
		emptied := s.layers[i].drain(s.layers[:i])
		if emptied && i == len(s.layers)-1 {
			s.truncate(i)
		}
		if !emptied && !all {
			break
		}
	}
	s.deletes = 0
}

// truncate keeps the oldest n layers, and lets go of the others' memory.
func (s *Scalable) truncate(n int) { s.layers = slices.Delete(s.layers, n, len(s.layers)) }

// Info holds the figures of CF.INFO.
type Info struct {
	Size          int    // the bytes that the server counts: those of the slots, and its overhead
	Buckets       int    // of the first layer
	Filters       int    // layers
	Items         int    // the same as Len
	Deletes       uint64 // since the last compaction
	BucketSize    int
	Expansion     int
	MaxIterations int
}

// Info returns what CF.INFO would report.
func (s *Scalable) Info() Info {
	if len(s.layers) == 0 {
		return Info{}
	}
	const filterOverhead, layerOverhead = 40, 16 // in RedisBloom 8.8
	return Info{
		Size:          s.Size() + filterOverhead + layerOverhead*len(s.layers),
		Buckets:       int(s.layers[0].mask + 1),
		Filters:       len(s.layers),
		Items:         s.n,
		Deletes:       s.deletes,
		BucketSize:    s.layers[0].bucketSize,
		Expansion:     s.expansion,
		MaxIterations: s.iterations,
	}
}

// Len returns the number of adds, less the deletes, that have succeeded.
func (s *Scalable) Len() int { return s.n }

// Size returns the bytes that the filter's slots take.
func (s *Scalable) Size() (n int) {
	for i := range s.layers {
		n += len(s.layers[i].slots)
	}
	return n
}

// Clear removes every key, and every layer but the first.
func (s *Scalable) Clear() {
	if len(s.layers) > 0 {
		s.truncate(1)
		clear(s.layers[0].slots)
	}
	s.n = 0
	s.deletes = 0
}

// Clone returns a copy that shares nothing with s.
func (s *Scalable) Clone() *Scalable {
	clone := &Scalable{scalableState: s.scalableState}
	clone.layers = slices.Clone(s.layers)
	for i := range clone.layers {
		clone.layers[i].slots = table.Clone(s.layers[i].slots)
	}
	return clone
}

// String returns a short summary.
func (s scalableState) String() string {
	size := (&Scalable{scalableState: s}).Size()
	return fmt.Sprintf("cuckoo.Scalable{%d keys, %d layers, %d bytes}", s.n, len(s.layers), size)
}

// LogValue returns the same summary for log/slog.
func (s scalableState) LogValue() slog.Value { return slog.StringValue(s.String()) }
