package index

import (
	"crypto/sha256"
	"encoding/binary"
	"io"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/examples/apps/search/internal/extract"
)

// Some pages stay out of the results: those that ask to, and all but one of
// each group of duplicates. Finding duplicates takes a sort of all the pages,
// and the build has one that keeps to its memory. So each page is inverted
// with marks, which are words that no text can hold:
//
//	markHidden                     the page asks not to be listed
//	markURL, hash of a URL         the page has that URL, or names it as canonical
//	markContent, hash of the text  the page has that title and text
//
// The pages that share a mark are a group. In place of a position, each has its
// rank: the lowest is listed. Marks sort before all words, so the merge knows
// which pages to leave out before it writes its first posting.
const (
	markHidden = iota + 1
	markURL
	markContent
)

func isMark(word []byte) bool { return word[0] <= markContent }

// A mark is a word and a rank.
type mark struct {
	word string
	rank uint32
}

func marksOf(address string, doc extract.Document) []mark {
	if doc.NoIndex || doc.Redirects {
		return []mark{{word: string(rune(markHidden))}}
	}
	// Among equals, the shortest URL is the one without ?print=1 or index.html.
	rank := uint32(len(address))
	if doc.Canonical == address {
		rank = 0
	}
	marks := []mark{{hashMark(markURL, address), 0}, {hashMark(markContent, doc.Title, doc.Text), rank}}
	if doc.Canonical != "" && doc.Canonical != address {
		marks = append(marks, mark{hashMark(markURL, doc.Canonical), rank})
	}
	return marks
}

// hashMark keeps 128 bits, so that no two texts share a mark even by design.
func hashMark(kind byte, lines ...string) string {
	hash := sha256.New()
	var buf [1024]byte // spares a copy of the whole text
	for _, line := range lines {
		for line != "" {
			n := copy(buf[:], line)
			hash.Write(buf[:n])
			line = line[n:]
		}
		hash.Write([]byte{'\n'})
	}
	return string(hash.Sum([]byte{kind})[:1+16])
}

// A listing decides, from the marks in order, which pages are left out. A page
// that is out already cannot win a later group, so every group keeps a page to
// stand for it, even if canonical URLs name each other in a circle.
type listing struct {
	unlisted bitmap.Bitmap
	count    int // of unlisted

	group              string
	bestPage, bestRank uint32
}

func (l *listing) add(word []byte, page, rank uint32) {
	switch {
	case l.isUnlisted(page):
	case word[0] == markHidden:
		l.unlist(page)
	case string(word) != l.group:
		l.group, l.bestPage, l.bestRank = string(word), page, rank
	case rank < l.bestRank:
		l.unlist(l.bestPage)
		l.bestPage, l.bestRank = page, rank
	default:
		l.unlist(page)
	}
}

func (l *listing) isUnlisted(page uint32) bool { return l.count > 0 && l.unlisted.Get(page) }

func (l *listing) unlist(page uint32) {
	l.unlisted.Set(page, true)
	l.count++
}

// writeCatalog writes the last section. Errors come when w is flushed.
func (l *listing) writeCatalog(w io.Writer, snapshot uint32) extent {
	m := meter{w: w}
	buf := binary.AppendUvarint(nil, uint64(snapshot))
	_, _ = m.Write(buf)
	var last uint32
	for page := range l.unlisted.All() {
		buf = binary.AppendUvarint(buf[:0], uint64(page-last))
		_, _ = m.Write(buf)
		last = page
	}
	return m.extent
}
