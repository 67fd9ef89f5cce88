package segment

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/view"
	"github.com/marrow/marrow/trie/internal/word"
)

// The errors of [Load], apart from the reader's own.
var (
	ErrCorrupt  = errors.New("segment: unreadable word list")
	ErrTooLarge = errors.New("segment: word list too large")
)

const (
	maxLine  = 4096
	maxChunk = 16 << 20 // between LFs, which is all of a file whose lines end in CR
)

// Load reads a word list in UTF-8, one word a line. It accepts a byte order mark,
// blank lines and any line ending. As in jieba's files, a frequency and a tag may
// follow the word, and are ignored:
//
//	北京
//	北京大学 2053 nt
//	云计算 5
//	凯特琳 nz
//	sql server
//	windows 10 1
//
// A word may hold spaces. A number at the end of a line, alone or before a tag of
// ASCII letters, is always a frequency, so "windows 10" needs one after it. A tag
// without a frequency must be one of jieba's and follow a CJK character. In a
// line with tabs between its fields, the word is all that comes before the first.
//
// Text in another encoding, or saved as CSV, gives [ErrCorrupt], and a line of more
// than 4,096 bytes [ErrTooLarge]. Both name the line. ErrTooLarge is also for 16 MiB
// without an LF, and for a list that would pass the process's memory limit (GOMEMLIMIT).
func Load(r io.Reader) (*Segmenter, error) {
	var l list
	var csv csvTally
	chunks := bufio.NewScanner(r)
	chunks.Buffer(make([]byte, bufio.MaxScanTokenSize), maxChunk)
	n := 1
	for chunks.Scan() {
		// The scanner ends a line at LF or CRLF. l.add copies what it keeps.
		for rest, more := view.String(chunks.Bytes()), true; more; n++ {
			var line string
			line, rest, more = strings.Cut(rest, "\r")
			// A failed read may cut the last line in the middle of a character.
			if err := checkLine(line, n); err != nil && chunks.Err() == nil {
				return nil, err
			}
			w := entry(strings.TrimPrefix(line, "\uFEFF"))
			csv.note(w, n)
			l.add(w)
		}
	}
	switch err := chunks.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%w: line %d starts %d bytes with no LF", ErrTooLarge, n, maxChunk)
	case err != nil:
		return nil, fmt.Errorf("segment: reading the word list: %w", err)
	case 2*csv.rows > csv.words:
		return nil, fmt.Errorf("%w: most lines look like CSV, as line %d does; save it with spaces or tabs between fields, and no quotes", ErrCorrupt, csv.firstLine)
	case !memlimit.Allows(l.size()):
		return nil, fmt.Errorf("%w: its table of %d bytes would pass the memory limit", ErrTooLarge, l.size())
	}
	return l.compile(), nil
}

func checkLine(line string, n int) error {
	switch {
	case len(line) > maxLine:
		return fmt.Errorf("%w: line %d has more than %d bytes", ErrTooLarge, n, maxLine)
	case !utf8.ValidString(line) || strings.IndexByte(line, 0) >= 0: // UTF-16 is full of zeros
		return fmt.Errorf("%w: line %d is %.24q; save it as uncompressed UTF-8", ErrCorrupt, n, line)
	}
	return nil
}

// A csvTally counts the words that look like rows of CSV. A real word may, but in a list
// of little else they are rows, and would silently match nothing.
type csvTally struct{ words, rows, firstLine int }

func (t *csvTally) note(w string, line int) {
	if w == "" {
		return
	}
	t.words++
	if looksLikeCSV(w) {
		t.rows++
		t.firstLine = cmp.Or(t.firstLine, line)
	}
}

// looksLikeCSV reports whether w is in quotes, or is text followed by a comma or
// semicolon and a field that is a number or empty.
func looksLikeCSV(w string) bool {
	if len(w) > 2 && w[0] == '"' && strings.Contains(w[2:], `"`) {
		return true
	}
	for i := 1; i < len(w); i++ {
		if separator := w[i]; separator == ',' || separator == ';' {
			rest := strings.TrimLeft(w[i+1:], " .0123456789")
			return strings.Trim(w[:i], "0123456789") != "" && (rest == "" || rest[0] == separator)
		}
	}
	return false
}

// entry returns the word on a line.
func entry(line string) string {
	line = trimRight(strings.TrimLeftFunc(line, isSpace))
	if i := strings.IndexByte(line, '\t'); i >= 0 {
		return trimRight(line[:i])
	}
	if w, _, ok := cutField(line, isDigit); ok {
		return w
	}
	rest, tag, ok := cutField(line, isLetter)
	if !ok {
		return line
	}
	if w, _, ok := cutField(rest, isDigit); ok {
		return w
	}
	if r, _ := utf8.DecodeLastRuneInString(rest); word.IsCJK(r) && slices.Contains(jiebaTags, tag) {
		return rest
	}
	return line
}

// cutField cuts off the last field of s, which has no white space at its ends,
// if there is a field before it and all its bytes are of one kind.
func cutField(s string, kind func(byte) bool) (rest, field string, ok bool) {
	i := len(s)
	for i > 0 && kind(s[i-1]) {
		i--
	}
	rest = trimRight(s[:i])
	return rest, s[i:], len(rest) < i
}

// trimRight drops the white space that ends s. It runs three times a line, where
// [strings.TrimRightFunc] would take a fifth of the time to load.
func trimRight(s string) string {
	for s != "" {
		r, size := rune(s[len(s)-1]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeLastRuneInString(s)
		}
		if !isSpace(r) {
			break
		}
		s = s[:len(s)-size]
	}
	return s
}

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// jiebaTags are the parts of speech in jieba's own list, and its tag for English.
var jiebaTags = strings.Fields(`a ad ag an b c d df dg e eng f g h i j k l m mg mq n ng nr nrfg nrt
	ns nt nz o p q r rg rr rz s t tg u ud ug uj ul uv uz v vd vg vi vn vq x y z zg`)
