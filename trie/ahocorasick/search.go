package ahocorasick

import (
	"math/bits"
	"sync"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/view"
	"github.com/marrow/marrow/trie/internal/word"
)

// A matchKind is what a search reports.
type matchKind int

const (
	leftmostLongest matchKind = iota
	firstMatch                // the same, for a caller that will stop at one
	overlapping
)

const (
	windowSize      = 4 * tile
	firstWindowSize = 256 // when one match is enough
)

// A window is the part of the text under search, and what is known of it. Offsets
// count in the folded bytes.
type window struct {
	starts []uint64 // a bit for each offset at which a pattern starts
	states []state  // for each offset; right wherever the bit is set
	folded []byte
	origin []int32 // each offset before folding; empty when none moved
}

var windows = sync.Pool{New: func() any { return new(window) }}

// search yields the matches in text. A match that starts in the last m.maxMatchLen bytes
// of a window may run past it, so those bytes are left to the next. A window is at
// least twice that long, and so no byte is in more than two.
func (m *Matcher) search(text string, kind matchKind, yield func(Match) bool) {
	if m.maxMatchLen == 0 {
		return
	}
	w := windows.Get().(*window)
	boundaries := word.Boundaries{Text: text}
	size := windowSize
	if kind == firstMatch {
		size = firstWindowSize
	}
	for from := 0; from < len(text); {
		to, limit := len(text), len(text) // matches that start before limit end by to
		if n := max(size, 2*m.maxMatchLen); len(text)-from > n+n/2 {
			to, limit = from+n, from+n-m.maxMatchLen
		}
		m.scan(w, view.Bytes(text[from:to]))
		if kind != overlapping && !m.wholeWords && len(w.origin) == 0 {
			from = m.reportPlain(w, len(text), from, limit, yield)
		} else {
			from = m.report(w, &boundaries, from, limit, kind, yield)
		}
		size = min(8*size, windowSize)
	}
	windows.Put(w)
}

// scan finds where patterns start in text.
func (m *Matcher) scan(w *window, text []byte) {
	w.origin = w.origin[:0]
	if m.folder != nil {
		text = m.folder.apply(w, text)
	}
	words := (len(text) + 63) / 64
	if words > cap(w.starts) {
		w.starts = make([]uint64, words)
		w.states = make([]state, 64*words)
	}
	w.starts, w.states = w.starts[:words], w.states[:64*words]
	if m.filter == nil || !m.scanFiltered(w, text) {
		m.walk(w.states, text)
		clear(w.states[len(text):])
		markOdd(isa.Best, w.starts, w.states)
	}
}

// report yields the matches that start in text[base:limit], given a window that starts
// at base. It returns where the search goes on: the end of the text if told to stop.
func (m *Matcher) report(w *window, boundaries *word.Boundaries, base, limit int, kind matchKind, yield func(Match) bool) int {
	resume := limit
	taken := 0 // the window's offsets below it are inside a match
	for i, set := range w.starts {
		set = clearBelow(set, taken-64*i)
		for set != 0 {
			at := 64*i + bits.TrailingZeros64(set)
			set &= set - 1
			start := base + w.unfolded(at)
			if start >= limit {
				return resume
			}
			if m.wholeWords && !boundaries.At(start) {
				continue
			}
			for o := m.output(w.states[at]); o != 0; {
				out := &m.outputs[o]
				end := base + w.unfolded(at+int(out.length))
				if m.wholeWords && !boundaries.At(end) {
					o = out.shorter
					continue
				}
				if !yield(Match{int(out.pattern), start, end}) {
					return len(boundaries.Text)
				}
				if kind != overlapping {
					resume = max(resume, end)
					taken = at + int(out.length)
					set = clearBelow(set, taken-64*i)
					break
				}
				o = out.next
			}
		}
	}
	return resume
}

// reportPlain is report for the common case, where every start is a match that needs
// no more checks.
func (m *Matcher) reportPlain(w *window, textLen, base, limit int, yield func(Match) bool) int {
	taken := 0
	for i, set := range w.starts {
		set = clearBelow(set, taken-64*i)
		for set != 0 {
			at := 64*i + bits.TrailingZeros64(set)
			if base+at >= limit {
				break
			}
			out := &m.outputs[m.output(w.states[at])]
			taken = at + int(out.length)
			if !yield(Match{int(out.pattern), base + at, base + taken}) {
				return textLen
			}
			set &= ^uint64(0) << uint(taken-64*i) // clearBelow, for a count that is positive
		}
	}
	return max(limit, base+taken)
}

// clearBelow returns set without its n lowest bits. Any n will do.
func clearBelow(set uint64, n int) uint64 { return set & (^uint64(0) << max(n, 0)) }

// unfolded returns where an offset of the window was before folding.
func (w *window) unfolded(offset int) int {
	if len(w.origin) == 0 {
		return offset
	}
	return int(w.origin[offset])
}
