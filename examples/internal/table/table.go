// Package table reads the example programs' input: rows of text and numbers,
// as people and spreadsheets save them. A column is found by its name, never
// guessed:
//
//   - The header is the first row that names the wanted columns, in any order
//     and case. It fixes the separator (tab, semicolon, ::, | or comma), and the
//     rows above it are titles. If one column is not named and only one other
//     can be it, that one is taken.
//   - A file with no header is data from its first row, in the documented order.
//   - Anything else is refused, with the -columns flag that settles it.
//
// A file is UTF-8, with or without a byte order mark, and may be gzipped. Fields
// may be quoted. Blank rows and further columns are passed over.
package table

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Kind says what a column holds, and so which columns can stand in for it.
type Kind int

// The kinds of column.
const (
	ID       Kind = iota // words or numbers
	Name                 // words, as a rule
	Number               // numbers
	Category             // words, or numbers if the file has no other column
)

func (k Kind) admits(text string) bool {
	if k == ID {
		return text != ""
	}
	return startsAsNumber(text) == (k == Number) && Simplify(text) != ""
}

// A Column is a field that a program wants.
type Column struct {
	// Names are what a header may call it, best first, in lower case. Spaces,
	// punctuation and a unit in brackets do not count. Messages use the first.
	Names string // separated by spaces
	Kind  Kind
	// MayBeEmpty allows rows to leave it empty, and Optional also allows a file
	// to lack it. Optional columns come last.
	MayBeEmpty, Optional bool
	// MustBeNamed lets no other column stand in for it: an elevation is no longitude.
	MustBeNamed bool
}

func (c Column) label() string { return strings.Fields(c.Names)[0] }

// A Format describes the rows that a program wants.
type Format struct {
	Columns []Column
	// Chosen is the value of the -columns flag: the names in the header, or the
	// positions from 1, of the columns that are not optional.
	Chosen string
	// Flag is that flag's name, if it is not -columns.
	Flag string
	// Order returns the positions of Columns in a file with no header and this
	// first row, if they are not simply the first fields, or nil to refuse it.
	Order func(first []string) []int
	// Plain also allows fields separated by spaces, and comment lines that
	// start with # or %.
	Plain bool
	// Latin1 allows that encoding between | and ::, as MovieLens has it.
	Latin1 bool
}

func (f Format) required() []Column {
	if i := slices.IndexFunc(f.Columns, func(c Column) bool { return c.Optional }); i >= 0 {
		return f.Columns[:i]
	}
	return f.Columns
}

func (f Format) wanted() string {
	var labels []string
	for _, c := range f.required() {
		labels = append(labels, c.label())
	}
	return strings.Join(labels, ", ")
}

// ReadFile is [Format.Read] on a file, which is unpacked if its name ends in .gz.
func (f Format) ReadFile(path string, visit func(Row) error) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return f.Read(path, file, visit)
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return f.Read(path, unpacked, visit)
}

// Read calls visit for each row of data, and stops at the first error, its own
// or visit's, which it returns as "name:line: cause". A file without any row of
// data is an error too.
func (f Format) Read(name string, r io.Reader, visit func(Row) error) error {
	buffered := bufio.NewReaderSize(r, maxLineBytes)
	head, err := buffered.Peek(maxLineBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", name, err)
	}
	if bareCR.Match(head) {
		return fmt.Errorf("%s:1: the lines end in a bare CR; save the file with LF or CRLF", name)
	}
	l, err := f.findLayout(string(head))
	if err != nil {
		return fmt.Errorf("%s:%d: %w", name, max(l.first.line, 1), err)
	}
	rows := 0
	for rec := range f.records(buffered, l.separator) {
		// Files that were joined repeat their header.
		if rec.comment || l.isHeader && (rec.line <= l.first.line || slices.Equal(rec.fields, l.first.fields)) {
			continue
		}
		rows++
		err := cmp.Or(rec.err, l.check(rec))
		if err == nil {
			err = visit(Row{rec.line, rec, &l})
		}
		if err != nil && rows == 1 && rec.err == nil { // perhaps these are not the columns meant
			if !l.isHeader {
				err = fmt.Errorf("%w. With no known header, this row counts as data: correct it, or remove it if it is a title", err)
			}
			if l.first.fields == nil { // no row has enough fields
				l.first = rec
			}
			err = l.refuse(err)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, rec.line, err)
		}
	}
	if rows == 0 {
		return fmt.Errorf("%s: no rows of %s", name, f.wanted())
	}
	return nil
}

// check refuses a row that lacks a column, or whose fields a stray separator may have shifted.
func (l layout) check(rec record) error {
	for i, c := range l.required() {
		if p := l.positions[i]; p < 0 || p >= len(rec.fields) || rec.fields[p] == "" && !c.MayBeEmpty {
			return fmt.Errorf("the %s is missing", c.label())
		}
	}
	tooMany := rec.width() > len(l.first.fields)
	tooFew := len(rec.fields) < l.first.width() && l.separator == "," && !l.isHeader // the stray one is in the first row
	if (tooMany || tooFew) && (!l.Plain || l.isHeader) {
		return fmt.Errorf("%d fields where the first row has %d; quote a value that contains %q", len(rec.fields), len(l.first.fields), l.separator)
	}
	return nil
}

// A Row is one row of data. Its methods take an index into [Format.Columns].
type Row struct {
	Line   int // from 1
	record record
	layout *layout
}

// Position returns where the file has a column, from 1, or 0 if it lacks it.
func (r Row) Position(column int) int {
	if column >= len(r.layout.positions) {
		return 0
	}
	return r.layout.positions[column] + 1
}

// Text returns a column without its quotes and surrounding spaces, or "" if the row lacks it.
func (r Row) Text(column int) string { return r.record.field(r.Position(column) - 1) }

// Heading returns what the header calls a column, or "" if there is no header.
func (r Row) Heading(column int) string {
	if !r.layout.isHeader {
		return ""
	}
	return r.layout.first.field(r.Position(column) - 1)
}

// Printable returns a field as it is, or quoted if it holds a control character,
// which could break the output's lines or steer the terminal.
func Printable(field string) string {
	if strings.ContainsFunc(field, unicode.IsControl) {
		return strconv.Quote(field)
	}
	return field
}
