package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// sampleRows is how far down the header may stand, and how many rows show what a
// column holds.
const sampleRows = 100

// A layout is one way to read a file: from a first row, with a separator.
type layout struct {
	Format
	separator string
	first     record
	below     []record // a sample of the rows that follow it
	isHeader  bool     // or else the first row is data
	positions []int    // of the columns among a row's fields; negative for one that is absent
}

// findLayout applies the package's rule to the start of a file.
func (f Format) findLayout(head string) (layout, error) {
	if line, _, _ := strings.Cut(head, "\n"); strings.Contains(strings.TrimSpace(line), "\r") && !strings.Contains(line, "\x00") {
		return layout{}, errBareCR
	}
	candidates := f.candidates(head)
	// With no header, the first separator that gives the first row its fields is taken.
	bare := layout{Format: f, separator: ","}
	if i := slices.IndexFunc(candidates, func(l layout) bool { return !l.first.comment }); i >= 0 {
		bare = candidates[i]
	}
	for position := range f.required() {
		bare.positions = append(bare.positions, position)
	}
	if f.Order != nil {
		bare.positions = f.Order(bare.first.fields)
	}
	if f.Chosen == "" {
		return findHeader(candidates, nil, bare)
	}

	chosen, _ := split(f.Chosen, ",")
	distinct := slices.Compact(slices.Sorted(slices.Values(chosen)))
	if len(chosen) != len(f.required()) || len(distinct) < len(chosen) || slices.Contains(chosen, "0") {
		return bare, bare.refuse(fmt.Errorf("%q is not one name or position for each column, all different", f.Chosen))
	}
	if !isDigits(strings.Join(chosen, "")) {
		l, err := findHeader(candidates, chosen, bare)
		if !l.isHeader {
			err = l.refuse(fmt.Errorf("no header names %s, each once", strings.Join(chosen, ", ")))
		}
		return l, err
	}
	// Mere positions leave it to the usual names to show a header. The row is data after
	// all if it has a number there, or is in doubt and would make titles of other rows.
	bare.positions = layout{Format: f}.match(chosen)
	l, _ := findHeader(candidates, nil, bare)
	inDoubt := len(layout{Format: f, positions: l.match(nil)}.missing()) > 0
	l.positions = bare.positions
	hasNumber := slices.ContainsFunc(l.positions, func(p int) bool { return startsAsNumber(l.first.field(p)) })
	if hasNumber || inDoubt && l.first.line > 1 {
		return bare, nil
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
				all = append(all, layout{Format: f, separator: separator, first: row, below: rows[i+1:]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b layout) int { return a.first.line - b.first.line })
	return all
}

// findHeader returns the first candidate that names all the columns, or else the first
// that names all but one, or else bare.
func findHeader(candidates []layout, chosen []string, bare layout) (layout, error) {
	for unnamed := range 2 {
		for _, l := range candidates {
			l.isHeader = true
			l.positions = l.match(chosen)
			missing := l.missing()
			// Further down, a name beside a number is data: a player called "user".
			mayLackOne := chosen == nil && !l.first.comment && (l.first.line == 1 || !slices.ContainsFunc(l.first.fields, looksNumeric))
			switch {
			case len(missing) != unnamed || unnamed == 1 && !mayLackOne:
				continue
			case l.hasDataAbove(bare, unnamed):
				return l, l.refuse(fmt.Errorf("this looks like a header, but line %d looks like data; put a blank row after any titles", bare.first.line))
			case unnamed == 1 && !l.standIn(missing[0]):
				return l, l.refuse(fmt.Errorf("cannot tell which column is the %s", l.Columns[missing[0]].label()))
			}
			return l, l.first.err
		}
	}
	return bare, nil
}

// match returns where the first row has each column: under the name or at the position
// chosen for it, or else under the best of its names. A name that is there twice is no help.
func (l layout) match(chosen []string) (positions []int) {
	at := map[string][]int{}
	for position, heading := range l.first.fields {
		at[Simplify(heading)] = append(at[Simplify(heading)], position)
	}
	for position, heading := range l.first.fields { // "Latitude (deg)" is also "latitude"
		if unit := strings.IndexAny(heading, "(["); unit > 0 {
			at[Simplify(heading[:unit])] = append(at[Simplify(heading[:unit])], position)
		}
	}
	for i, column := range l.Columns {
		names, position := strings.Fields(column.Names), -1
		if i < len(chosen) {
			number, _ := strconv.Atoi(chosen[i]) // 0 for a name
			position = number - 1
			names = []string{Simplify(chosen[i])}
		}
		for _, name := range names {
			found := at[name]
			if len(found) == 1 && !slices.Contains(positions, found[0]) {
				position = found[0]
			}
			if position >= 0 || len(found) > 1 {
				break
			}
		}
		positions = append(positions, position)
	}
	return positions
}

// Simplify turns "User ID" and "user_id" into "userid".
func Simplify(name string) string {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, isMark), ""))
}

// missing returns the required columns that have no position.
func (l layout) missing() (columns []int) {
	for i := range l.required() {
		if l.positions[i] < 0 {
			columns = append(columns, i)
		}
	}
	return columns
}

// bookkeeping lists the columns that number or date the rows. They stand in for no id or number.
var bookkeeping = strings.Fields("unnamed0 index id row no rank pos position place timestamp ts date year createdat")

// standIn gives an unnamed column the one position that can be it, if there is just one.
func (l layout) standIn(column int) bool {
	kind := l.Columns[column].Kind
	var spare, optional []int // the second are named as an optional column, such as a place's country
	for position, heading := range l.first.fields {
		fits := slices.ContainsFunc(l.below, func(r record) bool { return kind.admits(r.field(position)) })
		isBookkeeping := Simplify(heading) == "" || slices.Contains(bookkeeping, Simplify(heading))
		switch owner := slices.Index(l.positions, position); {
		case !fits || kind != Name && isBookkeeping:
		case owner < 0:
			spare = append(spare, position)
		case l.Columns[owner].Optional:
			optional = append(optional, position)
		}
	}
	if spare == nil && len(optional) == 1 {
		spare = optional
		l.positions[slices.Index(l.positions, optional[0])] = -1
	}
	if len(spare) != 1 || startsAsNumber(l.first.field(spare[0])) { // a value, not a heading
		return false
	}
	l.positions[column] = spare[0]
	return true
}

// hasDataAbove reports whether the rows above a header look like data, as where a file
// was sorted along with its header. A title such as "Season, 2026" does too, so above a
// header that names every column it takes three rows, with no blank one after them.
func (l layout) hasDataAbove(bare layout, unnamed int) bool {
	above := 0
	for _, row := range slices.Backward(append([]record{bare.first}, bare.below...)) {
		hasNumber := slices.ContainsFunc(row.fields, looksNumeric)
		if row.line == l.first.line-above-1 && hasNumber && row.width() == l.first.width() {
			above++
		}
	}
	return above >= 3 || above > 0 && unnamed > 0
}

func (l layout) refuse(cause error) error {
	return fmt.Errorf("%w. The file has the columns %.40q; choose its %s with %s, by name or by position from 1",
		cause, l.first.fields[:min(len(l.first.fields), 40)], l.wanted(), cmp.Or(l.Flag, "-columns"))
}
