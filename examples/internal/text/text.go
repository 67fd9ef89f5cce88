// Package text has what the example programs share in reading and printing lines of text.
package text

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
)

// MaxLineBytes is the length from which a line is refused.
const MaxLineBytes = 1 << 20

// ReadFile calls read with a file's bytes, unpacked if its name ends in .gz.
func ReadFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	if !strings.HasSuffix(strings.ToLower(path), ".gz") {
		return read(file)
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: not a gzip file: %w", path, err)
	}
	return read(unpacked)
}

// Lines is a [bufio.Scanner] that counts its lines and drops byte order marks.
type Lines struct {
	Number  int // of the line that Scan last tried, from 1
	scanner *bufio.Scanner
}

// NewLines returns the lines of r.
func NewLines(r io.Reader) *Lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
	return &Lines{scanner: scanner}
}

// Scan moves to the next line, and reports whether there is one.
func (l *Lines) Scan() bool {
	l.Number++
	return l.scanner.Scan() && l.scanner.Err() == nil // a failed read leaves half a line
}

// Text returns the line. Files that were joined have a mark at the start of each.
func (l *Lines) Text() string { return strings.TrimPrefix(l.scanner.Text(), "\ufeff") }

// Err returns what stopped Scan, or nil at the end of the text.
func (l *Lines) Err() error {
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errors.New("the line is longer than 1 MiB; lines end in LF or CRLF")
	case err != nil:
		return fmt.Errorf("cannot be read to its end: %w", err)
	}
	return nil
}

// Printable returns s as it is, or quoted if it holds a control character,
// which could break the output's lines or steer the terminal.
func Printable(s string) string {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return strconv.Quote(s)
	}
	return s
}
