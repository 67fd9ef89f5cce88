package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// sampleRows is how far down the header may stand, and how many rows show what a column holds.
const sampleRows = 100

// bookkeeping lists the columns that number or date the rows. They stand in for nothing but a name.
var bookkeeping = strings.Fields("unnamed0 index id row no rank pos position place timestamp ts date year createdat")

// isCode is true of the heading of numbers that name something, as in zip, lat, lon.
var isCode = regexp.MustCompile(`(id|code|zip|number)$`).MatchString

// A layout is one way to read a file: from a first row, with a separator.
type layout struct {
	Format
	separator string
	first     record
	sample    []record // the rows at the start of the file
	isHeader  bool     // or else the first row is data
	positions []int    // of the columns among a row's fields; -1 for one that is absent
}

// findLayout applies the package's rule to the start of a file.
func (f Format) findLayout(head string) (layout, error) {
	candidates := f.candidates(head)
	headless := layout{Format: f, separator: ","}
	if i := slices.IndexFunc(candidates, func(l layout) bool { return !l.first.comment }); i >= 0 {
		headless = candidates[i]
	}
	chosen, _ := split(f.Chosen, ",")
	distinct := slices.Compact(slices.Sorted(slices.Values(chosen)))
	switch {
	case f.Chosen == "":
		if l, err := findHeader(candidates, nil); l.isHeader {
			return l, err
		}
		return headless.inDocumentedOrder()
	case len(chosen) != len(f.required()) || len(distinct) < len(chosen):
		return headless, headless.refuse(fmt.Errorf("%q is not one name or position for each column, all different", f.Chosen))
	case !isDigits(strings.Join(chosen, "")):
		if l, err := findHeader(candidates, chosen); l.isHeader {
			return l, err
		}
		return headless, headless.refuse(fmt.Errorf("no header names %s, each once", strings.Join(chosen, ", ")))
	}
	// Positions leave it to the usual names to show a header. The row is data after all
	// if it has a number there, or is in doubt and would make titles of other rows.
	l, _ := findHeader(candidates, nil)
	isData := !l.isHeader || l.first.line > 1 && slices.Contains(l.match(nil)[:len(chosen)], -1)
	for _, text := range chosen {
		number, _ := strconv.Atoi(text)
		headless.positions = append(headless.positions, number-1)
		isData = isData || startsAsNumber(l.first.field(number-1))
	}
	if isData {
		return headless, nil
	}
	l.positions = headless.positions
	return l, nil
}

func (l layout) inDocumentedOrder() (layout, error) {
	for position := range l.required() {
		l.positions = append(l.positions, position)
	}
	if l.Order != nil {
		l.positions = l.Order(l.first.fields)
	}
	if l.positions == nil {
		return l, l.refuse(errors.New("with no header, the order of these columns is in doubt"))
	}
	return l, nil
}

// candidates returns, from the top, each row under each separator that gives it enough fields.
func (f Format) candidates(head string) (all []layout) {
	separators := []string{"\t", ";", "::", "|", ","} // the comma is also a decimal mark, and part of names
	if f.Plain {
		separators = append(separators, " ")
	}
	for _, separator := range separators {
		var rows []record
		for row := range f.records(strings.NewReader(head), separator) {
			rows = append(rows, row)
			if len(rows) == sampleRows {
				break
			}
		}
		for i, row := range rows {
			// A comment can be the header, as in many edge lists, if it has the shape of the data.
			isRemark := row.comment && (i+1 == len(rows) || len(rows[i+1].fields) != len(row.fields))
			if len(row.fields) >= len(f.required()) && !isRemark {
				all = append(all, layout{Format: f, separator: separator, first: row, sample: rows})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b layout) int { return a.first.line - b.first.line })
	return all
}

// findHeader returns the first candidate that names all the columns, or else the first
// that names all but one, or else the zero layout.
func findHeader(candidates []layout, chosen []string) (layout, error) {
	for unnamed := range 2 {
		for _, l := range candidates {
			l.isHeader, l.positions = true, l.match(chosen)
			named := slices.DeleteFunc(slices.Clone(l.positions[:len(l.required())]), func(p int) bool { return p < 0 })
			// Further down, a name beside a number is data: a player called "user".
			mayLackOne := chosen == nil && !l.first.comment && (l.first.line == 1 || !l.first.hasNumber())
			lacking := slices.Index(l.positions, -1)
			switch {
			case len(named)+unnamed != len(l.required()) || unnamed == 1 && !mayLackOne:
				continue
			// A file may have been sorted along with its header, but "Season, 2026" is a title.
			case l.dataRowsAbove() >= 3 || l.dataRowsAbove() > 0 && unnamed == 1:
				return l, l.refuse(errors.New("this looks like a header, but the row above looks like data; put a blank row after any titles"))
			case unnamed == 1 && !l.standIn(lacking, named):
				return l, l.refuse(fmt.Errorf("cannot tell which column is the %s", l.Columns[lacking].label()))
			}
			return l, l.first.err
		}
	}
	return layout{}, nil
}

// match returns where the first row has each column: under the name chosen for it, or
// else under the best of its names. A name that is there twice is no help.
func (l layout) match(chosen []string) []int {
	at := map[string][]int{}
	for position, heading := range l.first.fields {
		at[Simplify(heading)] = append(at[Simplify(heading)], position)
		if unit := strings.IndexAny(heading, "(["); unit > 0 { // "Latitude (deg)" is also "latitude"
			at[Simplify(heading[:unit])] = append(at[Simplify(heading[:unit])], position)
		}
	}
	positions := slices.Repeat([]int{-1}, len(l.Columns))
	for i, column := range l.Columns {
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

// Simplify turns "User ID" and "user_id" into "userid".
func Simplify(name string) string {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, isMark), ""))
}

// standIn gives an unnamed column the one position that can be it, if there is just one.
func (l layout) standIn(column int, named []int) bool {
	kind := l.Columns[column].Kind
	var fitting []int
	for position, heading := range l.first.fields {
		fits := slices.ContainsFunc(l.sample, func(r record) bool { return r.line > l.first.line && kind.admits(r.field(position)) })
		isBookkeeping := Simplify(heading) == "" || slices.Contains(bookkeeping, Simplify(heading))
		hasNoRival := l.first.width() == len(l.required()) && heading != ""
		switch {
		case slices.Contains(named, position):
		case fits && (kind == Name || !isBookkeeping), hasNoRival && (kind == Category || kind == Name && isCode(Simplify(heading))):
			fitting = append(fitting, position)
		}
	}
	if len(fitting) > 1 { // an optional column, such as a place's country, gives way to any other
		fitting = slices.DeleteFunc(fitting, func(p int) bool { return slices.Contains(l.positions, p) })
	}
	if len(fitting) != 1 || l.Columns[column].MustBeNamed || startsAsNumber(l.first.field(fitting[0])) {
		return false
	}
	l.positions[column] = fitting[0]
	return true
}

// dataRowsAbove counts the rows right above the first that are as wide and hold a number.
func (l layout) dataRowsAbove() (n int) {
	for _, row := range slices.Backward(l.sample) {
		if row.line == l.first.line-n-1 && !row.comment && row.hasNumber() && row.width() == l.first.width() {
			n++
		}
	}
	return n
}

func (l layout) refuse(cause error) error {
	return fmt.Errorf("%w. The file has the columns %.40q; choose its %s with %s, by name or by position from 1",
		cause, l.first.fields[:min(len(l.first.fields), 40)], l.wanted(), cmp.Or(l.Flag, "-columns"))
}
