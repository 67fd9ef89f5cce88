package index

import (
	"encoding/binary"

	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// An encoder turns chunks, in order, into postings, positions and the word
// table. It writes to bufio.Writers, whose errors come when they are flushed.
type encoder struct {
	postings, positions stream
	table               meter
	words               int
	listing             listing

	word     []byte
	pages    uint64
	lastPage uint32 // of the word's last finished posting
	open     Posting
	position uint32
	row      []byte
}

func (e *encoder) addChunk(word, data []byte) {
	if string(word) != string(e.word) {
		e.endWord()
		e.word = append(e.word[:0], word...)
	}
	var page, position uint32
	for in := (varints{data: data}); len(in.data) > 0; {
		if x := in.next(); x&1 == 0 {
			position += uint32(x >> 1)
		} else {
			page += uint32(x >> 1)
			position = uint32(in.next())
		}
		if isMark(word) {
			e.listing.add(word, page, position)
		} else if !e.listing.isUnlisted(page) {
			e.addOccurrence(page, position)
		}
	}
}

func (e *encoder) addOccurrence(page, position uint32) {
	if page != e.open.Page { // a page can go on from one chunk to the next
		e.endPosting()
		e.open.Page = page
	}
	e.positions.add(uint64(position - e.position))
	e.position = position
	e.open.Count++
	if position < titleEnd {
		e.open.InTitle++
	}
}

func (e *encoder) endPosting() {
	p := e.open
	if p.Count == 0 {
		return
	}
	gap := uint64(p.Page-e.lastPage) << 2
	if p.Count <= longCode && p.InTitle == 0 {
		e.postings.add(gap | uint64(p.Count-1))
	} else {
		e.postings.add(gap | longCode)
		e.postings.add(uint64(p.Count))
		e.postings.add(uint64(p.InTitle))
	}
	e.pages++
	e.lastPage, e.open, e.position = p.Page, Posting{}, 0
}

func (e *encoder) endWord() {
	e.endPosting()
	if e.pages == 0 {
		return
	}
	stem := words.Stem(string(e.word))
	if stem == string(e.word) {
		stem = ""
	}
	a, b := e.postings.cut(), e.positions.cut()
	e.row = appendText(appendText(e.row[:0], e.word), stem)
	for _, n := range [...]uint64{e.pages, uint64(a.size), uint64(b.size)} {
		e.row = binary.AppendUvarint(e.row, n)
	}
	e.row = le.AppendUint32(le.AppendUint32(e.row, a.sum), b.sum)
	_, _ = e.table.Write(e.row)
	e.words++
	e.pages, e.lastPage = 0, 0
}

// A stream writes varints, and measures them a word at a time.
type stream struct {
	meter
	buf   []byte
	total int64
}

func (s *stream) add(x uint64) {
	s.buf = binary.AppendUvarint(s.buf, x)
	if len(s.buf) >= scratchBuffer {
		s.flush()
	}
}

func (s *stream) flush() {
	_, _ = s.Write(s.buf)
	s.buf = s.buf[:0]
}

// cut returns the extent of what was added since the last cut.
func (s *stream) cut() (e extent) {
	s.flush()
	e, s.extent = s.extent, extent{}
	s.total += e.size
	return e
}
