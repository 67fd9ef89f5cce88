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
	"unicode/utf8"
)

const (
	maxLineBytes   = 1 << 20
	maxQuotedLines = 200 // that one row may span
)

var (
	errEncoding = errors.New("this is not UTF-8 text; save the file as CSV in UTF-8")
	errBareCR   = errors.New("the lines end in a bare CR; save the file with LF or CRLF")
	errLongLine = errors.New("the line is longer than 1 MiB")
	errQuote    = errors.New(`a quote is never closed, or text follows it; write "a ""b"" c" for a "b" c`)

	// spreadsheetError matches a row that starts with a cell such as #N/A, #DIV/0!
	// or #NAME?, or the #### of a column too narrow. That is no comment.
	spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0_]+[!?]|#{2,}) *[\t,;]`)
	paddedQuote      = regexp.MustCompile(`(^|[\t,;|]) +"|" +([\t,;|]|$)`)
)

// A record is a row of a file, with its fields trimmed.
type record struct {
	line    int
	fields  []string
	comment bool
	err     error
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
			if f.Latin1 && (separator == "|" || separator == "::") && !utf8.ValidString(text) {
				text = fromLatin1(text)
			}
			if start := strings.TrimSpace(text); f.Plain && strings.IndexAny(start, "#%") == 0 && !spreadsheetError.MatchString(start) {
				text, rec.comment = start[1:], true
			}
			rec.fields, rec.err = split(text, separator)
			// An odd number of quotes means that a value goes on in the next line.
			for rec.err != nil && !rec.comment && strings.Count(text, `"`)%2 == 1 &&
				number-rec.line < maxQuotedLines && len(text) < maxLineBytes && lines.Scan() {
				number++
				text += "\n" + lines.Text()
				rec.fields, rec.err = split(text, separator)
			}
			if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
				rec.err = errEncoding
			}
			excelHint := number == 1 && strings.HasPrefix(text, "sep=")
			if (rec.err != nil || width(rec.fields) > 0 && !excelHint) && !yield(rec) {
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

func readCSV(text, separator string) ([]string, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = rune(separator[0])
	return r.Read()
}

// width counts the fields up to the last that is not empty.
func width(fields []string) int {
	n := len(fields)
	for n > 0 && fields[n-1] == "" {
		n--
	}
	return n
}

func fromLatin1(text string) string {
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}
