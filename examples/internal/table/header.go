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
)

const (
	sampleRows = 100 // how far down the header may stand, and how many rows show what a column holds
	manyRows   = 3   // fewer rows that are like data may be titles: "Season, 2026"
)

var (
	// isBookkeeping is true of the columns that number or date the rows.
	isBookkeeping = regexp.MustCompile(`^(|unnamed0|index|id|row|no|rank|pos|position|place|timestamp|ts|date|year|createdat)$`).MatchString
	isCode        = regexp.MustCompile(`(id|code|zip|number)$`).MatchString
)

// A layout is one way to read a file: from a first row, with a separator.
type layout struct {
	Format
	separator string
	sample    []Row // the rows at the start of the file
	first     Row
	header    Row   // the first row, or the zero Row if that is data
	positions []int // of the columns among a row's fields, from 1; 0 for one that is absent
	buffer    bufio.Reader
}

// findLayout applies the package's rule to the start of a file.
func (f Format) findLayout(head string) (layout, error) {
	candidates := f.candidates(head)
	headless := candidates[0]
	headless.positions = make([]int, len(f.Columns)+len(f.Optional))
	chosen, _ := (&layout{separator: ","}).split(f.Chosen)
	distinct := slices.Compact(slices.Sorted(slices.Values(chosen)))
	l, isFound := findHeader(candidates, nil)
	switch {
	case f.Chosen == "" && isFound:
		err := cmp.Or(l.checkTitles(), l.standIn())
		return l, err
	case f.Chosen == "":
		return headless, headless.inDocumentedOrder()
	case len(chosen) != len(f.Columns) || len(distinct) < len(chosen):
		return headless, fmt.Errorf("%q is not one name or position for each column, all different", f.Chosen)
	case !isDigits(strings.Join(chosen, "")):
		if l, isFound := findHeader(candidates, chosen); isFound && l.unnamed() < 0 {
			return l, l.checkTitles()
		}
		return headless, fmt.Errorf("no header names %s, each once", strings.Join(chosen, ", "))
	case !isFound || l.unnamed() >= 0 && (l.first.Line > 1 || l.first.hasNumber()): // positions settle that a header in doubt is data
		l = headless
	}
	for column, position := range chosen {
		l.positions[column], _ = strconv.Atoi(position)
	}
	return l, l.checkTitles()
}

// candidates returns each row of the sample under each separator. Those with
// enough fields come first, from the top.
func (f Format) candidates(head string) (all []layout) {
	for _, separator := range []string{"\t", ";", "::", "|", ","} { // the comma is also a decimal mark, and part of names
		l := layout{Format: f, separator: separator}
		for row := range l.rows(strings.NewReader(head)) {
			l.sample = append(l.sample, row)
			if len(l.sample) == sampleRows {
				break
			}
		}
		for _, l.first = range l.sample {
			all = append(all, l)
		}
	}
	width := func(l layout) int { return min(len(l.first.fields), len(f.Columns)) }
	slices.SortStableFunc(all, func(a, b layout) int { return cmp.Or(width(b)-width(a), a.first.Line-b.first.Line) })
	return append(all, layout{Format: f, separator: ","}) // for an empty file
}

// findHeader returns the first candidate that names all the columns, or else all but one.
func findHeader(candidates []layout, chosen []string) (layout, bool) {
	for allowed := range 2 {
		for _, l := range candidates {
			l.header, l.positions = l.first, l.match(chosen)
			unnamed := slices.DeleteFunc(slices.Clone(l.positions[:len(l.Columns)]), func(p int) bool { return p > 0 })
			if len(unnamed) == 0 || len(unnamed) == allowed && len(l.first.fields) >= len(l.Columns) && !l.isData() {
				return l, true
			}
		}
	}
	return layout{}, false
}

// isData reports whether a first row that lacks a name holds the others by chance,
// as does that of a player called "user", or of a song whose genre is "country".
func (l *layout) isData() bool {
	repeatsName := func(r Row) bool {
		isSame := func(p int) bool { return p > 0 && r.field(p) == l.first.field(p) }
		return slices.ContainsFunc(l.positions, isSame) && !slices.Equal(r.fields, l.first.fields)
	}
	return l.first.Line > 1 && l.first.hasNumber() || len(l.dataAbove()) >= manyRows || slices.ContainsFunc(l.sample, repeatsName)
}

// match returns where the first row has each column: under the name chosen for it, or
// else under the best of its names. A name that is there twice is no help.
func (l *layout) match(chosen []string) []int {
	at := map[string][]int{}
	for i, heading := range l.first.fields {
		at[Simplify(heading)] = append(at[Simplify(heading)], i+1)
		if unit := strings.IndexAny(heading, "(["); unit > 0 { // "Latitude (deg)" is also "latitude"
			at[Simplify(heading[:unit])] = append(at[Simplify(heading[:unit])], i+1)
		}
	}
	positions := make([]int, len(l.Columns)+len(l.Optional))
	for i, column := range slices.Concat(l.Columns, l.Optional) {
		names := strings.Fields(column.Names)
		if i < len(chosen) {
			names = []string{Simplify(chosen[i])}
		}
		best := slices.IndexFunc(names, func(name string) bool { return at[name] != nil && !slices.Contains(positions, at[name][0]) })
		if best >= 0 && len(at[names[best]]) == 1 {
			positions[i] = at[names[best]][0]
		}
	}
	return positions
}

// unnamed returns the index of the column that has no position, or -1.
func (l *layout) unnamed() int { return slices.Index(l.positions[:len(l.Columns)], 0) }

// standIn gives an unnamed column the one position that can be it.
func (l *layout) standIn() error {
	column := l.unnamed()
	if column < 0 {
		return nil
	}
	var fitting []int
	for i, heading := range l.header.fields {
		isAlone := l.header.width() == len(l.Columns) && heading != ""
		fits := func(r Row) bool {
			return r.Line > l.header.Line && l.Columns[column].Kind.admits(Simplify(heading), r.field(i+1), isAlone)
		}
		if !slices.Contains(l.positions[:len(l.Columns)], i+1) && slices.ContainsFunc(l.sample, fits) {
			fitting = append(fitting, i+1)
		}
	}
	if len(fitting) > 1 { // an optional column, such as a place's country, gives way to any other
		fitting = slices.DeleteFunc(fitting, func(p int) bool { return slices.Contains(l.positions, p) })
	}
	if len(fitting) != 1 || startsAsNumber(l.header.field(fitting[0])) {
		return fmt.Errorf("cannot tell which column is the %s", l.Columns[column])
	}
	l.positions[column] = fitting[0]
	return nil
}

func (k Kind) admits(heading, value string, isAlone bool) bool {
	isWords := Simplify(value) != "" && !startsAsNumber(value)
	return k == ID && value != "" && !isBookkeeping(heading) ||
		k == Name && (isWords || isAlone && isCode(heading)) ||
		k == Category && (isWords && !isBookkeeping(heading) || isAlone) ||
		k == Number && startsAsNumber(value) && !isBookkeeping(heading)
}

// dataAbove returns the rows above the first that are as wide and, if the row below it holds a number, hold one too.
func (l *layout) dataAbove() []Row {
	i := slices.IndexFunc(l.sample, func(r Row) bool { return r.Line == l.first.Line })
	hasNumbers := i+1 < len(l.sample) && l.sample[i+1].hasNumber()
	isTitle := func(r Row) bool { return r.width() != l.first.width() || hasNumbers && !r.hasNumber() }
	return slices.DeleteFunc(slices.Clone(l.sample[:max(i, 0)]), isTitle)
}

// checkTitles refuses a header right below data, with which it may have been sorted.
func (l *layout) checkTitles() error {
	data := l.dataAbove()
	isRightAbove := len(data) > 0 && data[len(data)-1].Line == l.header.Line-1
	if isRightAbove && (len(data) >= manyRows || l.unnamed() >= 0) {
		return errors.New("this looks like a header, but the row above looks like data; put a blank row after any titles")
	}
	return nil
}

func (l *layout) inDocumentedOrder() error {
	for column := range l.Columns {
		l.positions[column] = column + 1
	}
	if l.Order != nil && copy(l.positions, l.Order(l.first.fields)) == 0 {
		return errors.New("the order of these columns is in doubt")
	}
	return nil
}
