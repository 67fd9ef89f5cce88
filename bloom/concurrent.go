package bloom

import (
	"io"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/internal/view"
)

// A Concurrent is a [Filter] whose methods any number of goroutines may call at
// once, without locks. It sets the same bits and is stored as the same bytes.
//
// Once Add has returned, every goroutine finds the key. Racing Adds of one key
// may both report it new. A method that reads the whole filter sees every key
// added before it began, and perhaps some added meanwhile.
//
// The zero value serves as a target for [Concurrent.UnmarshalBinary],
// [Concurrent.UnmarshalText] and [Concurrent.ReadFrom]; it contains nothing, and
// adding to it panics. While it gets its first filter, no other goroutine may print
// it or call MarshalText. A Concurrent must not be copied: use [Concurrent.Clone].
type Concurrent struct {
	_ nocopy.Marker
	concurrentState
}

// A concurrentState is to a Concurrent what a filterState is to a Filter. Its value
// methods copy it with a plain read, so it is written only once, and decoders swap
// filters one step further on.
type concurrentState struct {
	slot atomic.Value // nil, or an *atomic.Pointer[Filter] that is not nil itself
}

// NewConcurrent is [New] for a Concurrent.
func NewConcurrent(capacity int, errorRate float64) (*Concurrent, error) {
	f, err := New(capacity, errorRate)
	if err != nil {
		return nil, err
	}
	return newConcurrent(f), nil
}

func newConcurrent(f *Filter) *Concurrent {
	c := new(Concurrent)
	c.store(f)
	return c
}

// unsized stands in for the filter of a zero Concurrent.
var unsized Filter

// load returns the present filter, whose lanes may only be written atomically.
func (s *concurrentState) load() *Filter {
	if slot, ok := s.slot.Load().(*atomic.Pointer[Filter]); ok {
		return slot.Load()
	}
	return &unsized
}

func (s *concurrentState) store(f *Filter) {
	if s.slot.Load() == nil {
		slot := new(atomic.Pointer[Filter])
		slot.Store(f)
		s.slot.CompareAndSwap(nil, slot) // another decoder may be first
	}
	s.slot.Load().(*atomic.Pointer[Filter]).Store(f)
}

// Add inserts key. It returns false if the key was probably there already.
func (c *Concurrent) Add(key []byte) (added bool) { return c.AddHash(xxhash.Sum64(key)) }

// AddString is [Concurrent.Add] for a string.
func (c *Concurrent) AddString(key string) (added bool) { return c.AddHash(xxhash.Sum64String(key)) }

// AddHash is like [Filter.AddHash].
func (c *Concurrent) AddHash(h uint64) (added bool) { return addShared(c.load(), h) }

// Contains reports whether key was probably added. False is always right.
func (c *Concurrent) Contains(key []byte) bool { return c.ContainsString(view.String(key)) }

// ContainsString is [Concurrent.Contains] for a string.
func (c *Concurrent) ContainsString(key string) bool {
	f := c.load()
	if f.kernelsMayShare() {
		return f.ContainsString(key)
	}
	return containsShared(f, xxhash.Sum64String(key))
}

// ContainsHash is like [Filter.ContainsHash].
func (c *Concurrent) ContainsHash(h uint64) bool {
	f := c.load()
	if f.kernelsMayShare() {
		return f.ContainsHash(h)
	}
	return containsShared(f, h)
}

// AddBatch is like [Filter.AddBatch]. Other goroutines see the keys one by one.
func (c *Concurrent) AddBatch(added []bool, keys [][]byte) { addBatchShared(c.load(), added, keys) }

// AddStringBatch is [Concurrent.AddBatch] for strings.
func (c *Concurrent) AddStringBatch(added []bool, keys []string) {
	addBatchShared(c.load(), added, keys)
}

// ContainsBatch is like [Filter.ContainsBatch].
func (c *Concurrent) ContainsBatch(found []bool, keys [][]byte) {
	containsBatchShared(c.load(), found, keys)
}

// ContainsStringBatch is [Concurrent.ContainsBatch] for strings.
func (c *Concurrent) ContainsStringBatch(found []bool, keys []string) {
	containsBatchShared(c.load(), found, keys)
}

// Merge is like [Filter.Merge]. Nothing may write to other meanwhile.
func (c *Concurrent) Merge(other *Filter) error {
	if other == nil {
		return nil
	}
	f := c.load()
	if err := f.checkShape(other); err != nil {
		return err
	}
	for i := range f.blocks {
		for lane, mask := range &other.blocks[i] {
			setShared(&f.blocks[i][lane], mask)
		}
	}
	return nil
}

// Estimate is like [Filter.Estimate].
func (c *Concurrent) Estimate() uint64 { return c.load().Estimate() }

// ErrorRate is like [Filter.ErrorRate].
func (c *Concurrent) ErrorRate() float64 { return c.load().ErrorRate() }

// Size returns the bytes that the filter's bits take.
func (c *Concurrent) Size() int { return c.load().Size() }

// Clear removes every key and keeps the size. A key added meanwhile may be
// removed too.
func (c *Concurrent) Clear() {
	f := c.load()
	for i := range f.blocks {
		for lane := range lanes {
			atomic.StoreUint64(&f.blocks[i][lane], 0)
		}
	}
}

// Clone returns a copy that shares nothing with c.
func (c *Concurrent) Clone() *Concurrent { return newConcurrent(c.Snapshot()) }

// Snapshot returns a copy as a plain Filter, which is faster to add to and can be
// merged into another filter. It has every key that was added before the call.
func (c *Concurrent) Snapshot() *Filter {
	f := c.load()
	blocks := table.MustMake[block](len(f.blocks))
	copyShared(blocks, f.blocks)
	return newFilter(blocks, f.probes)
}

// String returns a short summary.
func (s concurrentState) String() string { return "bloom.Concurrent{" + s.load().shape() + "}" }

// LogValue returns the same summary for log/slog.
func (s concurrentState) LogValue() slog.Value { return slog.StringValue(s.String()) }

// MarshalText returns the bytes of [Concurrent.MarshalBinary] in base64, which is how
// encoding/json stores the filter.
func (s concurrentState) MarshalText() ([]byte, error) {
	return textform.Marshal(&Concurrent{concurrentState: s})
}

// UnmarshalText is [Concurrent.UnmarshalBinary] for the result of MarshalText.
func (c *Concurrent) UnmarshalText(text []byte) error { return textform.Unmarshal(c, text, ErrCorrupt) }

// MarshalBinary is like [Filter.MarshalBinary].
func (c *Concurrent) MarshalBinary() ([]byte, error) { return c.AppendBinary(nil) }

// AppendBinary appends the bytes of [Concurrent.MarshalBinary] to dst.
func (c *Concurrent) AppendBinary(dst []byte) ([]byte, error) {
	return appendStream(dst, c, c.Size()+filterOverhead)
}

// WriteTo is like [Filter.WriteTo], but passes the bits through a small buffer,
// so that the checksum holds while other goroutines add keys.
func (c *Concurrent) WriteTo(w io.Writer) (int64, error) { return c.load().writeTo(w, putCopies) }

// UnmarshalBinary is like [Filter.UnmarshalBinary]. Other goroutines see the
// old filter or the new one, never a mixture.
func (c *Concurrent) UnmarshalBinary(data []byte) error {
	f, err := unmarshalFilter(data)
	if err == nil {
		c.store(f)
	}
	return err
}

// ReadFrom is like [Filter.ReadFrom]. Other goroutines see the old filter or
// the new one, never a mixture.
func (c *Concurrent) ReadFrom(r io.Reader) (int64, error) {
	f, n, err := readFilter(r)
	if err == nil {
		c.store(f)
	}
	return n, err
}

// setShared sets the bits of mask, and reports whether any was clear. It looks
// first, since even a write that changes nothing takes the cache line from
// every other core.
func setShared(lane *uint64, mask uint64) (fresh bool) {
	if atomic.LoadUint64(lane)&mask == mask {
		return false
	}
	atomic.OrUint64(lane, mask)
	return true
}

func copyShared(dst, src []block) {
	for i := range dst {
		for lane := range lanes {
			dst[i][lane] = atomic.LoadUint64(&src[i][lane])
		}
	}
}

func addShared(f *Filter, h uint64) (added bool) {
	f.mustHaveSize()
	for range f.probes {
		// Whether one lane has its bit is a coin toss, so only the block as a
		// whole is worth a branch.
		b, p := f.blockOf(h), patternOf(h)
		if !b.hasShared(p) {
			for lane := range lanes {
				atomic.OrUint64(&b[lane], 1<<p.bit(lane))
			}
			added = true
		}
		h = rehash(h)
	}
	return added
}

func (b *block) hasShared(p pattern) bool {
	all := uint64(1)
	for lane := range lanes {
		all &= atomic.LoadUint64(&b[lane]) >> p.bit(lane)
	}
	return all != 0
}

// kernelsMayShare reports whether lookups can run a Filter's own kernels while atomic
// writes go on. amd64 orders every load as an atomic one, and a vector load that is
// torn by a write shows each bit either old or new.
func (f *Filter) kernelsMayShare() bool { return f.set.Has(isa.AVX2) }

func containsShared(f *Filter, h uint64) bool {
	for range f.probes {
		if !f.blockOf(h).hasShared(patternOf(h)) {
			return false
		}
		h = rehash(h)
	}
	return f.probes > 0
}

func containsHashesShared(f *Filter, found []bool, hashes []uint64) {
	f.prefetch(hashes)
	if f.kernelsMayShare() {
		containsHashes(f, found, hashes)
		return
	}
	for i, h := range hashes {
		found[i] = containsShared(f, h)
	}
}

func containsBatchShared[K batchhash.Key](f *Filter, found []bool, keys []K) {
	mustMatch(found, len(keys))
	var r run
	for keys := range slices.Chunk(keys, runKeys) {
		hashes, results := hashRun(&r, keys)
		containsHashesShared(f, results, hashes)
		found = deliver(found, results)
	}
}

// addBatchShared looks up a run of keys first, which brings their blocks into
// the cache: atomic writes would wait for each miss in turn.
func addBatchShared[K batchhash.Key](f *Filter, added []bool, keys []K) {
	if added != nil {
		mustMatch(added, len(keys))
	}
	var r run
	for keys := range slices.Chunk(keys, runKeys) {
		hashes, results := hashRun(&r, keys)
		containsHashesShared(f, results, hashes)
		for i, found := range results {
			results[i] = !found && addShared(f, hashes[i])
		}
		added = deliver(added, results)
	}
}
