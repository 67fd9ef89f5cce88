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

// findHeader returns the first row that names all the columns or, failing that,
// the first that names all but one. If that row leaves doubt, it comes with an error.
func (f *Format) findHeader(samples []sample, chosen []string) (l layout, found bool, err error) {
	var refused layout
	for unnamed := range 2 {
		for i := range sampleRows {
			for _, s := range samples {
				if i >= len(s.rows) || len(s.rows[i].fields) < f.required() {
					continue
				}
				header := s.rows[i]
				l = layout{Format: f, separator: s.separator, positions: f.match(header.fields, chosen)}
				l.setHeader(header)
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
					err = l.refuse(fmt.Errorf("cannot tell which column is the %s", f.Columns[missing[0]].label()))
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
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return -1
	}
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
	var (
		likely   []int // hold the right kind of value
		optional []int // do too, but are named as an optional column, such as a place's country
		free     []int // hold another kind, as where players are known by their numbers
	)
	for position, heading := range l.header.fields {
		holds := func(test func(string) bool) bool {
			return slices.ContainsFunc(rows, func(r record) bool { return test(cell(r.fields, position)) })
		}
		owner := slices.Index(l.positions, position)
		switch {
		case owner >= 0 && !l.Columns[owner].Optional, !holds(func(s string) bool { return s != "" }):
		case kind != Name && slices.Contains(bookkeeping, Simplify(heading)):
		case kind == Name && !holds(isWords), kind == Number && !holds(startsAsNumber):
			if owner < 0 {
				free = append(free, position)
			}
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
		return l.refuse(errors.New("this looks like a header, but the row above it looks like data; put a blank row after any titles"))
	}
	return nil
}
