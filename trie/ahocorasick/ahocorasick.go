package ahocorasick

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/internal/view"
)

// The errors of [New].
var (
	ErrInvalid  = errors.New("ahocorasick: invalid pattern")
	ErrTooLarge = errors.New("ahocorasick: patterns too large")
)

var (
	errMemory    = fmt.Errorf("%w: their automaton would not fit in memory", ErrTooLarge)
	errNotStored = textform.Refuse("ahocorasick", "Matcher", "store the patterns, and pass them to New")
)

const (
	// These two keep every state number and window offset within 31 bits, and the size
	// of the double array within an int.
	maxTotal = 256 << 20
	maxNodes = min(1<<30, math.MaxInt/32)

	maxTable = 32 << 20 // bytes
)

// Options choose what counts as a match. Without any, patterns and text are plain
// bytes. With either, patterns must be UTF-8; the text may still be anything.
type Options struct {
	// IgnoreCase compares as [strings.EqualFold] does, by Unicode's simple case
	// folding: "σ" matches "Σ" and "ς", but "ß" does not match "ss".
	IgnoreCase bool

	// WholeWords drops the matches that start or end inside a word, before the
	// longest is chosen. A word is a run of letters, digits and underscores, but a
	// Chinese, Japanese or Korean character is a word by itself. As in UAX #29, marks
	// and format characters, such as a soft hyphen, do not end a run, and no match cuts
	// what a reader sees as one character, such as 👍🏽 or 🇨🇳. Format characters after a
	// word's last letter, such as a direction mark, do not hide it.
	WholeWords bool
}

// A Match says that text[Start:End] is the pattern with index Pattern.
type Match struct{ Pattern, Start, End int }

// A Matcher searches for a fixed set of patterns. Make one with [New]; the zero
// value matches nothing. A Matcher may be copied.
//
// A Matcher has no stored form, so encoding/json gives an error for it.
type Matcher struct {
	automaton
	filter      *filter // nil for many patterns
	folder      *folder // nil unless some character beyond ASCII needs folding
	maxMatchLen int     // no match covers more bytes of text
}

// New returns a Matcher for patterns, which it does not keep. An empty pattern
// gives [ErrInvalid], and more than 256 MiB of patterns [ErrTooLarge], as does a
// Matcher that would pass the process's memory limit (GOMEMLIMIT). With no patterns
// nothing matches.
func New(patterns []string, opts Options) (*Matcher, error) {
	return compile(patterns, opts, maxTable)
}

func compile(patterns []string, opts Options, maxTable int) (*Matcher, error) {
	if err := validate(patterns, opts); err != nil {
		return nil, err
	}
	m := new(Matcher)
	if opts.IgnoreCase {
		patterns, m.folder = foldPatterns(patterns)
	}
	for _, p := range patterns {
		m.maxMatchLen = max(m.maxMatchLen, len(p))
	}
	if m.folder != nil {
		m.maxMatchLen *= maxShrink
	}
	a, err := build(patterns, opts, maxTable)
	if err != nil {
		return nil, err
	}
	m.automaton = a
	m.filter = newFilter(patterns, opts.IgnoreCase, &m.automaton)
	return m, nil
}

func validate(patterns []string, opts Options) error {
	total := 0
	for i, p := range patterns {
		switch {
		case p == "":
			return fmt.Errorf("%w: pattern %d is empty", ErrInvalid, i)
		case len(p) > maxTotal-total:
			return fmt.Errorf("%w: more than %d bytes in all", ErrTooLarge, maxTotal)
		case opts != Options{} && !utf8.ValidString(p):
			return fmt.Errorf("%w: pattern %d, %.40q, is not UTF-8, which IgnoreCase and WholeWords need", ErrInvalid, i, p)
		}
		total += len(p)
	}
	// Building copies the patterns, up to twice, and keeps a few words for each.
	if !memlimit.Allows(2*uint64(total) + 96*uint64(len(patterns))) {
		return errMemory
	}
	return nil
}

// Matches yields the matches that do not overlap, from left to right: the longest
// of those that start first, then the same in the text after it. Of equal
// patterns, the one with the lowest index is reported.
func (m *Matcher) Matches(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) { m.search(text, leftmostLongest, yield) }
}

// Overlapping yields every match of every pattern, equal ones included, ordered by
// Start, then longest first, then by Pattern.
func (m *Matcher) Overlapping(text string) iter.Seq[Match] {
	return func(yield func(Match) bool) { m.search(text, overlapping, yield) }
}

// Contains reports whether text holds a match. It stops soon after the first.
func (m *Matcher) Contains(text string) (found bool) {
	m.search(text, firstMatch, func(Match) bool {
		found = true
		return false
	})
	return found
}

// Replace returns text with each of its [Matcher.Matches] replaced by what with
// returns for it. Replacements are not searched again.
func (m *Matcher) Replace(text string, with func(Match) string) string {
	var out strings.Builder
	done := 0
	for match := range m.Matches(text) {
		if done == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[done:match.Start])
		out.WriteString(with(match))
		done = match.End
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// MatchesBytes is [Matcher.Matches] for a byte slice, which it does not copy. The
// loop may overwrite the bytes of a match, as to mask it, and no others; under
// WholeWords, not even those.
func (m *Matcher) MatchesBytes(text []byte) iter.Seq[Match] { return m.Matches(view.String(text)) }

// OverlappingBytes is [Matcher.Overlapping] for a byte slice, which it does not
// copy and which must not change during the loop.
func (m *Matcher) OverlappingBytes(text []byte) iter.Seq[Match] {
	return m.Overlapping(view.String(text))
}

// ContainsBytes is [Matcher.Contains] for a byte slice.
func (m *Matcher) ContainsBytes(text []byte) bool { return m.Contains(view.String(text)) }

// ReplaceBytes is [Matcher.Replace] for a byte slice. It always returns a new one.
func (m *Matcher) ReplaceBytes(text []byte, with func(Match) []byte) []byte {
	out := make([]byte, 0, len(text))
	done := 0
	for match := range m.MatchesBytes(text) {
		out = append(out, text[done:match.Start]...)
		out = append(out, with(match)...)
		done = match.End
	}
	return append(out, text[done:]...)
}

// String returns a summary, without the patterns.
func (m Matcher) String() string {
	return fmt.Sprintf("ahocorasick.Matcher{%d patterns}", max(len(m.outputs)-1, 0))
}

// LogValue gives log/slog the same summary.
func (m Matcher) LogValue() slog.Value { return slog.StringValue(m.String()) }

// MarshalText gives an error that matches [errors.ErrUnsupported].
func (Matcher) MarshalText() ([]byte, error) { return nil, errNotStored }

// UnmarshalText gives an error that matches [errors.ErrUnsupported].
func (*Matcher) UnmarshalText([]byte) error { return errNotStored }
