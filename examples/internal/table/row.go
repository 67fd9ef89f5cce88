package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	grouped        = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`) // 1,234 and 1.234 differ by country
	startsAsNumber = regexp.MustCompile(`^[-+−$€£]?[.,]?\d`).MatchString
)

// A Row is one row of a file. Its methods take an index into [Format.Columns].
type Row struct {
	Line   int // from 1
	fields []string
	width  int // the position of the last field that is not empty
	err    error
	layout *layout
}

// Position returns where the file has a column, from 1, or 0 if it lacks it.
func (r Row) Position(column int) int { return r.layout.positions[column] }

// Heading returns what the header calls a column, or "" if there is no header.
func (r Row) Heading(column int) string { return r.layout.header.field(r.Position(column)) }

// Text returns a column without its quotes and surrounding spaces, or "" if the row lacks it.
func (r Row) Text(column int) string { return r.field(r.Position(column)) }

// ID is Text for an identifier, which a spreadsheet may have saved as 17.0.
func (r Row) ID(column int) string {
	whole, fraction, _ := strings.Cut(strings.Replace(r.Text(column), ",", ".", 1), ".")
	if (fraction == "0" || fraction == "00") && isDigits(whole) {
		return whole
	}
	return r.Text(column)
}

// Float returns a column as a finite number, with a point or a comma as its decimal mark.
// In 1,234 and 1.234 the mark must be the usual one: a comma between semicolons, or else a point.
func (r Row) Float(column int) (float64, error) {
	c, s := r.layout.Columns[column], strings.Replace(r.Text(column), "−", "-", 1)
	v, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	isUsualMark := strings.Contains(s, ",") == (r.layout.separator == ";")
	switch {
	case err != nil || !looksNumeric(s): // ParseFloat also takes NaN, Inf and hex
		return 0, fmt.Errorf("the %s %.40q is not a number", c, s)
	case !isUsualMark && c.Kind != Coordinate && grouped.MatchString(s):
		return 0, fmt.Errorf("the %s %q could have a thousands separator or a decimal mark; save numbers without thousands separators", c, s)
	}
	return v, nil
}

// Int returns a column as a whole number, which may be written as 4.0.
func (r Row) Int(column int) (int64, error) {
	v, err := r.Float(column)
	if v != math.Trunc(v) || math.Abs(v) >= 1<<53 { // from there on, digits are rounded away
		return 0, fmt.Errorf("the %s %.40q is not a whole number of up to 15 digits", r.layout.Columns[column], r.Text(column))
	}
	return int64(v), err
}

// Simplify turns "User ID" and "user_id" into "userid".
func Simplify(name string) string {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, isMark), ""))
}

func (r Row) field(position int) string {
	if position < 1 || position > len(r.fields) {
		return ""
	}
	return r.fields[position-1]
}

func (r Row) isBlank() bool { return r.width == 0 && r.err == nil }

func (r Row) hasNumber() bool { return slices.ContainsFunc(r.fields, looksNumeric) }

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// looksNumeric is true of numbers and times in any spelling, even one that is refused.
func looksNumeric(s string) bool {
	return strings.ContainsAny(s, "0123456789") && strings.Trim(s, "0123456789+-−.,:eE '\u00a0\u202f") == ""
}
