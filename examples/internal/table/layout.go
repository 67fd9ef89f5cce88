package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	found     []string // the row that messages show as the file's columns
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
	chosen, err := f.parseChosen()
	if err != nil {
		return layout{}, err
	}
	samples := f.samples(head)
	names := chosen
	if !slices.ContainsFunc(chosen, func(c string) bool { return parsePosition(c) < 0 }) {
		names = nil // mere positions leave it to the usual names to show a header
	}
	l, found, err := f.findHeader(samples, names)
	switch {
	case !found && names != nil:
		return layout{}, f.withoutHeader(samples, nil).refuse(fmt.Errorf("no header names %s, each once", strings.Join(names, ", ")))
	case !found:
		return f.withoutHeader(samples, chosen), nil
	case chosen == nil || names != nil:
		return l, err
	}
	// Positions overrule a header. The row is data after all if it has a number in
	// one of them, or is in doubt and would make titles of other rows.
	l.positions = f.match(nil, chosen)
	hasNumber := slices.ContainsFunc(l.positions, func(p int) bool { return startsAsNumber(cell(l.first, p)) })
	if hasNumber || err != nil && l.header.line > 1 {
		return f.withoutHeader(samples, chosen), nil
	}
	return l, nil
}

// parseChosen returns the names or positions that the flag lists, if any.
func (f *Format) parseChosen() ([]string, error) {
	if f.Chosen == "" {
		return nil, nil
	}
	chosen, _ := split(f.Chosen, ",")
	distinct := slices.Compact(slices.Sorted(slices.Values(chosen)))
	if len(chosen) != f.required() || len(distinct) < len(chosen) || slices.Contains(chosen, "") || slices.Contains(chosen, "0") {
		return nil, fmt.Errorf("%s is %q; want a different name, or position from 1, for each of %s", f.flag(), f.Chosen, f.wanted())
	}
	return chosen, nil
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

// withoutHeader returns the layout of the chosen positions, or else of the
// documented order. Only the separator is open: it is the one that suits most rows.
func (f *Format) withoutHeader(samples []sample, chosen []string) layout {
	best, bestScore := layout{Format: f, separator: ","}, -1
	for _, s := range samples {
		if len(s.rows) == 0 {
			continue
		}
		l := layout{Format: f, separator: s.separator, first: s.rows[0].fields}
		l.found = slices.MaxFunc(s.rows, func(a, b record) int { return width(a.fields) - width(b.fields) }).fields
		l.positions = l.order(s.comment, chosen)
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
	return best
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

func (l *layout) setHeader(header record) {
	l.header = header
	l.first = header.fields
	l.found = header.fields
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
		if l.position(i) >= len(fields) || fields[l.position(i)] == "" && !c.MayBeEmpty {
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
// suggests that columns not found by name are not the ones meant.
func (l layout) explainFirstRow(err error) error {
	switch {
	case l.header.line == 0:
		return l.refuse(fmt.Errorf("%w. With no known header, this row counts as data: correct it, or remove it if it is a title", err))
	case l.Chosen == "" && !slices.Equal(l.positions, l.match(l.header.fields, nil)):
		return l.refuse(err)
	}
	return err
}

func (l layout) refuse(cause error) error {
	return fmt.Errorf("%w. The file has the columns %.40q; choose its %s with %s, by name or by position from 1",
		cause, l.found[:min(len(l.found), 40)], l.wanted(), l.flag())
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
