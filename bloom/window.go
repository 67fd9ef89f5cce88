package bloom

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/view"
)

// A Window is a Bloom filter that forgets, made by [NewWindow]. It remembers a key
// for at least its span after the key's last Add, and for less than twice as long.
//
// Time is cut into periods of one span each. The window holds two filters, called
// generations: one with the keys of the current period, and one with those of the
// period before. A lookup asks both, and the first Add of a new period empties the
// older one and uses it again:
//
//	... | forgotten | previous | current |
//	                                ^ now
//
// A Window reads the monotonic clock of package time, so it needs no goroutine and
// follows the fake time of testing/synctest. Stored, it goes on ageing by the wall
// clock.
//
// Any number of goroutines may read a Window at once, and a write needs the caller's
// lock. The zero value serves as a target for [Window.UnmarshalBinary],
// [Window.UnmarshalText] and [Window.ReadFrom]; it contains nothing, and adding to it
// panics. A Window must not be copied: use [Window.Clone].
type Window struct {
	_ nocopy.Marker
	windowState
}

// A windowState is to a Window what a filterState is to a Filter.
//
// Invariants, unless all is zero: span is positive, the generations have one shape,
// current has the keys added in the period that began at start, and previous those
// added in the period before. Only writes move start, so for a reader one generation
// or both may have expired.
type windowState struct {
	current, previous *Filter
	start             time.Time
	span              time.Duration
}

// NewWindow returns an empty window. capacity is the most distinct keys that are
// added within any one span, and errorRate the false-positive rate of the whole
// window, both generations together. It takes twice the memory of
// New(capacity, errorRate/2): 24 bits for each key of capacity at 1%.
//
// It fails as [New] does, and with [ErrInvalid] unless span is positive.
func NewWindow(capacity int, errorRate float64, span time.Duration) (*Window, error) {
	if span <= 0 {
		return nil, fmt.Errorf("%w: span %v is not positive", ErrInvalid, span)
	}
	if err := checkRate(errorRate); err != nil {
		return nil, err
	}
	n, probes, err := shapeFor(capacity, errorRate/2)
	if err != nil {
		return nil, fmt.Errorf("%w (each of a window's two generations has half its error rate)", err)
	}
	if uint64(n) > maxBlocks/2 {
		return nil, fmt.Errorf("%w: %d keys at error rate %v need over %d GiB", ErrTooLarge, capacity, errorRate, table.MaxBytes>>30)
	}
	blocks, err := allocate(2 * uint64(n))
	if err != nil {
		return nil, err
	}
	return &Window{windowState: newWindowState(blocks, probes, time.Now(), span)}, nil
}

// newWindowState takes the blocks of the current generation, then the previous one's.
func newWindowState(blocks []block, probes int, start time.Time, span time.Duration) windowState {
	n := len(blocks) / 2
	return windowState{newFilter(blocks[:n:n], probes), newFilter(blocks[n:], probes), start, span}
}

// live returns the generations that have not expired, with an empty filter in place
// of each that has.
func (w *Window) live() (current, previous *Filter) {
	switch elapsed := time.Since(w.start); {
	case w.span == 0:
		return &unsized, &unsized
	case elapsed < w.span:
		return w.current, w.previous
	case elapsed-w.span < w.span: // twice the span could overflow
		return w.current, &unsized
	}
	return &unsized, &unsized
}

// advance makes the current generation that of the present period.
func (w *Window) advance() {
	if w.span == 0 {
		panic(addToZeroValue)
	}
	if time.Since(w.start) < w.span {
		return
	}
	now := time.Now()
	elapsed := now.Sub(w.start)
	if elapsed-w.span >= w.span {
		w.current.Clear() // a whole period has passed since its own
	}
	w.previous.Clear()
	w.current, w.previous = w.previous, w.current
	// Counting back from now keeps start's wall time right if the clock has been set.
	w.start = now.Add(-(elapsed % w.span))
}

// Add records key, and returns false if the window probably had it already. Either
// way the key is remembered for another span. The first Add of each period also
// clears a generation, in time proportional to the window's size.
func (w *Window) Add(key []byte) (added bool) { return w.AddString(view.String(key)) }

// AddString is [Window.Add] for a string.
func (w *Window) AddString(key string) (added bool) {
	w.advance()
	h := xxhash.Sum64String(key)
	remembered := w.previous.ContainsHash(h)
	fresh := w.current.AddHash(h)
	return fresh && !remembered
}

// Contains reports whether key was probably added lately. False always means that it
// was not added within the last span.
func (w *Window) Contains(key []byte) bool { return w.ContainsString(view.String(key)) }

// ContainsString is [Window.Contains] for a string.
func (w *Window) ContainsString(key string) bool {
	current, previous := w.live()
	h := xxhash.Sum64String(key)
	return current.ContainsHash(h) || previous.ContainsHash(h)
}

// AddBatch adds keys as if one by one, and puts each result of [Window.Add] in added.
// It panics unless added is nil or as long as keys.
func (w *Window) AddBatch(added []bool, keys [][]byte) { addBatchToWindow(w, added, keys) }

// AddStringBatch is [Window.AddBatch] for strings.
func (w *Window) AddStringBatch(added []bool, keys []string) { addBatchToWindow(w, added, keys) }

// ContainsBatch puts each key's result of [Window.Contains] in found. It panics unless
// found is as long as keys.
func (w *Window) ContainsBatch(found []bool, keys [][]byte) { containsBatchInWindow(w, found, keys) }

// ContainsStringBatch is [Window.ContainsBatch] for strings.
func (w *Window) ContainsStringBatch(found []bool, keys []string) {
	containsBatchInWindow(w, found, keys)
}

func addBatchToWindow[K batchhash.Key](w *Window, added []bool, keys []K) {
	if added != nil {
		mustMatch(added, len(keys))
	}
	var r run
	var remembered [runKeys]bool
	for keys := range slices.Chunk(keys, runKeys) {
		w.advance()
		hashes, results := hashRun(&r, keys)
		w.current.prefetch(hashes)
		addHashes(w.current, results, hashes)
		if added == nil {
			continue
		}
		w.previous.prefetch(hashes)
		containsHashes(w.previous, remembered[:], hashes)
		for i := range results {
			old := remembered[i]
			results[i] = results[i] && !old
		}
		added = deliver(added, results)
	}
}

func containsBatchInWindow[K batchhash.Key](w *Window, found []bool, keys []K) {
	mustMatch(found, len(keys))
	var r run
	var remembered [runKeys]bool
	for keys := range slices.Chunk(keys, runKeys) {
		current, previous := w.live()
		hashes, results := hashRun(&r, keys)
		current.prefetch(hashes)
		containsHashes(current, results, hashes)
		previous.prefetch(hashes)
		containsHashes(previous, remembered[:], hashes)
		for i := range results {
			old := remembered[i]
			results[i] = results[i] || old
		}
		found = deliver(found, results)
	}
}

// Size returns the bytes that the bits of both generations take.
func (w *Window) Size() int { return w.size() }

func (s windowState) size() int {
	if s.span == 0 {
		return 0
	}
	return 2 * s.current.Size()
}

// Clear removes every key, and keeps the size and the span.
func (w *Window) Clear() {
	if w.span != 0 {
		w.current.Clear()
		w.previous.Clear()
	}
}

// Clone returns a copy that shares nothing with w, and forgets keys when w does.
func (w *Window) Clone() *Window {
	if w.span == 0 {
		return new(Window)
	}
	return &Window{windowState: windowState{w.current.Clone(), w.previous.Clone(), w.start, w.span}}
}

// String returns a short summary.
func (s windowState) String() string {
	return fmt.Sprintf("bloom.Window{span %v, %d bytes}", s.span, s.size())
}

// LogValue returns the same summary for log/slog.
func (s windowState) LogValue() slog.Value { return slog.StringValue(s.String()) }
