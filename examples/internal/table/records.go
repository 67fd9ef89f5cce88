package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const maxLineBytes = 1 << 20

var (
	errEncoding = errors.New("this is not UTF-8 text; save the file as CSV in UTF-8")
	errLongLine = errors.New("the line is longer than 1 MiB")
	errQuote    = errors.New(`a quote is never closed, or text follows it; write "a ""b"" c" for a "b" c`)

	// spreadsheetError matches a row that starts with a cell such as #N/A, #DIV/0!
	// or #NAME?, or the #### of a column too narrow. That is no comment.
	spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0_]+[!?]|#{2,}) *[\t,;]`)

	// bareCR matches a file whose first line ends so.
	bareCR = regexp.MustCompile(`^[^\n\r\x00]*\r+[^\n\r\x00]`)
	// paddedQuote matches a quote with spaces between it and its separator.
	paddedQuote = regexp.MustCompile(`(^|[\t,;|]) +"|" +([\t,;|]|$)`)
)

// A record is a row of a file, with its fields trimmed.
type record struct {
	line    int
	fields  []string
	comment bool
	err     error
}

func (r record) field(position int) string {
	if position < 0 || position >= len(r.fields) {
		return ""
	}
	return r.fields[position]
}

func (r record) hasNumber() bool { return slices.ContainsFunc(r.fields, looksNumeric) }

// width counts the fields up to the last that is not empty.
func (r record) width() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1] == "" {
		n--
	}
	return n
}

// records yields the rows that are not blank.
func (f Format) records(r io.Reader, separator string) iter.Seq[record] {
	return func(yield func(record) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxLineBytes)
		number := 0
		for lines.Scan() {
			number++
			rec := record{line: number}
			text := strings.TrimPrefix(lines.Text(), "\ufeff")
			if number == 1 && strings.HasPrefix(text, "sep=") { // a hint for Excel
				continue
			}
			if f.Latin1 && (separator == "|" || separator == "::") && !utf8.ValidString(text) {
				text = fromLatin1(text)
			}
			if f.Plain {
				text, rec.comment = cutComment(text)
			}
			rec.fields, rec.err = split(text, separator)
			if rec.err != nil && !rec.comment {
				text = closeQuote(text, lines)
				number += strings.Count(text, "\n")
				rec.fields, rec.err = split(text, separator)
			}
			if !utf8.ValidString(text) || strings.Contains(text, "\x00") { // UTF-16, or a workbook
				rec.err = errEncoding
			}
			isBlank := rec.err == nil && rec.width() == 0
			if !isBlank && !yield(rec) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(record{line: number + 1, err: errLongLine})
		} else if err != nil {
			yield(record{line: number + 1, err: err})
		}
	}
}

// cutComment returns a line without the # or % that makes it a comment.
func cutComment(line string) (text string, isComment bool) {
	trimmed := strings.TrimSpace(line)
	if strings.IndexAny(trimmed, "#%") != 0 || spreadsheetError.MatchString(trimmed) {
		return line, false
	}
	return trimmed[1:], true
}

// closeQuote adds lines to text until its quotes pair up, for a value with line breaks.
func closeQuote(text string, lines *bufio.Scanner) string {
	parts, size, quotes := []string{text}, len(text), strings.Count(text, `"`)
	for quotes%2 == 1 && size < maxLineBytes && lines.Scan() {
		line := lines.Text()
		parts = append(parts, line)
		size += len(line) + 1
		quotes += strings.Count(line, `"`)
	}
	return strings.Join(parts, "\n")
}

// split cuts a row into fields.
//
// encoding/csv gets one row at a time, and only one with a quoted field. Data
// sets with tabs or bars quote nothing, and hold names such as "Weird Al"
// Yankovic, which it would refuse or run into the following rows.
func split(text, separator string) ([]string, error) {
	if separator == " " {
		return strings.Fields(text), nil
	}
	fields := strings.Split(text, separator)
	isQuoted := func(field string) bool { return strings.HasPrefix(strings.TrimSpace(field), `"`) }
	if separator != "::" && slices.ContainsFunc(fields, isQuoted) {
		unquoted, err := readCSV(text, separator)
		if err != nil {
			unquoted, err = readCSV(paddedQuote.ReplaceAllString(strings.TrimRight(text, "\r"), `$1"$2`), separator)
		}
		if err == nil {
			fields = unquoted
		} else if separator == "," || separator == ";" {
			return nil, errQuote
		}
	}
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	return fields, nil
}

// buffers spares encoding/csv the making of a buffer for each row.
var buffers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

func readCSV(text, separator string) ([]string, error) {
	buffer := buffers.Get().(*bufio.Reader)
	defer buffers.Put(buffer)
	buffer.Reset(strings.NewReader(text))
	r := csv.NewReader(buffer)
	r.Comma = rune(separator[0])
	return r.Read()
}

func fromLatin1(text string) string {
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}
