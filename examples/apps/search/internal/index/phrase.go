package index

import (
	"math"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// AppendPhrase appends a posting for each page that holds these terms one after
// another, each in any of its spellings, in order of id.
func (x *Index) AppendPhrase(dst []Posting, phrase []words.Term) ([]Posting, error) {
	slots := make([]slot, len(phrase))
	opened := map[string][]cursor{} // a word that comes twice is read once
	for i, term := range phrase {
		cursors, ok := opened[term.Word]
		if !ok {
			for _, word := range x.Spellings(term.Word) {
				c, err := x.openCursor(word, true)
				if err != nil {
					return dst, err
				}
				cursors = append(cursors, c)
			}
			opened[term.Word] = cursors
		}
		if len(cursors) == 0 {
			return dst, nil
		}
		slots[i] = slot{slices.Clone(cursors), term.Position - phrase[0].Position}
		if !x.HasCompounds() {
			slots[i].offset = uint32(i)
		}
	}
	dst, ok := appendMatches(dst, slots)
	if !ok {
		return dst, x.damaged("the postings of a phrase with %q are malformed", phrase[0].Word)
	}
	return dst, nil
}

// A slot is one word of a phrase: a cursor for each of its spellings, and how
// many positions it lies after the first word.
type slot struct {
	cursors []cursor
	offset  uint32
}

// noPage is past every id.
const noPage = math.MaxUint32

// seek moves the cursors on to page, and returns the first page that any of them
// then stands on, or noPage.
func (s slot) seek(page uint32) uint32 {
	first := uint32(noPage)
	for i := range s.cursors {
		c := &s.cursors[i]
		for c.Count == 0 || c.Page < page {
			if !c.next() {
				c.Posting = Posting{Page: noPage, Count: 1}
			}
		}
		first = min(first, c.Page)
	}
	return first
}

// appendPositions appends the word's positions on a page, in rising order.
func (s slot) appendPositions(dst []uint32, page uint32) []uint32 {
	for i := range s.cursors {
		if c := &s.cursors[i]; c.Page == page {
			dst = c.appendPositions(dst)
		}
	}
	if len(s.cursors) > 1 {
		slices.Sort(dst)
	}
	return dst
}

// appendMatches reports false if the postings turn out to be malformed.
func appendMatches(dst []Posting, slots []slot) (_ []Posting, ok bool) {
	if len(slots) == 0 {
		return dst, true
	}
	var starts, positions []uint32
	for page := align(slots, 0); page != noPage; page = align(slots, page+1) {
		starts = slots[0].appendPositions(starts[:0], page)
		for i := 1; i < len(slots) && len(starts) > 0; i++ {
			positions = slots[i].appendPositions(positions[:0], page)
			starts = keepFollowed(starts, positions, slots[i].offset)
		}
		if len(starts) > 0 {
			inTitle, _ := slices.BinarySearch(starts, titleEnd)
			dst = append(dst, Posting{page, uint32(len(starts)), uint32(inTitle)})
		}
	}
	return dst, !slices.ContainsFunc(slots, func(s slot) bool { return slices.ContainsFunc(s.cursors, cursor.isBad) })
}

// align returns the first page from the given one on that all the slots have, or
// noPage. Each slot in turn leaps to the furthest page that another has reached.
func align(slots []slot, page uint32) uint32 {
	for i, agreed := 0, 0; agreed < len(slots) && page != noPage; {
		if next := slots[i].seek(page); next > page {
			page, agreed = next, 0
		}
		agreed++
		i++
		if i == len(slots) {
			i = 0
		}
	}
	return page
}

// keepFollowed keeps the starts that have one of positions at the given distance.
func keepFollowed(starts, positions []uint32, distance uint32) []uint32 {
	kept := starts[:0]
	for _, start := range starts {
		for len(positions) > 0 && positions[0] < start+distance {
			positions = positions[1:]
		}
		if len(positions) > 0 && positions[0] == start+distance {
			kept = append(kept, start)
		}
	}
	return kept
}
