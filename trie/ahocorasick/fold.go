package ahocorasick

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxShrink is the most bytes of text that fold to one: the Kelvin sign to K.
const maxShrink = 3

// A foldTable gives, in pages, how far each character lies above the least one
// that equals it but for case. Asking package unicode is a search each time.
type foldTable []*[pageSize]rune

const pageSize = 128

var folds = sync.OnceValue(func() foldTable {
	t := make(foldTable, unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi/pageSize+1)
	for _, cases := range unicode.CaseRanges {
		for page := cases.Lo / pageSize; page <= cases.Hi/pageSize; page++ {
			if t[page] != nil {
				continue
			}
			t[page] = new([pageSize]rune)
			for i := range rune(pageSize) {
				r := rune(page)*pageSize + i
				for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
					t[page][i] = max(t[page][i], r-other)
				}
			}
		}
	}
	// The least of the iotas is a combining mark, which would hide the start of a word.
	for _, r := range "\u0345Ιι\u1FBE" {
		t[r/pageSize][r%pageSize] = r - 'Ι'
	}
	return t
})

// fold returns the one character that stands for all that equal r but for case. It is
// never longer in UTF-8.
func (t foldTable) fold(r rune) rune {
	if page := uint(r) / pageSize; page < uint(len(t)) && t[page] != nil {
		return r - t[page][uint(r)%pageSize]
	}
	return r
}

// A folder rewrites the characters of a text that could be a pattern's in another
// case. ASCII needs no rewriting, as both cases of a letter share a byte class.
type folder struct {
	table foldTable
	leads [256]bool // the first bytes of those characters
}

// foldPatterns returns the folded patterns, and a folder if texts will need one.
func foldPatterns(patterns []string) ([]string, *folder) {
	f := &folder{table: folds()}
	folded := make([]string, len(patterns))
	seen := map[rune]bool{}
	for i, p := range patterns {
		folded[i] = strings.Map(f.table.fold, p)
		for _, r := range folded[i] {
			if seen[r] {
				continue
			}
			seen[r] = true
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				if other >= utf8.RuneSelf {
					f.leads[string(other)[0]] = true
				}
			}
		}
	}
	if f.leads == [256]bool{} {
		return folded, nil
	}
	return folded, f
}

// apply returns text folded, in w's buffer if anything changed. If that moves any
// byte, it fills w.origin.
func (f *folder) apply(w *window, text []byte) []byte {
	out, copied := w.folded[:0], 0
	lost := 0 // bytes, to characters that folded to shorter ones
	for i := f.skip(text, 0); i < len(text); i = f.skip(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		if to := f.table.fold(r); to != r {
			out = append(out, text[copied:i]...)
			out = utf8.AppendRune(out, to)
			copied = i + size
			if copied-len(out) != lost {
				w.extendOrigin(len(out), lost)
				lost = copied - len(out)
			}
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	out = append(out, text[copied:]...)
	if lost > 0 {
		w.extendOrigin(len(out)+1, lost)
	}
	w.folded = out
	return out
}

// extendOrigin extends w.origin to n offsets, the new ones having moved left by lost.
func (w *window) extendOrigin(n, lost int) {
	for i := len(w.origin); i < n; i++ {
		w.origin = append(w.origin, int32(i+lost))
	}
}

// skip returns the offset of the first lead byte from i on, or len(text).
func (f *folder) skip(text []byte, i int) int {
	const chunk = 32
	for i < len(text) {
		if f.leads[text[i]] {
			return i
		}
		for ; i+chunk <= len(text); i += chunk {
			c, le := (*[chunk]byte)(text[i:]), binary.LittleEndian
			if (le.Uint64(c[:])|le.Uint64(c[8:])|le.Uint64(c[16:])|le.Uint64(c[24:]))&0x8080808080808080 != 0 {
				break // not all ASCII
			}
		}
		for end := min(i+chunk, len(text)); i < end && !f.leads[text[i]]; {
			i++
		}
	}
	return i
}
