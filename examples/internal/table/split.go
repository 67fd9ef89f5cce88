package table

import (
	"encoding/csv"
	"errors"
	"fmt"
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

// nextRow returns the next row that is not blank, or a blank one at the end of the file.
func (l *layout) nextRow(lines *text.Lines) Row {
	for lines.Scan() {
		line := lines.Text()
		if l.Rewrite != nil {
			line = l.Rewrite(line)
		}
		row := l.split(line, lines.Number)
		if errors.Is(row.err, errQuote) {
			row = l.split(closeQuote(line, lines), row.Line)
		}
		isHint := row.Line == 1 && strings.HasPrefix(line, "sep=") // for Excel
		if !row.isBlank() && !isHint {
			return row
		}
	}
	return Row{Line: lines.Number, err: lines.Err()}
}

// closeQuote adds the lines over which a quoted value goes on.
func closeQuote(line string, lines *text.Lines) string {
	joined, quotes := []byte(line), strings.Count(line, `"`)
	for quotes%2 == 1 && len(joined) < text.MaxLineBytes && lines.Scan() {
		joined = fmt.Append(joined, "\n", lines.Text())
		quotes += strings.Count(lines.Text(), `"`)
	}
	return string(joined)
}

// split cuts a line into trimmed fields. Data sets with tabs or bars hold unquoted
// names such as "Weird Al" Yankovic, so there a row that is no valid CSV keeps its quotes.
func (l *layout) split(line string, number int) Row {
	row := Row{Line: number, fields: strings.Split(line, l.separator), layout: l}
	switch {
	case !utf8.ValidString(line) || strings.Contains(line, "\x00"): // UTF-16, or a workbook
		return Row{Line: number, err: errors.New("this is not UTF-8 text; save the file as CSV in UTF-8")}
	case strings.Contains(line, "\r") && bareCR.MatchString(line):
		return Row{Line: number, err: errors.New("the lines end in a bare CR; save the file with LF or CRLF")}
	case l.separator != "::" && slices.ContainsFunc(row.fields, isQuoted):
		unquoted, err := l.readCSV(line)
		if err != nil {
			unquoted, err = l.readCSV(paddedQuote.ReplaceAllString(line, `$1"$2`))
		}
		if err == nil {
			row.fields = unquoted
		} else if l.separator == "," || l.separator == ";" {
			return Row{Line: number, err: errQuote}
		}
	}
	for i, field := range row.fields {
		row.fields[i] = strings.TrimSpace(field)
		if row.fields[i] != "" {
			row.width = i + 1
		}
	}
	return row
}

func isQuoted(field string) bool { return strings.HasPrefix(strings.TrimSpace(field), `"`) }

func (l *layout) readCSV(row string) ([]string, error) {
	l.buffer.Reset(strings.NewReader(row)) // or the reader would make one for each row
	r := csv.NewReader(&l.buffer)
	r.Comma = rune(l.separator[0])
	return r.Read()
}
