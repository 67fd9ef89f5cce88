package ziplist

import (
	"errors"
	"fmt"
	"iter"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/rawziplist"
)

var (
	// ErrInvalid reports an index out of range.
	ErrInvalid = errors.New("ziplist: invalid argument")
	// ErrTooLarge reports a list that would pass the size limit, or take the
	// process past GOMEMLIMIT.
	ErrTooLarge = errors.New("ziplist: too large")
	// ErrCorrupt reports bytes that are not a ziplist, or not a listpack.
	ErrCorrupt = errors.New("ziplist: corrupt data")
)

// A List is a sequence of strings. The zero List is empty and ready to use.
// Copy one with [List.Clone], not by assignment.
type List struct {
	_ nocopy.Marker
	listState
}

// listState is embedded so that the methods in text.go work on a List that is passed
// by value.
type listState struct {
	entries rawziplist.List
	writes  uint64 // tells a loop that its offset is stale
}

// An Entry is a view of one string in a List, valid until the next write. The
// zero Entry is the empty string.
type Entry struct{ view rawziplist.Entry }

// String returns a copy of the entry's text, which stays valid.
func (e Entry) String() string { return e.view.String() }

// AppendTo appends the entry's text to dst. It reads an entry without
// allocating.
func (e Entry) AppendTo(dst []byte) []byte { return e.view.AppendTo(dst) }

// Int returns the entry's value if its text is an int64 as strconv.FormatInt
// writes it: "7" and "-7", but not "007", "+7" or "-0".
func (e Entry) Int() (int64, bool) { return e.view.Int() }

// Len returns the number of entries.
func (l *List) Len() int { return l.entries.Len() }

// Size returns the bytes of the stored form.
func (l *List) Size() int { return l.entries.Size() }

// At returns entry i, counting from 0. It walks from the nearer end.
func (l *List) At(i int) (Entry, bool) {
	if i < 0 || i >= l.Len() {
		return Entry{}, false
	}
	e, _ := l.entries.Read(l.entries.Offset(i))
	return Entry{e}, true
}

// Index returns the position of the first entry whose text is value.
func (l *List) Index(value string) (int, bool) {
	_, i, ok := l.entries.Find(value)
	return i, ok
}

// Push appends value in amortized constant time. It fails only with
// [ErrTooLarge].
func (l *List) Push(value string) error {
	if len(value) > l.entries.Spare()-rawziplist.MaxOverhead {
		if err := l.reserve(value); err != nil {
			return err
		}
	}
	if !l.entries.Push(rawziplist.Of(value)) {
		return l.errFull(value)
	}
	l.writes++
	return nil
}

// Insert puts value before entry i, or at the end if i is Len. On [ErrInvalid]
// or [ErrTooLarge] the list is unchanged.
func (l *List) Insert(i int, value string) error { return l.splice(i, 0, value) }

// Set replaces entry i. On [ErrInvalid] or [ErrTooLarge] the list is unchanged.
func (l *List) Set(i int, value string) error { return l.splice(i, 1, value) }

// splice puts value in the place of the remove entries, 0 or 1, from position i on.
func (l *List) splice(i, remove int, value string) error {
	if i < 0 || i > l.Len()-remove {
		return fmt.Errorf("%w: index %d in a list of %d", ErrInvalid, i, l.Len())
	}
	if err := l.reserve(value); err != nil {
		return err
	}
	if !l.entries.Splice(l.entries.Offset(i), remove, rawziplist.Of(value)) {
		return l.errFull(value)
	}
	l.writes++
	return nil
}

// reserve checks that the memory limit allows for writing value. That may take a
// copy of it, and a new buffer that is a quarter larger.
func (l *List) reserve(value string) error {
	size := uint64(len(value))
	if len(value) > l.entries.Spare()-rawziplist.MaxOverhead {
		size += uint64(l.Size()) + uint64(max(len(value), l.Size()/4))
	}
	return checkMemory(size)
}

func checkMemory(size uint64) error {
	if !memlimit.Allows(size) {
		return fmt.Errorf("%w: %d more bytes would pass the memory limit (GOMEMLIMIT)", ErrTooLarge, size)
	}
	return nil
}

func (l *List) errFull(value string) error {
	return fmt.Errorf("%w: %d bytes do not fit beside %d", ErrTooLarge, len(value), l.Size())
}

// Delete removes entry i and reports whether there was one.
func (l *List) Delete(i int) bool { return i < l.Len() && l.DeleteSlice(i, i+1) == 1 }

// DeleteSlice removes the entries at positions [from, to), clamped to the list,
// and returns how many they were.
func (l *List) DeleteSlice(from, to int) int {
	from, to = max(from, 0), min(to, l.Len())
	if from >= to {
		return 0
	}
	l.entries.Splice(l.entries.Offset(from), to-from)
	l.writes++
	return to - from
}

// All yields each position and its entry, first to last. The loop may change
// the list: it goes on with whatever is then at the next position, and ends at
// the length that the list had at its start. To delete while looping, use
// [List.Backward]; as ever, each edit takes linear time.
func (l *List) All() iter.Seq2[int, Entry] {
	return func(yield func(int, Entry) bool) {
		at, writes := 0, l.writes
		for i := range l.Len() {
			if writes != l.writes {
				if i >= l.Len() {
					return
				}
				at = l.entries.Offset(i)
				writes = l.writes
			}
			e, next := l.entries.Read(at)
			if !yield(i, Entry{e}) {
				return
			}
			at = next
		}
	}
}

// Backward yields each position and its entry, last to first. The loop may
// change the list: it goes on with the highest position below the one just
// yielded.
func (l *List) Backward() iter.Seq2[int, Entry] {
	return func(yield func(int, Entry) bool) {
		at, writes := l.entries.End(), l.writes
		for i := l.Len() - 1; i >= 0; i = min(i, l.Len()) - 1 {
			if writes != l.writes {
				at = l.entries.Offset(i + 1)
				writes = l.writes
			}
			at = l.entries.Prev(at)
			e, _ := l.entries.Read(at)
			if !yield(i, Entry{e}) {
				return
			}
		}
	}
}

// Clear removes all entries and releases their memory.
func (l *List) Clear() { l.listState = listState{writes: l.writes + 1} }

// Clone returns an independent copy.
func (l *List) Clone() *List { return &List{listState: listState{entries: l.entries.Clone()}} }
