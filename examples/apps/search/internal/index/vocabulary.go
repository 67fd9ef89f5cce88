package index

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// A vocabulary is the word table in memory. Postings are kept for each word as
// it is written, and a query gathers the forms that share a stem.
type vocabulary struct {
	rows        []wordRow    // by word
	inflections []inflection // by stem, and then by word
}

type wordRow struct {
	word                string
	inflected           bool // its stem is another word
	pages               int
	postings, positions span
}

type inflection struct{ stem, word string }

// parseVocabulary reads the word table, whose rows must use up the two sections.
func parseVocabulary(table []byte, version uint32, postings, positions span) (v vocabulary, ok bool) {
	in := varints{data: table}
	take := func(from *span, size uint64) span {
		in.bad = in.bad || size > uint64(from.size)
		taken := span{from.offset, extent{int64(size), in.uint32()}}
		from.offset += taken.size
		from.size -= taken.size
		return taken
	}
	for len(in.data) > 0 {
		word := in.text()
		var stem string
		if version == 1 {
			stem = words.Stem(word)
		} else {
			stem = cmp.Or(in.text(), word)
		}
		pages, postingsSize, positionsSize := in.next(), in.next(), in.next()
		row := wordRow{word, stem != word, int(pages), take(&postings, postingsSize), take(&positions, positionsSize)}
		if in.bad || pages > postingsSize || len(v.rows) > 0 && word <= v.rows[len(v.rows)-1].word {
			return vocabulary{}, false
		}
		v.rows = append(v.rows, row)
		if row.inflected {
			v.inflections = append(v.inflections, inflection{stem, word})
		}
	}
	slices.SortFunc(v.inflections, func(a, b inflection) int {
		return cmp.Or(strings.Compare(a.stem, b.stem), strings.Compare(a.word, b.word))
	})
	return v, postings.size == 0 && positions.size == 0
}

func (v *vocabulary) find(word string) (wordRow, bool) {
	i, ok := slices.BinarySearchFunc(v.rows, word, func(row wordRow, word string) int { return strings.Compare(row.word, word) })
	if !ok {
		return wordRow{}, false
	}
	return v.rows[i], true
}

// Words yields every word in byte order, with the number of its pages.
func (v *vocabulary) Words() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for i := range v.rows {
			if !yield(v.rows[i].word, v.rows[i].pages) {
				return
			}
		}
	}
}

// PagesWith returns the number of pages that hold word, in just that form.
func (v *vocabulary) PagesWith(word string) int {
	row, _ := v.find(word)
	return row.pages
}

// Forms returns the words of the index that have the same stem as word.
func (v *vocabulary) Forms(word string) (forms []string) {
	stem := words.Stem(word)
	if row, ok := v.find(stem); ok && !row.inflected {
		forms = append(forms, stem)
	}
	i, _ := slices.BinarySearchFunc(v.inflections, stem, func(f inflection, stem string) int { return strings.Compare(f.stem, stem) })
	for ; i < len(v.inflections) && v.inflections[i].stem == stem; i++ {
		forms = append(forms, v.inflections[i].word)
	}
	return forms
}

// Spellings returns those forms of word that differ from it at most in their
// accents or the width of their letters.
func (v *vocabulary) Spellings(word string) []string {
	plain := words.Plain(word)
	return slices.DeleteFunc(v.Forms(word), func(form string) bool { return words.Plain(form) != plain })
}
