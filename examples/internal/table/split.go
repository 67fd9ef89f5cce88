package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/marrow/marrow/examples/internal/text"
)

var (
	errQuote    = errors.New(`a quote is never closed, or text follows it; write "a ""b"" c" for a "b" c`)
	bareCR      = regexp.MustCompile(`^[^"\r]*\r+[^\r]`)
	paddedQuote = regexp.MustCompile(`(^|[\t,;|]) +"|"[ \r]+([\t,;|]|$)`)
)

// rows yields the rows that are not blank.
func (l *layout) rows(r io.Reader) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		lines := text.NewLines(r)
		for lines.Scan() {
			row := l.nextRow(lines)
			isHint := row.Line == 1 && strings.HasPrefix(lines.Text(), "sep=") // for Excel
			if (row.err != nil || row.width() > 0) && !isHint && !yield(row) {
				return
			}
		}
		if lines.Err() != nil {
			yield(Row{Line: lines.Number, err: lines.Err(), layout: l})
		}
	}
}

// nextRow splits the current line, with those that follow while a quoted value goes on.
func (l *layout) nextRow(lines *text.Lines) Row {
	row, line := Row{Line: lines.Number, layout: l}, lines.Text()
	if l.Rewrite != nil {
		line = l.Rewrite(line)
	}
	row.fields, row.err = l.split(line)
	if errors.Is(row.err, errQuote) {
		joined, quotes := []byte(line), strings.Count(line, `"`)
		for quotes%2 == 1 && len(joined) < text.MaxLineBytes && lines.Scan() {
			joined = fmt.Append(joined, "\n", lines.Text())
			quotes += strings.Count(lines.Text(), `"`)
		}
		row.fields, row.err = l.split(string(joined))
	}
	return row
}

// split cuts a row into trimmed fields. Data sets with tabs or bars hold unquoted
// names such as "Weird Al" Yankovic, so there a row that is no valid CSV keeps its quotes.
func (l *layout) split(row string) ([]string, error) {
	fields := strings.Split(row, l.separator)
	switch {
	case !utf8.ValidString(row) || strings.Contains(row, "\x00"): // UTF-16, or a workbook
		return nil, errors.New("this is not UTF-8 text; save the file as CSV in UTF-8")
	case strings.Contains(row, "\r") && bareCR.MatchString(row):
		return nil, errors.New("the lines end in a bare CR; save the file with LF or CRLF")
	case l.separator != "::" && slices.ContainsFunc(fields, isQuoted):
		unquoted, err := l.readCSV(row)
		if err != nil {
			unquoted, err = l.readCSV(paddedQuote.ReplaceAllString(row, `$1"$2`))
		}
		if err == nil {
			fields = unquoted
		} else if l.separator == "," || l.separator == ";" {
			return nil, errQuote
		}
	}
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	return fields, nil
}

func isQuoted(field string) bool { return strings.HasPrefix(strings.TrimSpace(field), `"`) }

func (l *layout) readCSV(row string) ([]string, error) {
	l.buffer.Reset(strings.NewReader(row)) // or the reader would make one for each row
	r := csv.NewReader(&l.buffer)
	r.Comma = rune(l.separator[0])
	return r.Read()
}
