package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// sampleRows is how far down the header may stand, and how many rows show what
// a column holds.
const sampleRows = 100

// A layout is how one file lays out a Format.
type layout struct {
	*Format
	separator string
	header    record   // the zero record if there is none
	first     []string // the header, or else the first row
	positions []int    // of the columns among a row's fields; -1 for one that is absent
}

// A sample is the first rows of a file, as one separator cuts them.
type sample struct {
	separator string
	rows      []record
	comment   []string // the last one above the rows
}

// findLayout applies the package's rule to the start of a file.
func (f *Format) findLayout(head string) (layout, error) {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(head), "\n")
	switch {
	case strings.Contains(firstLine, "\x00") || strings.HasPrefix(head, "\xff\xfe"): // UTF-16, or a workbook
		return layout{}, errEncoding
	case strings.Contains(strings.TrimSpace(firstLine), "\r"):
		return layout{}, errBareCR
	}
	chosen, err := split(f.Chosen, ",")
	if f.Chosen != "" && (err != nil || len(chosen) != f.required() || slices.Contains(chosen, "")) {
		return layout{}, fmt.Errorf("%s is %q; want a name or a position for each of %s", f.flag(), f.Chosen, f.wanted())
	}
	if len(slices.Compact(slices.Sorted(slices.Values(chosen)))) < len(chosen) {
		return layout{}, fmt.Errorf("%s is %q, which has the same column twice", f.flag(), f.Chosen)
	}
	samples := f.samples(head)
	switch {
	case f.Chosen == "":
		if l, found, err := f.findHeader(samples, nil); found {
			return l, err
		}
		return f.withoutHeader(samples, nil)
	case slices.ContainsFunc(chosen, func(c string) bool { return !isDigits(c) }):
		if l, found, err := f.findHeader(samples, chosen); found {
			return l, err
		}
		l, _ := f.withoutHeader(samples, nil)
		return l, l.refuse(fmt.Errorf("no header names %s, each once", strings.Join(chosen, ", ")), l.first)
	}
	return f.withoutHeader(samples, chosen)
}

func (f *Format) samples(head string) []sample {
	// The comma comes late, since it is also a decimal mark and part of names.
	samples := []sample{{separator: "\t"}, {separator: ";"}, {separator: "::"}, {separator: "|"}, {separator: ","}}
	if f.Plain {
		samples = append(samples, sample{separator: " "})
	}
	for i := range samples {
		s := &samples[i]
		for rec := range f.records(strings.NewReader(head), s.separator) {
			if !rec.comment {
				s.rows = append(s.rows, rec)
			} else if s.rows == nil {
				s.comment = rec.fields
			}
			if len(s.rows) == sampleRows {
				break
			}
		}
	}
	return samples
}

// findHeader returns the first row that names all the columns or, failing that,
// the first that names all but one.
func (f *Format) findHeader(samples []sample, chosen []string) (l layout, found bool, err error) {
	var refused layout
	for unnamed := range 2 {
		for i := range sampleRows {
			for _, s := range samples {
				if i >= len(s.rows) || len(s.rows[i].fields) < f.required() {
					continue
				}
				header := s.rows[i]
				l = layout{f, s.separator, header, header.fields, f.match(header.fields, chosen)}
				missing := l.missing()
				if len(missing) != unnamed {
					continue
				}
				if unnamed == 0 || chosen == nil && l.standIn(missing[0], s.rows[i+1:]) {
					return l, true, cmp.Or(header.err, l.checkTitles(s.rows[:i], unnamed))
				}
				// Further down, a name beside a number is data: a player called "user".
				if err == nil && chosen == nil && (i == 0 || !slices.ContainsFunc(header.fields, looksNumeric)) {
					refused = l
					err = l.refuse(fmt.Errorf("cannot tell which column is the %s", f.Columns[missing[0]].label()), header.fields)
				}
			}
		}
	}
	return refused, err != nil, err
}

// match returns where a header has each column, or -1. A name that it has twice
// is no help.
func (f *Format) match(header, chosen []string) []int {
	at := map[string]int{}
	for _, key := range []func(string) string{withoutUnit, Simplify} { // the later wins
		seen := map[string]bool{}
		for position, field := range header {
			name := key(field)
			at[name] = position
			if seen[name] {
				at[name] = -1
			}
			seen[name] = true
		}
	}
	delete(at, "")
	var positions []int
	for i, c := range f.Columns {
		names, position := strings.Fields(c.Names), -1
		if i < len(chosen) {
			names, position = chosen[i:i+1], parsePosition(chosen[i])
		}
		for _, name := range names {
			if p, named := at[Simplify(name)]; named && (p < 0 || !slices.Contains(positions, p)) {
				position = p
				break
			}
		}
		positions = append(positions, position)
	}
	return positions
}

// parsePosition turns "1" into 0, and anything but a position into -1.
func parsePosition(text string) int {
	n, _ := strconv.ParseUint(text, 10, 16)
	return int(n) - 1
}

// Simplify turns "User ID" and "user_id" into "userid".
func Simplify(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// withoutUnit turns "Latitude (deg)" into "latitude".
func withoutUnit(name string) string {
	before, _, _ := strings.Cut(strings.ReplaceAll(name, "[", "("), "(")
	return Simplify(before)
}

// bookkeeping lists the columns that number or date the rows. They stand in for no id or number.
var bookkeeping = []string{"", "unnamed0", "index", "id", "row", "no", "rank", "pos", "position", "place", "timestamp", "ts", "date", "year", "createdat"}

// standIn gives the column that the header does not name the one position that
// can be it, and reports whether there is exactly one.
func (l layout) standIn(column int, rows []record) bool {
	kind := l.Columns[column].Kind
	var free, likely, optional []int
	for position, heading := range l.header.fields {
		holds := func(test func(string) bool) bool {
			return slices.ContainsFunc(rows, func(r record) bool { return test(cell(r.fields, position)) })
		}
		owner := slices.Index(l.positions, position)
		switch {
		case owner >= 0 && !l.Columns[owner].Optional, !holds(func(s string) bool { return s != "" }):
		case kind != Name && slices.Contains(bookkeeping, Simplify(heading)):
		case kind == Name && !holds(isWords), kind == Number && !holds(startsAsNumber):
			free = append(free, position)
		case owner >= 0:
			optional = append(optional, position)
		default:
			likely = append(likely, position)
		}
	}
	for _, candidates := range [][]int{likely, optional, free} {
		if len(candidates) == 0 {
			continue
		}
		if len(candidates) > 1 || startsAsNumber(l.header.fields[candidates[0]]) { // a value, not a heading
			return false
		}
		if owner := slices.Index(l.positions, candidates[0]); owner >= 0 {
			l.positions[owner] = -1
		}
		l.positions[column] = candidates[0]
		return true
	}
	return false
}

// checkTitles refuses to pass over what may well be data, as where a file was
// sorted along with its header. A title such as "Season, 2026" looks like data
// too, so above a header that names every column it takes three such rows.
func (l layout) checkTitles(titles []record, unnamed int) error {
	n := 0
	for _, title := range slices.Backward(titles) {
		if title.line != l.header.line-n-1 || !l.fits(title.fields) || width(title.fields) != width(l.first) {
			break
		}
		n++
	}
	if n >= 3 || n > 0 && unnamed > 0 {
		return l.refuse(errors.New("this looks like a header, but the row above it looks like data; put a blank row after any titles"), l.first)
	}
	return nil
}

// withoutHeader returns the layout of the chosen positions, or else of the
// documented order. Only the separator is open: it is the one that suits most rows.
func (f *Format) withoutHeader(samples []sample, chosen []string) (layout, error) {
	best, bestScore := layout{Format: f, separator: ","}, -1
	for _, s := range samples {
		if len(s.rows) == 0 {
			continue
		}
		l := layout{Format: f, separator: s.separator, first: s.rows[0].fields}
		l.positions = l.order(s.comment, chosen)
		if chosen != nil {
			l.skipHeader(s.rows)
		}
		score := 0
		for _, row := range s.rows {
			score += min(len(row.fields), f.required())
			if l.fits(row.fields) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = l, score
		}
	}
	if chosen != nil && len(best.missing()) > 0 {
		return best, fmt.Errorf("%s is %q; positions count from 1", f.flag(), f.Chosen)
	}
	return best, nil
}

// order returns the positions of the columns where no header gives them.
func (l layout) order(comment, chosen []string) []int {
	if chosen != nil {
		return l.match(nil, chosen)
	}
	// Edge lists often have their header in a comment.
	l.positions = l.match(comment, nil)
	if len(comment) == len(l.first) && len(l.missing()) == 0 {
		return l.positions
	}
	if l.Order != nil {
		return l.Order(l.first)
	}
	for i := range l.required() {
		l.positions[i] = i
	}
	return l.positions
}

// skipHeader looks for a header above columns that were chosen by position. It
// is a row with no number in them, which has a name that we know.
func (l *layout) skipHeader(rows []record) {
	for _, row := range rows {
		if slices.ContainsFunc(l.positions, func(p int) bool { return startsAsNumber(cell(row.fields, p)) }) {
			return
		}
		if len(row.fields) > slices.Max(l.positions) && slices.Max(l.match(row.fields, nil)) >= 0 {
			l.header, l.first = row, row.fields
			return
		}
		if l.fits(row.fields) {
			return
		}
	}
}

func (l layout) position(column int) int {
	if column >= len(l.positions) {
		return -1
	}
	return l.positions[column]
}

// missing returns the columns that are needed and have no position.
func (l layout) missing() (columns []int) {
	for i := range l.required() {
		if l.position(i) < 0 {
			columns = append(columns, i)
		}
	}
	return columns
}

// fits reports whether a row looks like data.
func (l layout) fits(fields []string) bool {
	for i, c := range l.Columns[:l.required()] {
		text := cell(fields, l.position(i))
		if text == "" && !c.MayBeEmpty || c.Kind == Number && !looksNumeric(text) {
			return false
		}
	}
	return true
}

// check refuses a row that lacks a column, or whose fields a stray separator
// may have shifted.
func (l layout) check(fields []string) error {
	for i, c := range l.Columns[:l.required()] {
		if cell(fields, l.position(i)) == "" && (!c.MayBeEmpty || l.header.line == 0 && len(fields) <= l.position(i)) {
			return fmt.Errorf("the %s is missing", c.label())
		}
	}
	tooMany := width(fields) > len(l.first)
	tooFew := len(fields) < width(l.first) && l.separator == "," && l.header.line == 0 // the stray one is in the first row
	if (tooMany || tooFew) && (!l.Plain || l.header.line > 0) {
		return fmt.Errorf("%d fields where the first row has %d; quote a value that contains %q", len(fields), len(l.first), l.separator)
	}
	return nil
}

// explainFirstRow adds the remedy to an error in the first row of data, which
// suggests that the columns are not the ones meant.
func (l layout) explainFirstRow(err error, fields []string) error {
	if l.header.line > 0 {
		return l.refuse(err, l.header.fields)
	}
	return l.refuse(fmt.Errorf("%w\n  no row names the columns, so this one is read as data; correct it, or remove it if it is a title", err), fields)
}

func (l layout) refuse(cause error, found []string) error {
	return fmt.Errorf("%w\n  columns found:  %.40q\n  columns wanted: %s\n  choose them in that order with %s, by name or by position from 1, separated by commas",
		cause, found[:min(len(found), 40)], l.wanted(), l.flag())
}

func (f *Format) flag() string { return cmp.Or(f.Flag, "-columns") }

// required counts the columns that are not optional.
func (f *Format) required() int {
	if i := slices.IndexFunc(f.Columns, func(c Column) bool { return c.Optional }); i >= 0 {
		return i
	}
	return len(f.Columns)
}

func (f *Format) wanted() string {
	var labels []string
	for _, c := range f.Columns[:f.required()] {
		labels = append(labels, c.label())
	}
	return strings.Join(labels, ", ")
}
