package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/marrow/marrow/examples/internal/text"
)

const (
	sampleRows = 100 // how far down the header may stand, and how many rows show what a column holds
	manyRows   = 3   // fewer rows that are like data may be titles: "Season, 2026"
)

var (
	isPositions = regexp.MustCompile(`^ *[1-9]\d*( *, *[1-9]\d*)* *$`).MatchString
	// isBookkeeping is true of the columns that number or date the rows.
	isBookkeeping = regexp.MustCompile(`^(|unnamed0|index|id|row|no|rank|pos|position|place|timestamp|ts|date|year|createdat)$`).MatchString
	isCode        = regexp.MustCompile(`(id|code|zip|number)$`).MatchString
)

// A layout is one way to read a file: from a first row, with a separator.
type layout struct {
	Format
	separator     string
	first, header Row   // the header is the first row, or the zero Row if that is data
	above, below  []Row // the rest of the sample, which is blank past the end of the file
	positions     []int // of the columns among a row's fields, from 1; 0 for one that is absent
	buffer        bufio.Reader
}

// findLayout applies the package's rule to the start of a file.
func (f Format) findLayout(head string) (*layout, error) {
	chosen := (&layout{separator: ","}).split(f.Chosen, 0).fields
	distinct := slices.Compact(slices.Sorted(slices.Values(chosen)))
	l := findHeader(f.candidates(head), chosen)
	switch {
	case f.Chosen != "" && (len(chosen) != len(f.Columns) || len(distinct) < len(chosen)):
		return l, fmt.Errorf("%q is not one name or position for each column, all different", f.Chosen)
	case f.isChosenByName() && (l.header.Line == 0 || l.unnamed() > 0):
		return l, fmt.Errorf("no header names %s, each once", strings.Join(chosen, ", "))
	case l.header.Line > 0 && l.dataAbove() >= manyRows:
		return l, errors.New("this looks like a header, but the rows above look like data; put a blank row after any titles")
	case l.header.Line > 0 && l.unnamed() > 0 && l.isLikeOthers():
		return l, errors.New("this could be a header or data; choosing columns by name makes it a header, and by position data")
	case isPositions(f.Chosen):
		for column, position := range chosen {
			l.positions[column], _ = strconv.Atoi(position)
		}
	case l.header.Line == 0 && f.Order != nil:
		order := f.Order(l.first.fields)
		if order == nil {
			return l, errors.New("the order of these columns is in doubt")
		}
		copy(l.positions, order)
	case l.header.Line == 0:
		for column := range f.Columns {
			l.positions[column] = column + 1
		}
	}
	return l, l.standIn()
}

func (f Format) isChosenByName() bool { return f.Chosen != "" && !isPositions(f.Chosen) }

// candidates returns each row of the sample under each separator. Those with enough fields come first, from the top.
func (f Format) candidates(head string) (all []*layout) {
	for _, separator := range []string{"\t", ";", "::", "|", ","} { // the comma is also a decimal mark, and part of names
		reader, lines := layout{Format: f, separator: separator}, text.NewLines(strings.NewReader(head))
		sample := make([]Row, sampleRows+1)
		for i := range sample {
			sample[i] = reader.nextRow(lines)
		}
		for i := range sampleRows {
			all = append(all, &layout{Format: f, separator: separator, above: sample[:i], first: sample[i], below: sample[i+1:]})
		}
	}
	width := func(l *layout) int { return min(len(l.first.fields), len(f.Columns)) }
	slices.SortStableFunc(all, func(a, b *layout) int { return cmp.Or(width(b)-width(a), a.first.Line-b.first.Line) })
	return all
}

// findHeader returns the first candidate that names all the columns, or else all but one, or else a first row of data.
func findHeader(candidates []*layout, chosen []string) *layout {
	for _, l := range candidates {
		l.match(chosen)
		if l.unnamed() == 0 {
			l.header = l.first
			return l
		}
	}
	for _, l := range candidates {
		if l.unnamed() == 1 && len(l.first.fields) >= len(l.Columns) && !l.isData() {
			l.header = l.first
			return l
		}
	}
	l, next := candidates[0], candidates[1]
	mayBeInName := l.separator == "|" || l.separator == "::" || len(l.below[0].fields) == 1
	if mayBeInName && !l.first.hasNumber() && next.first.hasNumber() && next.first.Line == l.first.Line { // TSM|Bob,100
		l = next
	}
	clear(l.positions)
	return l
}

// isData reports whether a first row that lacks a name holds the others by chance, as does
// that of a player called "user". Chosen positions settle that a row in doubt is data.
func (l *layout) isData() bool {
	isSettled := isPositions(l.Chosen) && (l.first.hasNumber() || l.isLikeOthers())
	return isSettled || len(l.above) > 0 && l.first.hasNumber() || l.dataAbove() >= manyRows
}

// isLikeOthers reports whether the first row follows data, or a row like it has one of its names: a genre called "country".
func (l *layout) isLikeOthers() bool {
	repeatsName := func(r Row) bool {
		isSame := func(p int) bool { return p > 0 && r.field(p) == l.first.field(p) }
		return slices.ContainsFunc(l.positions, isSame) && r.hasNumber() == l.first.hasNumber() && !slices.Equal(r.fields, l.first.fields)
	}
	return l.dataAbove() > 0 || slices.ContainsFunc(l.below, repeatsName)
}

// dataAbove counts the rows above the first that are like data, as they are if a header was sorted
// with them: as wide, with a number where the rows have one, and no further off than the next row.
func (l *layout) dataAbove() int {
	next := l.below[0]
	hasNumbers := next.hasNumber() && slices.ContainsFunc(l.Columns, func(c Column) bool { return c.Kind == Number || c.Kind == Coordinate })
	isTitle := func(r Row) bool { return r.width != l.first.width || hasNumbers && !r.hasNumber() }
	data := slices.DeleteFunc(slices.Clone(l.above), isTitle)
	if len(data) > 0 && l.first.Line-data[len(data)-1].Line > next.Line-l.first.Line {
		return 0
	}
	return len(data)
}

// match finds each column in the first row: under the name chosen for it, or
// else under the best of its names. A name that is there twice is no help.
func (l *layout) match(chosen []string) {
	at := map[string][]int{}
	for i, heading := range l.first.fields {
		at[Simplify(heading)] = append(at[Simplify(heading)], i+1)
		if unit := strings.IndexAny(heading, "(["); unit > 0 { // "Latitude (deg)" is also "latitude"
			at[Simplify(heading[:unit])] = append(at[Simplify(heading[:unit])], i+1)
		}
	}
	l.positions = make([]int, len(l.Columns)+len(l.Optional))
	for i, column := range slices.Concat(l.Columns, l.Optional) {
		names := strings.Fields(column.Names)
		if i < len(chosen) && l.isChosenByName() {
			names = []string{Simplify(chosen[i])}
		}
		best := slices.IndexFunc(names, func(name string) bool { return at[name] != nil && !slices.Contains(l.positions, at[name][0]) })
		if best >= 0 && len(at[names[best]]) == 1 {
			l.positions[i] = at[names[best]][0]
		}
	}
}

// unnamed counts the wanted columns that have no position.
func (l *layout) unnamed() int {
	return len(slices.DeleteFunc(slices.Clone(l.positions[:len(l.Columns)]), func(p int) bool { return p > 0 }))
}

// standIn gives an unnamed column the one position that can be it.
func (l *layout) standIn() error {
	wanted := l.positions[:len(l.Columns)]
	column := slices.Index(wanted, 0)
	if column < 0 {
		return nil
	}
	var fitting []int
	for i, heading := range l.header.fields {
		name, isAlone := Simplify(heading), l.header.width == len(wanted) && heading != ""
		fits := func(r Row) bool { return !r.isBlank() && l.Columns[column].Kind.admits(name, r.field(i+1), isAlone) }
		if !slices.Contains(wanted, i+1) && slices.ContainsFunc(l.below, fits) {
			fitting = append(fitting, i+1)
		}
	}
	if len(fitting) > 1 { // an optional column, such as a place's country, gives way to any other
		fitting = slices.DeleteFunc(fitting, func(p int) bool { return slices.Contains(l.positions, p) })
	}
	if len(fitting) != 1 || startsAsNumber(l.header.field(fitting[0])) {
		return fmt.Errorf("cannot tell which column is the %s", l.Columns[column])
	}
	wanted[column] = fitting[0]
	return nil
}

func (k Kind) admits(heading, value string, isAlone bool) bool {
	isWords := Simplify(value) != "" && !startsAsNumber(value)
	return k == ID && value != "" && !isBookkeeping(heading) ||
		k == Name && (isWords || isAlone && isCode(heading)) ||
		k == Category && (isWords && !isBookkeeping(heading) || isAlone) ||
		k == Number && startsAsNumber(value) && !isBookkeeping(heading)
}
