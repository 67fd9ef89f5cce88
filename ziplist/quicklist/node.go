package quicklist

import (
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
)

const (
	// nodeSize bounds the bytes that an edit moves. Only the widening of
	// previous-size fields takes a node past it, and then by under 2%.
	nodeSize = 4096
	// maxEntry is the longest element that is copied into a ziplist: a quarter of a
	// node. Longer ones are kept as they came, so loading must own their bytes.
	maxEntry = rdb.MaxBorrowed
)

// A node holds a ziplist or one bare element, never both.
type node struct {
	prev, next *node
	entries    rawziplist.List
	bare       string
}

func (n *node) len() int {
	if n.bare != "" {
		return 1
	}
	return n.entries.Len()
}

// fits reports whether value may join the ziplist of n, which may be nil.
func (n *node) fits(value string) bool {
	return n != nil && n.bare == "" && len(value) <= maxEntry &&
		n.entries.End()+len(value)+rawziplist.MaxOverhead <= nodeSize
}

// add puts a value that fits at an offset. A node in a ring is likely to fill
// up, so it doubles where a lone ziplist grows by the least it can.
func (n *node) add(at int, value string) {
	size, need := n.entries.End(), len(value)+rawziplist.MaxOverhead
	if n.entries.Spare() < need {
		n.entries.Grow(max(need, min(size, nodeSize-size)))
	}
	if at == size {
		n.entries.Push(rawziplist.Of(value))
	} else {
		n.entries.Splice(at, 0, rawziplist.Of(value))
	}
}

// split moves the entries from index i on to a new node, which it returns.
func (n *node) split(i int) *node {
	at := n.entries.Offset(i)
	right := new(node)
	right.appendFrom(n, at)
	n.entries.Splice(at, right.entries.Len())
	return right
}

// appendFrom appends the entries that another node has from an offset on.
func (n *node) appendFrom(other *node, at int) {
	n.entries.Grow(other.entries.End() - at)
	for at < other.entries.End() {
		e, next := other.entries.Read(at)
		n.entries.Push(e)
		at = next
	}
}

// remove is [removeEntries] for either kind of node. It may leave n empty.
func (n *node) remove(value string, limit int, backward bool) (removed int) {
	if n.bare != "" && n.bare == value {
		n.bare = ""
		return 1
	}
	return removeEntries(&n.entries, value, limit, backward)
}

// deleteFunc is [deleteEntries] for either kind of node. It may leave n empty.
func (n *node) deleteFunc(from int, del func(string) bool) (deleted int) {
	if n.bare != "" && del(n.bare) {
		n.bare = ""
		return 1
	}
	return deleteEntries(&n.entries, from, del)
}

// removeEntries removes up to limit entries that spell value, the first or the
// last ones, and returns how many.
func removeEntries(l *rawziplist.List, value string, limit int, backward bool) (removed int) {
	want := rawziplist.Of(value) // every entry here came from Of, so == compares text
	if backward {
		for at := l.End(); at > 0 && removed < limit; {
			at = l.Prev(at)
			if e, _ := l.Read(at); e == want {
				l.Splice(at, 1)
				removed++
			}
		}
		return removed
	}
	for at := 0; at < l.End() && removed < limit; {
		if e, next := l.Read(at); e == want {
			l.Splice(at, 1)
			removed++
		} else {
			at = next
		}
	}
	return removed
}

// deleteEntries removes the entries from index from on for which del is true, and
// returns how many. It changes l only after the last call of del.
func deleteEntries(l *rawziplist.List, from int, del func(string) bool) (deleted int) {
	// del may keep its strings, so they are cut from a copy that is never written.
	snapshot := l.Clone()
	var kept rawziplist.List
	kept.Grow(snapshot.End())
	at := 0
	for i := range snapshot.Len() {
		e, next := snapshot.Read(at)
		if i >= from && del(e.Shared()) {
			deleted++
		} else {
			kept.Push(e)
		}
		at = next
	}
	if deleted > 0 {
		*l = kept.Clone() // without the spare capacity
	}
	return deleted
}
