package segment

import (
	"encoding/binary"
	"math/rand/v2"
	"unicode/utf8"

	"github.com/marrow/marrow/internal/view"
	"github.com/marrow/marrow/trie/internal/word"
)

// A list collects words. The table cannot grow, as its slots number the nodes, so
// it is built once their number is known.
//
// Lists are mostly sorted, so a word is kept as what it adds to the one before:
//
//	| bytes shared: uvarint | bytes that follow: uvarint | those bytes |
type list struct {
	coded   []byte
	latest  []byte
	longest int
	bound   int // on the number of edges; exact for sorted words
}

func (l *list) add(w string) {
	if w == "" {
		return
	}
	n := sharedLen(view.String(l.latest), w)
	l.coded = binary.AppendUvarint(l.coded, uint64(n))
	l.coded = binary.AppendUvarint(l.coded, uint64(len(w)-n))
	l.coded = append(l.coded, w[n:]...)
	l.latest = append(l.latest[:n], w[n:]...)
	l.longest = max(l.longest, len(w))
	l.bound += utf8.RuneCountInString(w[n:])
}

// sharedLen returns the bytes in the whole characters that a and b both start with.
func sharedLen(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && (n < len(a) && !utf8.RuneStart(a[n]) || n < len(b) && !utf8.RuneStart(b[n])) {
		n--
	}
	return n
}

// size returns the most bytes that compile allocates at once.
func (l *list) size() uint64 { return uint64(l.bound) * slotsPerEdge * 8 }

func (l *list) compile() *Segmenter {
	s, edgeCount := l.fill(l.bound)
	if edgeCount < l.bound-l.bound/4 { // an unsorted list, whose table came out too large
		s, _ = l.fill(edgeCount)
	}
	return s
}

// fill builds a table for up to capacity edges, and returns how many there were.
func (l *list) fill(capacity int) (s *Segmenter, edgeCount int) {
	s = &Segmenter{edges: edges{make([]edge, slotsPerEdge*capacity), rand.Uint64()}}
	path := make([]int, l.longest+1) // the node after each number of bytes of the latest word
	path[0] = root
	for rest := l.coded; len(rest) > 0; {
		var at, suffixLen int
		at, rest = cutUvarint(rest)
		suffixLen, rest = cutUvarint(rest)
		suffix := view.String(rest[:suffixLen])
		rest = rest[suffixLen:]
		for suffix != "" {
			r, size := word.Decode(suffix)
			next, added := s.edges.add(path[at], r)
			if added {
				edgeCount++
			}
			suffix = suffix[size:]
			at += size
			path[at] = next
		}
		if last := s.edges.into(path[at]); *last&endsWord == 0 {
			*last |= endsWord
			s.words++
		}
	}
	return s, edgeCount
}

func cutUvarint(b []byte) (value int, rest []byte) {
	v, size := binary.Uvarint(b)
	return int(v), b[size:]
}
