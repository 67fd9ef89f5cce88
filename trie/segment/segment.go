package segment

import (
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"unicode"

	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/trie/internal/word"
)

// A Segmenter splits text by a word list. The zero value has an empty list, and
// so splits Chinese into characters. A Segmenter may be copied.
//
// A Segmenter has no stored form, so encoding/json gives an error for it.
type Segmenter struct {
	edges edges
	words int // distinct ones
}

// New returns a Segmenter for the given words, which it reads once and does not
// keep. White space around a word is ignored, and so are empty and repeated words.
// A nil sequence is an empty list.
func New(words iter.Seq[string]) *Segmenter {
	var l list
	if words != nil {
		for w := range words {
			l.add(strings.TrimSpace(w))
		}
	}
	return l.compile()
}

// Words yields each token of text with its byte offset. A token is a substring
// of text, and only white space lies between tokens.
func (s *Segmenter) Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		classes := word.Classes()
		for at := 0; at < len(text); {
			r, size := word.Decode(text[at:])
			if isSpace(r) {
				at += size
				continue
			}
			size = s.tokenLen(text[at:], r, size, classes)
			if !yield(at, text[at:at+size]) {
				return
			}
			at += size
		}
	}
}

// tokenLen returns the length of the token that starts text: the longest listed word
// that ends at a boundary, or else all up to the first boundary. The first code point
// is r, of size bytes.
func (s *Segmenter) tokenLen(text string, r rune, size int, classes *word.Table) int {
	var scanner word.Scanner
	scanner.Next(classes.Of(r))
	best, end := 0, 0
	node := root
	for listed := len(s.edges.slots) > 0; ; { // whether a listed word may go on with r
		var e edge
		if listed {
			node, e = s.edges.find(node, r)
		}
		end += size
		if end == len(text) {
			if best == 0 || e&endsWord != 0 {
				return end
			}
			return best
		}
		r, size = word.Decode(text[end:])
		if scanner.Next(classes.Of(r)) && (best == 0 || e&endsWord != 0) {
			best = end
		}
		listed = e&hint(r) != 0
		if !listed {
			break
		}
	}
	if best > 0 {
		return best
	}
	end += size
	return end + scanner.Skip(text[end:], classes)
}

// isSpace is [unicode.IsSpace], with a short cut for CJK and all else past U+3000.
func isSpace(r rune) bool { return r <= 0x3000 && unicode.IsSpace(r) }

// String returns a summary, without the words.
func (s Segmenter) String() string { return fmt.Sprintf("segment.Segmenter{%d words}", s.words) }

// LogValue gives log/slog the same summary.
func (s Segmenter) LogValue() slog.Value { return slog.StringValue(s.String()) }

// MarshalText gives an error that matches [errors.ErrUnsupported].
func (Segmenter) MarshalText() ([]byte, error) { return nil, errNotStored }

// UnmarshalText gives an error that matches [errors.ErrUnsupported].
func (*Segmenter) UnmarshalText([]byte) error { return errNotStored }

var errNotStored = textform.Refuse("segment", "Segmenter", "store the word list, and pass it to Load")
