// Package words splits text into the words that are indexed and searched for,
// and says which of them are forms of one word.
//
// A word is a run of letters and digits, in lower case, or one Chinese, Japanese
// or Korean character. Each takes one position. A compound spans several: words
// joined by underscores, or characters that the word list has as one word.
//
//	position   0    1    2   3   4   5   6
//	words      set  work mem 无  线  网  络
//	compounds       work_mem 无线网络
//	                         无线    网络
//
// All of these are indexed, so a Chinese word is found wherever its characters
// stand together, whichever way the sentence around it would be split.
package words

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/trie/segment"
)

// MaxLength is how many bytes of a word count.
const MaxLength = 128

// A Term is a word or a compound, and its place in a text.
type Term struct {
	Word     string
	Position uint32
	Width    uint32 // how many positions it takes
}

// IsIdentifier reports whether t is words joined by underscores.
func (t Term) IsIdentifier() bool { return strings.Contains(t.Word, "_") }

// A Splitter splits text, and is safe for concurrent use. The zero value has
// no word list.
type Splitter struct {
	list *segment.Segmenter
}

// Load returns a splitter for a list in jieba's format: UTF-8, a word a line,
// and after it an optional frequency and tag.
func Load(list []byte) (Splitter, error) {
	if utf8.Valid(list) { // folding would hide the bad bytes that segment.Load reports
		list = bytes.Map(foldCase, norm.NFC.Bytes(list))
	}
	s, err := segment.Load(bytes.NewReader(list))
	return Splitter{s}, err
}

// Terms yields the words and compounds of text by position, and at one position
// the longest first. They may share the memory of text.
func (s Splitter) Terms(text string) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		out := emitter{yield: yield}
		for start := 0; start < len(text) && !out.stopped; {
			run, class, skipped := nextRun(text[start:])
			start += skipped + len(run)
			if class&hasUpper != 0 {
				run = strings.Map(foldCase, run)
			}
			switch {
			case class&hasCJK != 0:
				s.emitMixed(&out, run)
			case class&hasUnderscore != 0:
				out.emitIdentifier(run)
			case run != "":
				out.emitWord(run)
			}
		}
	}
}

// Phrase returns the terms that cover text without overlap, by longest match
// against the word list. An identifier counts as its words, so that the phrases
// "work_mem" and "work mem" are one.
func (s Splitter) Phrase(text string) (phrase []Term) {
	var next uint32
	for t := range s.Terms(text) {
		if t.Position >= next && !t.IsIdentifier() {
			phrase = append(phrase, t)
			next = t.Position + t.Width
		}
	}
	return phrase
}

// An emitter gives terms their positions, and hands them to a loop.
type emitter struct {
	yield    func(Term) bool
	position uint32
	stopped  bool
}

func (e *emitter) emit(word string, width uint32) {
	if !e.stopped {
		e.stopped = !e.yield(Term{clip(word), e.position, width})
	}
}

func (e *emitter) emitWord(word string) {
	e.emit(word, 1)
	e.position++
}

// emitIdentifier takes words with underscores between or around them.
func (e *emitter) emitIdentifier(run string) {
	var width uint32
	for range strings.FieldsFuncSeq(run, isUnderscore) {
		width++
	}
	if whole := clip(strings.Trim(run, "_")); strings.Contains(whole, "_") {
		e.emit(whole, width)
	}
	for word := range strings.FieldsFuncSeq(run, isUnderscore) {
		e.emitWord(word)
	}
}

func isUnderscore(r rune) bool { return r == '_' }

// emitMixed takes a run that holds CJK characters, and perhaps others.
func (s Splitter) emitMixed(out *emitter, run string) {
	for run != "" && !out.stopped {
		unit := firstUnit(run)
		// Cutting a character off a listed word brings up the next longest.
		for word := s.longestListed(run); len(word) > len(unit); word = s.longestListed(dropLastRune(word)) {
			if width, ok := widthOf(word, run); ok {
				out.emit(word, width)
			}
		}
		out.emitIdentifier(unit)
		run = run[len(unit):]
	}
}

// longestListed returns the longest listed word that text starts with. If there
// is none, it returns no more than the first unit.
func (s Splitter) longestListed(text string) string {
	if s.list != nil {
		for _, word := range s.list.Words(text) {
			return word
		}
	}
	return ""
}

// widthOf counts the units of word, which run starts with. It is false unless
// word ends where a unit of run does, and each of its units takes one position.
func widthOf(word, run string) (width uint32, ok bool) {
	end := 0
	for end < len(word) {
		end += len(firstUnit(run[end:]))
		width++
	}
	return width, end == len(word) && len(word) <= MaxLength && !strings.Contains(word, "_")
}

func dropLastRune(word string) string {
	_, size := utf8.DecodeLastRuneInString(word)
	return word[:len(word)-size]
}

func clip(word string) string {
	if len(word) <= MaxLength {
		return word
	}
	end := MaxLength
	for !utf8.RuneStart(word[end]) {
		end--
	}
	return word[:end]
}
