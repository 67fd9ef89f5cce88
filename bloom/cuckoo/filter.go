package cuckoo

import (
	"fmt"
	"log/slog"
	"maps"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/view"
)

// A Filter is a cuckoo filter of fixed capacity with 16-bit fingerprints, made by [New].
//
// The zero value serves as a target for [Filter.UnmarshalBinary],
// [Filter.UnmarshalText] and [Filter.ReadFrom]; it contains nothing, and adding to it
// gives [ErrInvalid]. A Filter must not be copied: use [Filter.Clone].
type Filter struct {
	_ nocopy.Marker
	filterState
}

// A filterState holds a Filter's fields, and the methods that printing and
// encoding/json must find on a Filter that is passed by value.
//
// Invariants, unless every field is zero:
//   - The number of buckets is even, and they have at least capacity slots.
//   - Each key has its fingerprint in one of its two buckets, or is counted in the stash.
//   - The stash's counts are positive, and add up to at most capacity.
//   - n is their sum plus the slots in use.
type filterState struct {
	buckets  buckets
	capacity int
	n        int

	// The stash takes the keys that find no slot while the filter is below its capacity.
	// It stays empty but for bad luck in a tiny filter, or keys that are added many times.
	stash map[stashKey]int
}

// A stashKey is the lower index of a key's two buckets, followed by its fingerprint.
type stashKey uint64

func stashKeyOf(i, j int, fp fingerprint) stashKey {
	return stashKey(min(i, j))<<slotBits | stashKey(fp)
}

// stashEntryBytes is the size of a key and its count.
const stashEntryBytes = 16

// maxBuckets is the most that a Filter may have.
const maxBuckets = table.MaxBytes / bucketBytes

// New returns an empty filter that takes capacity keys, whatever they are. It fails with
// [ErrInvalid] unless capacity is at least 1, and with [ErrTooLarge] past the size limit or
// GOMEMLIMIT.
func New(capacity int) (*Filter, error) {
	if capacity < 1 {
		return nil, fmt.Errorf("%w: capacity %d is not at least 1", ErrInvalid, capacity)
	}
	// Seven keys to each pair of buckets fill 87.5% of the slots. Beyond that, adds slow
	// down quickly.
	const keysPerPair = 7
	pairs := (uint64(capacity) + keysPerPair - 1) / keysPerPair
	t, err := makeBuckets(2 * pairs)
	if err != nil {
		return nil, err
	}
	return &Filter{filterState: filterState{buckets: t, capacity: capacity}}, nil
}

func makeBuckets(n uint64) (buckets, error) {
	if n > maxBuckets {
		return nil, errOverMaxBytes
	}
	t, ok := table.Make[bucket](n)
	if !ok {
		return nil, errNoMemory(n * bucketBytes)
	}
	return t, nil
}

// Add inserts key. A key that is added twice is held twice, and takes two calls of
// [Filter.Delete] to remove.
//
// Add always succeeds while [Filter.Len] is below the capacity, and usually for some 10%
// more. Then it gives [ErrFull], and changes nothing.
func (f *Filter) Add(key []byte) error { return f.add(hash(key)) }

// AddString is [Filter.Add] for a string.
func (f *Filter) AddString(key string) error { return f.Add(view.Bytes(key)) }

// add puts the fingerprint in the emptier of its buckets, which keeps them level and so
// makes evictions rare.
func (f *Filter) add(h uint64) error {
	t := f.buckets
	if len(t) == 0 {
		return errZero
	}
	i, j, fp := t.locate(h)
	// Reading both buckets first lets the compiler choose with no branch.
	emptier, b, other := i, t[i], t[j]
	if other < b {
		emptier, b = j, other
	}
	if b.full() {
		return f.addToFull(i, j, fp)
	}
	t[emptier] = b.with(fp)
	f.n++
	return nil
}

// addToFull adds a fingerprint whose buckets, i and j, are both full.
func (f *Filter) addToFull(i, j int, fp fingerprint) error {
	key := stashKeyOf(i, j, fp)
	belowCapacity := f.n < f.capacity
	if belowCapacity && f.stash[key] > 0 { // the search failed before, and is not worth repeating
		f.stash[key]++
		f.n++
		return nil
	}
	freed, ok := f.buckets.freeSlot(i, j)
	switch {
	case ok:
		f.buckets[freed] = f.buckets[freed].with(fp)
	case !belowCapacity:
		return ErrFull
	case f.stash == nil:
		f.stash = map[stashKey]int{key: 1}
	default:
		f.stash[key] = 1
	}
	f.n++
	return nil
}

// Contains reports whether key is probably in the filter. False is always right, if only
// keys that were added have been deleted.
func (f *Filter) Contains(key []byte) bool {
	// This is hash(key), and then contains for a filter with no stash. Both are too large
	// to inline, and their calls would add over a quarter to the time.
	h := murmur.Start(len(key), hashSeed)
	for i := 0; i+8 <= len(key); i += 8 {
		h = murmur.Absorb(h, murmur.Word(key, i))
	}
	if len(key)%8 != 0 {
		h = murmur.Absorb(h, murmur.Tail(key))
	}
	h = murmur.Finish(h)
	if len(f.buckets) == 0 || f.stash != nil {
		return f.contains(h)
	}
	return f.buckets.hold(f.buckets.locate(h))
}

// ContainsString is [Filter.Contains] for a string.
func (f *Filter) ContainsString(key string) bool { return f.Contains(view.Bytes(key)) }

func (f *Filter) contains(h uint64) bool {
	t := f.buckets
	if len(t) == 0 {
		return false
	}
	i, j, fp := t.locate(h)
	found := t.hold(i, j, fp)
	if f.stash == nil {
		return found
	}
	return found || f.stash[stashKeyOf(i, j, fp)] > 0
}

// Delete removes key once, and reports whether it was found. Delete only keys that were
// added: a false positive would remove the key that it is mistaken for.
func (f *Filter) Delete(key []byte) bool { return f.delete(hash(key)) }

// DeleteString is [Filter.Delete] for a string.
func (f *Filter) DeleteString(key string) bool { return f.Delete(view.Bytes(key)) }

func (f *Filter) delete(h uint64) bool {
	t := f.buckets
	if len(t) == 0 {
		return false
	}
	i, j, fp := t.locate(h)
	if f.stash != nil && f.unstash(stashKeyOf(i, j, fp)) {
		return true
	}
	b, other := t[i], t[j]
	if b.match(fp) == 0 {
		i, b = j, other
	}
	slot, found := b.find(fp)
	if found {
		t[i] = b.without(slot)
		f.n--
	}
	return found
}

// unstash removes a key from the stash once, and reports whether it was there.
func (f *Filter) unstash(key stashKey) bool {
	switch count := f.stash[key]; {
	case count == 0:
		return false
	case count > 1:
		f.stash[key]--
	case len(f.stash) > 1:
		delete(f.stash, key)
	default:
		f.stash = nil // so that lookups skip it again
	}
	f.n--
	return true
}

// Len returns the number of adds, less the deletes, that have succeeded.
func (f *Filter) Len() int { return f.n }

// Size returns the bytes that the filter's fingerprints take.
func (f *Filter) Size() int { return len(f.buckets)*bucketBytes + len(f.stash)*stashEntryBytes }

// Clear removes every key and keeps the capacity.
func (f *Filter) Clear() {
	clear(f.buckets)
	f.stash = nil
	f.n = 0
}

// Clone returns a copy that shares nothing with f.
func (f *Filter) Clone() *Filter {
	clone := &Filter{filterState: f.filterState}
	clone.buckets = table.Clone(f.buckets)
	clone.stash = maps.Clone(f.stash)
	return clone
}

// String returns a short summary.
func (s filterState) String() string {
	f := &Filter{filterState: s}
	return fmt.Sprintf("cuckoo.Filter{%d of %d keys, %d bytes}", s.n, s.capacity, f.Size())
}

// LogValue returns the same summary for log/slog.
func (s filterState) LogValue() slog.Value { return slog.StringValue(s.String()) }
