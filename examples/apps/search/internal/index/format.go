// Package index builds the inverted index of a data folder, and reads it.
//
// Workers invert stretches of the pages in memory, and write a sorted run
// whenever their share of it is full. A multiway merge joins the runs into one
// file, which a rename then puts in the place of the old index:
//
//	| header | word list | page table | postings | positions | word table | catalog | footer |
//
//	word list    the file given to -words, or nothing
//	page table   for each page: its store.Location, words uint32, title words uint8
//	postings     for each page that has a word: (gap from the last page)<<2 | code.
//	             Codes 0 to 2 mean 1 to 3 times, none in the title. After code 3
//	             come the count and the count in the title.
//	positions    for each posting: the first position, then the gaps
//	word table   in byte order: the word, its stem (empty if that is the word), its
//	             number of pages, the sizes of its postings and positions, and a
//	             CRC-32C of each. Word and stem each follow their length, a uint8.
//	catalog      the number of the snapshot that holds the pages, and then the gaps
//	             between the ids of those that are not listed and have no postings
//	footer       the six sizes as uint64, then a CRC-32C of the word list, of the
//	             page table, of the word table, of the catalog and of the footer
//
// Numbers without a type are varints. Positions lie apart from the postings, so
// that only phrases pay for them.
//
// Version 1 has no stems and no catalog, and is of snapshot 0. It holds only the
// terms of words.Splitter.Phrase, and gives each of them one position.
package index

import (
	"encoding/binary"
	"io"
	"path/filepath"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// The version also fixes how text is split into words, and how those are stemmed.
var format = disk.Format{Magic: "MSIX", Version: 2}

// Path returns the name of the index in dir.
func Path(dir string) string { return filepath.Join(dir, "index") }

// The sections, in the order of the file.
const (
	wordList = iota
	pageTable
	postings
	positions
	wordTable
	catalog
	sections
)

// A layout is what the footer of one version describes.
type layout struct {
	sections int
	summed   []int // the sections that are read whole, and have one checksum
}

var layouts = map[uint32]layout{
	1: {wordTable + 1, []int{wordList, pageTable, wordTable}},
	2: {catalog + 1, []int{wordList, pageTable, wordTable, catalog}},
}

func (l layout) footerSize() int64 { return int64(8*l.sections + 4*len(l.summed) + 4) }

const (
	pageRowSize = store.LocationSize + 5
	longCode    = 3

	// Positions under titleEnd are in the title. The text starts at titleEnd, or
	// after a gap if the title is longer, so that no phrase spans the two.
	titleEnd = 64
)

var le = binary.LittleEndian

// An extent is the size and checksum of a stretch of the file.
type extent struct {
	size int64
	sum  uint32
}

func appendFooter(dst []byte, parts [sections]extent) []byte {
	start := len(dst)
	for _, part := range parts {
		dst = le.AppendUint64(dst, uint64(part.size))
	}
	for _, section := range layouts[format.Version].summed {
		dst = le.AppendUint32(dst, parts[section].sum)
	}
	return le.AppendUint32(dst, disk.Checksum(0, dst[start:]))
}

// A meter measures what passes through it to w.
type meter struct {
	w io.Writer
	extent
}

func (m *meter) Write(data []byte) (int, error) {
	m.size += int64(len(data))
	m.sum = disk.Checksum(m.sum, data)
	return m.w.Write(data)
}

// varints reads numbers, and the odd string, from a slice. Past a fault it returns zeros.
type varints struct {
	data []byte
	bad  bool
}

func (v *varints) next() uint64 {
	if len(v.data) > 0 && v.data[0] < 0x80 {
		x := v.data[0]
		v.data = v.data[1:]
		return uint64(x)
	}
	return v.long()
}

func (v *varints) long() uint64 {
	x, n := binary.Uvarint(v.data)
	if n <= 0 {
		v.data, v.bad = nil, true
		return 0
	}
	v.data = v.data[n:]
	return x
}

// take returns the next n bytes.
func (v *varints) take(n int) []byte {
	if n > len(v.data) {
		v.data, v.bad = nil, true
		return make([]byte, n)
	}
	taken := v.data[:n]
	v.data = v.data[n:]
	return taken
}

func (v *varints) uint32() uint32 { return le.Uint32(v.take(4)) }

// text reads a string that follows its length, a uint8.
func (v *varints) text() string { return string(v.take(int(v.take(1)[0]))) }

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(append(dst, byte(len(text))), text...)
}
