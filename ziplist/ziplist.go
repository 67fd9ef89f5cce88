package ziplist

import (
	"errors"
	"fmt"
	"iter"

	"github.com/marrow/marrow/internal/rawziplist"
)

var (
	// ErrInvalid reports an index out of range.
	ErrInvalid = errors.New("ziplist: invalid argument")
	// ErrTooLarge reports a list that would pass the size limit.
	ErrTooLarge = errors.New("ziplist: too large")
	// ErrCorrupt reports bytes that are not a ziplist, or not a listpack.
	ErrCorrupt = errors.New("ziplist: corrupt data")
)

// A List is a sequence of strings. The zero List is empty and ready to use.
// Copy one with [List.Clone], not by assignment.
type List struct {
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
	return l.wrote(l.entries.Push(rawziplist.Of(value)), value)
}

// Insert puts value before entry i, or at the end if i is Len. On [ErrInvalid]
// or [ErrTooLarge] the list is unchanged.
func (l *List) Insert(i int, value string) error { return l.splice(i, 0, value) }

// Set replaces entry i. On [ErrInvalid] or [ErrTooLarge] the list is unchanged.
func (l *List) Set(i int, value string) error { return l.splice(i, 1, value) }

func (l *List) splice(i, remove int, value string) error {
	if i < 0 || i > l.Len()-remove {
		return fmt.Errorf("%w: index %d in a list of %d", ErrInvalid, i, l.Len())
	}
	return l.wrote(l.entries.Splice(l.entries.Offset(i), remove, rawziplist.Of(value)), value)
}

func (l *List) wrote(fitted bool, value string) error {
	if !fitted {
		return fmt.Errorf("%w: no room for %d bytes beside %d", ErrTooLarge, len(value), l.Size())
	}
	l.writes++
	return nil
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
// the list: it goes on with whatever is then at the next position. To delete
// while looping, use [List.Backward].
func (l *List) All() iter.Seq2[int, Entry] {
	return func(yield func(int, Entry) bool) {
		for i, at, writes := 0, 0, l.writes; i < l.Len(); i++ {
			if writes != l.writes {
				at, writes = l.entries.Offset(i), l.writes
			}
			var e rawziplist.Entry
			if e, at = l.entries.Read(at); !yield(i, Entry{e}) {
				return
			}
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
				at, writes = l.entries.Offset(i+1), l.writes
			}
			at = l.entries.Prev(at)
			if e, _ := l.entries.Read(at); !yield(i, Entry{e}) {
				return
			}
		}
	}
}

// Clear removes all entries and releases their memory.
func (l *List) Clear() { *l = List{writes: l.writes + 1} }

// Clone returns an independent copy.
func (l *List) Clone() *List { return &List{entries: l.entries.Clone()} }
