package geohash

import (
	"fmt"
	"strconv"
	"strings"
)

// MarshalText returns the cell's geohash, which is how encoding/json stores a Cell.
// Bits that do not fill a character follow a plus sign, so the cell of 17 bits that
// holds Paris is "u09+11". The zero Cell is the empty text. The error is always nil.
func (c Cell) MarshalText() ([]byte, error) {
	text := []byte(c.String())
	if extra := c.Bits() % charBits; extra > 0 {
		text = fmt.Appendf(text, "+%0*b", extra, c.Uint64()%(1<<extra))
	}
	return text, nil
}

// UnmarshalText undoes [Cell.MarshalText]. Any other text is [ErrInvalid], and leaves
// the cell unchanged.
func (c *Cell) UnmarshalText(text []byte) error {
	hash, digits, hasDigits := strings.Cut(string(text), "+")
	var cell Cell
	var err error
	if hash != "" {
		cell, err = Parse(hash)
	}
	if err == nil && hasDigits {
		cell, err = cell.extend(digits)
	}
	if err != nil {
		return err
	}
	*c = cell
	return nil
}

// extend returns the cell whose bits are those of c and then the binary digits.
func (c Cell) extend(digits string) (Cell, error) {
	extra, err := strconv.ParseUint(digits, 2, 64)
	if err != nil || len(digits) >= charBits {
		return Cell{}, fmt.Errorf("%w: %.20q after a plus sign is not 1 to 4 binary digits", ErrInvalid, digits)
	}
	return FromUint64(c.Uint64()<<len(digits)|extra, c.Bits()+len(digits))
}
