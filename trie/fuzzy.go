package trie

import (
	"bytes"
	"iter"
	"math"
	"unicode/utf8"

	"github.com/marrow/marrow/trie/internal/word"
)

// Fuzzy is like [Tree.All], but yields only the keys that at most the given number
// of edits turn into s, as for "did you mean". An edit inserts, deletes or replaces
// one character, or swaps two neighbours, and no character is edited twice: this is
// the optimal string alignment distance. A character is a code point, or a byte that
// is not UTF-8, and case matters. With a negative number no key qualifies.
//
// The keys come in byte order. For the nearest first, ask for 0 edits, then 1, then 2.
//
// The walk leaves a branch as soon as its prefix needs too many edits, so with one or
// two it sees a small part of a large tree.
func (t *Tree[V]) Fuzzy(s string, edits int) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		if edits < 0 {
			return
		}
		w := fuzzyWalk[V]{query: newQuery(s, edits)}
		w.start(&t.root, "")
		start := t.version
		for n := &t.root; n != nil; n = w.next() {
			if !t.heldAt(n, start) || n.key < w.from || !w.accepts(n.key) {
				continue
			}
			key, version := n.key, t.version
			if !yield(key, n.value) {
				return
			}
			if version != t.version {
				w.start(&t.root, key+"\x00") // the least string after key
			}
		}
	}
}

// A fuzzyWalk visits, in key order, the nodes whose keys are within reach of some
// prefix of the query.
type fuzzyWalk[V any] struct {
	query   query
	from    string    // subtrees that lie wholly before it are skipped
	current alignment // of the node last visited
	final   alignment // scratch space for accepts

	// levels[:depth] is the stack. The levels above it are kept for their buffers.
	levels []fuzzyLevel[V]
	depth  int
}

// A fuzzyLevel is the children of one node that are still to be visited: at least one.
type fuzzyLevel[V any] struct {
	siblings []node[V]
	keyLen   int       // of their parent
	parent   alignment // of their parent's key
}

// start puts the walk at the root.
func (w *fuzzyWalk[V]) start(root *node[V], from string) {
	w.from = from
	w.depth = 0
	w.query.reset(&w.current)
	w.push(root)
}

// push schedules the children of n, whose alignment is the current one.
func (w *fuzzyWalk[V]) push(n *node[V]) {
	if n.count == 0 {
		return
	}
	if w.depth == len(w.levels) {
		w.levels = append(w.levels, fuzzyLevel[V]{})
	}
	level := &w.levels[w.depth]
	level.siblings = n.children()
	level.keyLen = len(n.key)
	level.parent.set(&w.current)
	w.depth++
}

// next moves to the next node that is within reach, and returns it or nil.
func (w *fuzzyWalk[V]) next() *node[V] {
	for w.depth > 0 {
		level := &w.levels[w.depth-1]
		n := &level.siblings[0]
		level.siblings = level.siblings[1:]
		if len(level.siblings) == 0 {
			w.depth--
		}
		// Most children fail on their label alone, which spares a load of their key.
		startsCharacter := level.parent.offset == level.keyLen
		if startsCharacter && !w.query.mayContinue(&level.parent, n.label) {
			continue
		}
		if n.key < w.from[:min(len(n.key), len(w.from))] {
			continue
		}
		w.current.set(&level.parent)
		// A node's key may stop inside a character, which its children then finish.
		for w.current.least <= w.query.edits && utf8.FullRuneInString(n.key[w.current.offset:]) {
			w.query.advance(&w.current, n.key)
		}
		if w.current.least <= w.query.edits {
			w.push(n)
			return n
		}
	}
	return nil
}

// accepts reports whether key, that of the node last visited, is near enough to the
// whole query.
func (w *fuzzyWalk[V]) accepts(key string) bool {
	a := &w.current
	if a.offset < len(key) {
		// The key ends in an unfinished character, each byte of which counts as one.
		w.final.set(a)
		a = &w.final
		for a.offset < len(key) {
			w.query.advance(a, key)
		}
	}
	return w.query.cell(a.row, a.chars, len(w.query.chars)) <= w.query.edits
}

// A query computes edit distances by the table of Wagner and Fischer (1974). The cell
// in row i and column j is the distance between the first i characters of a key and
// the first j of the query. Keys with a common prefix share its rows.
//
//	      t  e  a          one edit allowed
//	   0  1  .  .
//	t  1  0  1  .
//	a  .  1  1  1
//	e  .  .  1  1          "tae" is a swap away from "tea"
//
// A cell is at least the difference of i and j, so a row holds only the band of
// columns that are within edits of its diagonal (Ukkonen, 1985).
type query struct {
	chars []rune
	leads []byte // the first byte of each character
	edits int
	spare []int // the buffer for the next row
}

// An alignment is the last two rows of the table for a prefix of a key.
type alignment struct {
	offset        int  // bytes of the key read
	chars         int  // characters read, which is the number of the row
	last          rune // the last of them
	row, previous []int
	least         int // the minimum of row; no later row has a lower one
}

// set makes a equal to b, in its own buffers.
func (a *alignment) set(b *alignment) {
	a.offset, a.chars, a.last, a.least = b.offset, b.chars, b.last, b.least
	a.row = append(a.row[:0], b.row...)
	a.previous = append(a.previous[:0], b.previous...)
}

func newQuery(s string, edits int) query {
	q := query{edits: min(edits, math.MaxInt/2)} // so that sums cannot overflow
	for s != "" {
		r, size := word.Decode(s)
		q.chars = append(q.chars, r)
		q.leads = append(q.leads, s[0])
		s = s[size:]
	}
	return q
}

// band returns the first and last column of row i. Past the query's reach it is empty.
func (q *query) band(i int) (first, last int) {
	return max(i-q.edits, 0), min(i+q.edits, len(q.chars))
}

// cell returns column j of row, which is row i. Outside the band it is too many edits.
func (q *query) cell(row []int, i, j int) int {
	if at := j - max(i-q.edits, 0); uint(at) < uint(len(row)) {
		return row[at]
	}
	return q.edits + 1
}

// reset makes a the alignment of the empty key.
func (q *query) reset(a *alignment) {
	*a = alignment{row: a.row[:0], previous: a.previous[:0]}
	_, last := q.band(0)
	for j := range last + 1 {
		a.row = append(a.row, j)
	}
}

// mayContinue reports whether a could stay within reach after a character that starts
// with the given byte. Once every edit is spent, that takes a character of the query
// from near the diagonal.
func (q *query) mayContinue(a *alignment, lead byte) bool {
	if a.least < q.edits {
		return true
	}
	first, last := q.band(a.chars)
	return bytes.IndexByte(q.leads[first:min(last+1, len(q.leads))], lead) >= 0
}

// advance adds the row for the next character of key.
func (q *query) advance(a *alignment, key string) {
	r, size := word.Decode(key[a.offset:])
	i := a.chars + 1
	first, last := q.band(i)
	row := q.spare[:0]
	least := q.edits + 1
	left := q.edits + 1 // the cell before this one
	for j := first; j <= last; j++ {
		distance := min(q.cell(a.row, i-1, j), left) + 1 // delete or insert
		if j > 0 {
			diagonal := q.cell(a.row, i-1, j-1)
			if r != q.chars[j-1] {
				diagonal++ // replace
			}
			distance = min(distance, diagonal)
		}
		if i > 1 && j > 1 && r == q.chars[j-2] && a.last == q.chars[j-1] {
			distance = min(distance, q.cell(a.previous, i-2, j-2)+1) // swap
		}
		row = append(row, distance)
		least = min(least, distance)
		left = distance
	}
	q.spare, a.previous, a.row = a.previous, a.row, row
	a.offset += size
	a.chars, a.last, a.least = i, r, least
}
