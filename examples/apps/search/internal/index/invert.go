package index

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/examples/apps/search/internal/extract"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// An inverter turns a stretch of pages into sorted runs.
//
// Its words get their ids afresh in each run. One table for the whole build
// would grow with the pages, and no limit on memory could hold.
type inverter struct {
	*builder
	name string // of its part of the page table, and the stem of its runs
	runs []string

	ids   dict.Map[string, uint32]
	terms []term // by id
	size  int64  // of ids and terms
}

// A term gathers the occurrences of one word, as varints: gap<<1 for another
// position in the same page, or gap<<1 | 1 for a new page and then a position.
type term struct {
	word           string
	data           []byte
	page, position uint32 // of the last occurrence
}

// termCost is a word's share of ids, terms and the sort keys.
const termCost = 120

func (v *inverter) invert(ctx context.Context, from, to uint32) error {
	pages := store.NewReader(v.pagesDir)
	err := writeFile(v.name, func(table *bufio.Writer) error {
		for row, err := range store.Rows(v.pagesDir) {
			if err == nil && from <= row.ID && row.ID < to {
				err = errors.Join(ctx.Err(), v.addPage(table, pages, row))
			}
			if err != nil {
				return err
			}
		}
		return v.writeRun()
	})
	v.terms = nil
	return errors.Join(err, pages.Close())
}

func (v *inverter) addPage(table *bufio.Writer, pages *store.Reader, row store.Row) error {
	page, err := pages.Page(row.ID, row.Location)
	if err != nil {
		return err
	}
	if v.size >= v.plan.runSize { // the marks of pages without words can fill a run
		if err := v.writeRun(); err != nil {
			return err
		}
	}
	doc := extract.Text(page)
	for _, m := range marksOf(page.URL, doc) {
		v.add(m.word, row.ID, m.rank)
	}
	titleWords, err := v.addText(doc.Title, row.ID, 0)
	if err != nil {
		return err
	}
	textWords, err := v.addText(doc.Text, row.ID, max(titleWords+1, titleEnd))
	if err != nil {
		return err
	}
	entry := le.AppendUint32(row.Location.Append(table.AvailableBuffer()), titleWords+textWords)
	_, err = table.Write(append(entry, byte(min(titleLength(doc.Title), titleEnd))))
	if v.Progress != nil {
		v.Progress(v.done.Add(1), int64(v.sum.Pages))
	}
	return err
}

// numbering matches how titles such as "Chapter 26. Backup" and "F.2. amcheck" start.
var numbering = regexp.MustCompile(`^((Chapter|Section|Part|Appendix) [0-9A-Z]+[.:]|([A-Z]|\d+)(\.\d+)*\.|\d+(\.\d+)+|第 ?\d+ ?章) `)

// titleLength counts the words that name a page's subject. A match counts for more in
// a short title, which neither its numbering nor a filler makes any less to the point.
// In capitals, as in SELECT INTO, a word is no filler.
func titleLength(title string) (length uint32) {
	for field := range strings.FieldsSeq(title[len(numbering.FindString(title)):]) {
		if !words.IsFiller(field) {
			length += uint32(len(words.Splitter{}.Phrase(field)))
		}
	}
	return length
}

// addText returns how many positions the text takes. It may end a run in the
// middle of a page, however many words that has.
func (v *inverter) addText(text string, page, first uint32) (count uint32, err error) {
	for t := range v.splitter.Terms(text) {
		v.add(t.Word, page, first+t.Position)
		count = t.Position + 1
		if v.size >= v.plan.runSize {
			if err := v.writeRun(); err != nil {
				return 0, err
			}
		}
	}
	return count, nil
}

func (v *inverter) add(word string, page, position uint32) {
	id, known := v.ids.Get(word)
	if !known {
		id, word = uint32(len(v.terms)), strings.Clone(word) // or it would pin its page
		v.ids.Set(word, id)
		v.terms = append(v.terms, term{word: word})
		v.size += termCost + int64(len(word))
	}
	t := &v.terms[id]
	before := cap(t.data)
	if known && t.page == page {
		t.data = binary.AppendUvarint(t.data, uint64(position-t.position)<<1)
	} else {
		t.data = binary.AppendUvarint(t.data, uint64(page-t.page)<<1|1)
		t.data = binary.AppendUvarint(t.data, uint64(position))
	}
	t.page, t.position = page, position
	v.size += int64(cap(t.data) - before)
}

func (v *inverter) writeRun() error {
	if len(v.terms) == 0 {
		return nil
	}
	v.ids.Clear()
	path := fmt.Sprint(v.name, "-run-", len(v.runs))
	v.runs = append(v.runs, path)
	err := writeFile(path, func(w *bufio.Writer) error {
		for _, key := range sortedKeys(v.terms) {
			t := &v.terms[key&idMask]
			writeChunk(w, []byte(t.word), t.data)
		}
		return nil
	})
	clear(v.terms)
	v.terms, v.size = v.terms[:0], 0
	return err
}

// A sort key is the first five bytes of a word, and then its id.
const (
	idBits = 24
	idMask = 1<<idBits - 1

	_ = uint(idMask - maxRunSize/termCost) // does not compile if a run's ids might not fit
)

// sortedKeys orders the terms by word. Most are told apart by their keys, so
// the sort seldom has to follow a pointer.
func sortedKeys(terms []term) []uint64 {
	keys := make([]uint64, len(terms))
	for id := range terms {
		var prefix [8]byte
		copy(prefix[:], terms[id].word)
		keys[id] = binary.BigEndian.Uint64(prefix[:])&^idMask | uint64(id)
	}
	slices.Sort(keys)
	byWord := func(a, b uint64) int { return strings.Compare(terms[a&idMask].word, terms[b&idMask].word) }
	for rest := keys; len(rest) > 0; {
		tied := 1
		for tied < len(rest) && rest[tied]>>idBits == rest[0]>>idBits {
			tied++
		}
		slices.SortFunc(rest[:tied], byWord)
		rest = rest[tied:]
	}
	return keys
}
