// Package table reads the example programs' input: rows of text and numbers in
// UTF-8, as people and spreadsheets save them. A column is found by its name,
// never guessed:
//
//   - The header is the first row that names the wanted columns, in any order
//     and case. It fixes the separator, and the rows above it are titles. If one
//     column is not named and only one other can be it, that one is taken.
//   - A file with no header is data from its first row, in the documented order.
//   - Anything else is refused, with the -columns flag that settles it.
package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/internal/text"
)

// A Kind says what a column holds, and so which column of another name can be it.
type Kind int

// The kinds of column.
const (
	ID         Kind = iota // words or numbers
	Name                   // words, or codes such as a zip if the file has no other column
	Category               // words, or anything if the file has no other column
	Number                 // of any size
	Coordinate             // a number below 1,000, which must be named: an elevation is no longitude
)

// A Column is a field that a program wants.
type Column struct {
	Names      string // that a header may call it, best first, as [Simplify] writes them
	Kind       Kind
	MayBeEmpty bool
}

func (c Column) String() string { return strings.Fields(c.Names)[0] }

// A Format describes the rows that a program wants.
type Format struct {
	Columns  []Column
	Optional []Column                   // that a file may lack; their indexes follow those of Columns
	Chosen   string                     // the flag's value: a name, or a position from 1, for each of Columns
	Flag     string                     // its name, if that is not -columns
	Order    func(first []string) []int // if set, places the columns of a file with no header; nil refuses it
	Rewrite  func(line string) string   // if set, changes each line before it is split
	Ragged   bool                       // the rows of a file with no header may differ in length
}

func (f Format) wanted() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Columns), "[]"), " ", ", ")
}

// ReadFile is [Format.Read] on a file, which is unpacked if its name ends in .gz.
func (f Format) ReadFile(path string, visit func(Row) error) error {
	return text.ReadFile(path, func(r io.Reader) error { return f.Read(path, r, visit) })
}

// Read calls visit for each row of data, of which there must be one. It stops at
// the first error, its own or visit's, and returns it as "name:line: cause".
func (f Format) Read(name string, r io.Reader, visit func(Row) error) error {
	buffered := bufio.NewReaderSize(r, text.MaxLineBytes)
	head, err := buffered.Peek(text.MaxLineBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", name, err)
	}
	l, err := f.findLayout(string(head))
	if err != nil {
		return fmt.Errorf("%s:%d: %w", name, l.first.Line, cmp.Or(l.first.err, l.refuse(err)))
	}
	count, lines := 0, text.NewLines(buffered)
	for row := l.nextRow(lines); !row.isBlank(); row = l.nextRow(lines) {
		if row.Line < l.header.Line || row.err == nil && slices.Equal(row.fields, l.header.fields) { // joined files repeat it
			continue
		}
		count++
		err := l.check(row)
		if err == nil {
			err = visit(row)
		}
		if err != nil && count == 1 && row.err == nil { // perhaps these are not the columns meant
			err = l.refuse(err)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, row.Line, err)
		}
	}
	if count == 0 {
		return fmt.Errorf("%s: no rows of %s", name, f.wanted())
	}
	return nil
}

// check refuses a row that could not be split, that lacks a column, or whose fields a stray separator may have shifted.
func (l *layout) check(row Row) error {
	if row.err != nil {
		return row.err
	}
	for i, column := range l.Columns {
		if row.Position(i) > len(row.fields) || row.Text(i) == "" && !column.MayBeEmpty {
			return fmt.Errorf("the %s is missing", column)
		}
	}
	tooMany := row.width > len(l.first.fields)
	tooFew := len(row.fields) < l.first.width && l.header.Line == 0 && l.separator == "," // the first row has the stray one
	if (tooMany || tooFew) && (l.header.Line > 0 || !l.Ragged) {
		return fmt.Errorf("%d fields where the first row has %d; quote a value that contains %q", len(row.fields), len(l.first.fields), l.separator)
	}
	return nil
}

// refuse adds the remedy to an error.
func (l *layout) refuse(cause error) error {
	if l.header.Line == 0 {
		cause = fmt.Errorf("%w. With no known header, the first row counts as data: correct it, or remove it if it is a title", cause)
	}
	return fmt.Errorf("%w. The file has the columns %.40q; choose its %s with %s, by name or by position from 1",
		cause, l.first.fields[:min(len(l.first.fields), 40)], l.wanted(), cmp.Or(l.Flag, "-columns"))
}
