package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	errNotNumber = errors.New("is not a number")
	errNotWhole  = errors.New("is not a whole number")
	errRange     = errors.New("is out of range")
	errAmbiguous = errors.New("could have a thousands separator or a decimal mark; save numbers without thousands separators")

	// grouped matches 1,234 and 1.234, which mean different things by country.
	grouped        = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)
	startsAsNumber = regexp.MustCompile(`^[-+−$€£]?[.,]?\d`).MatchString
)

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// looksNumeric is true of numbers and times in any spelling, even one that is refused.
func looksNumeric(s string) bool {
	return strings.ContainsAny(s, "0123456789") && strings.Trim(s, "0123456789+-−.,:eE '\u00a0\u202f") == ""
}

// ID is Text for an identifier, which a spreadsheet may have saved as 17.0.
func (r Row) ID(column int) string {
	text := r.Text(column)
	if i := strings.IndexAny(text, ".,"); i > 0 && isDigits(text[:i]) && (text[i+1:] == "0" || text[i+1:] == "00") {
		return text[:i]
	}
	return text
}

// Float returns a column as a finite number, with a point or a comma as its
// decimal mark. Semicolons between the fields show that the comma of 1,234 is one.
func (r Row) Float(column int) (float64, error) {
	text := r.Text(column)
	if r.layout.separator != ";" && strings.Contains(text, ",") && grouped.MatchString(text) {
		return 0, r.explain(column, errAmbiguous)
	}
	v, err := strconv.ParseFloat(strings.Replace(strings.Replace(text, "−", "-", 1), ",", ".", 1), 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, r.explain(column, errRange)
	case err != nil || !looksNumeric(text): // ParseFloat also takes NaN, Inf and hex
		return 0, r.explain(column, errNotNumber)
	}
	return v, nil
}

// Amount is Float for a quantity that may run into thousands. Between
// semicolons, where the decimal mark is often a comma, it refuses 12.500.
func (r Row) Amount(column int) (float64, error) {
	if text := r.Text(column); r.layout.separator == ";" && strings.Contains(text, ".") && grouped.MatchString(text) {
		return 0, r.explain(column, errAmbiguous)
	}
	return r.Float(column)
}

// Int returns a column as a whole number, which may be written as 4.0.
func (r Row) Int(column int) (int64, error) {
	if v, err := strconv.ParseInt(r.Text(column), 10, 64); err == nil {
		return v, nil
	}
	v, err := r.Amount(column)
	switch {
	case err != nil:
		return 0, err
	case v != math.Trunc(v):
		return 0, r.explain(column, errNotWhole)
	case math.Abs(v) >= 1<<53: // digits may have been rounded away
		return 0, r.explain(column, errRange)
	}
	return int64(v), nil
}

func (r Row) explain(column int, err error) error {
	return fmt.Errorf("the %s %.40q %w", r.layout.Columns[column].label(), r.Text(column), err)
}
