package quicklist

import (
	"iter"
	"math"

	"github.com/marrow/marrow/internal/rawziplist"
)

// A cursor points at one element in either form, until the next write.
type cursor struct {
	node    *node // nil in the packed form
	entries *rawziplist.List
	at      int // the offset in entries; 0 for a bare element
}

// seek returns a cursor at element i, which must exist.
func (l *List) seek(i int) cursor {
	if l.ring == nil {
		return cursor{nil, &l.small, l.small.Offset(i)}
	}
	n, index := l.ring.locate(i)
	return cursor{n, &n.entries, n.entries.Offset(index)}
}

// value returns the element as a string that outlives any write.
func (c *cursor) value() string {
	if c.entries.Len() == 0 {
		return c.node.bare
	}
	e, _ := c.entries.Read(c.at)
	return e.String()
}

// next moves to the next element, which must exist.
func (c *cursor) next() {
	if c.entries.Len() > 0 {
		c.at = c.entries.Skip(c.at, 1)
	}
	if c.at == c.entries.End() {
		*c = cursor{c.node.next, &c.node.next.entries, 0}
	}
}

// prev moves to the previous element, which must exist.
func (c *cursor) prev() {
	if c.at == 0 {
		n := c.node.prev
		*c = cursor{n, &n.entries, n.entries.End()}
	}
	c.at = c.entries.Prev(c.at)
}

// All yields each position and its element, first to last. The loop may change
// the list: it goes on with whatever is then at the next position, and ends at the
// length that the list had at its start. To delete elements, use [List.DeleteFunc].
func (l *List) All() iter.Seq2[int, string] { return l.Slice(0, math.MaxInt) }

// Slice is [List.All] for the positions [from, to), clamped to the list, as
// LRANGE is.
func (l *List) Slice(from, to int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var c cursor
		writes := l.writes - 1 // so that the first step seeks
		end := min(to, l.Len())
		for i := max(from, 0); i < min(end, l.Len()); i++ {
			if writes == l.writes {
				c.next()
			} else {
				c = l.seek(i)
				writes = l.writes
			}
			if !yield(i, c.value()) {
				return
			}
		}
	}
}

// Backward yields each position and its element, last to first. The loop may
// change the list: it goes on with the highest position below the one just
// yielded.
func (l *List) Backward() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var c cursor
		writes := l.writes - 1 // so that the first step seeks
		for i := l.Len() - 1; i >= 0; i = min(i, l.Len()) - 1 {
			if writes == l.writes {
				c.prev()
			} else {
				c = l.seek(i)
				writes = l.writes
			}
			if !yield(i, c.value()) {
				return
			}
		}
	}
}
