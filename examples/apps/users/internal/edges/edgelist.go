package edges

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/marrow/marrow/examples/internal/table"
)

// spreadsheetError matches a row that starts with a cell such as #N/A, #DIV/0!
// or #NAME?, or the #### of a column too narrow. That is no comment.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0_]+[!?]|#{2,}) *[\t,;]`)

// fromEdgeList turns a line of an edge list, as graph data sets have them, into a
// row of a table. Spaces may separate its fields, and # or % starts a comment,
// which is dropped unless it is a header.
func fromEdgeList(line, chosen string) string {
	trimmed := strings.TrimSpace(line)
	if strings.Contains(trimmed, "\r") { // many lines in one, which the table refuses
		return line
	}
	if strings.IndexAny(trimmed, "#%") == 0 && !spreadsheetError.MatchString(trimmed) {
		line = strings.TrimLeft(trimmed[strings.Index(trimmed, ":")+1:], "#% \t") // "# Columns: id from to"
		if !isHeader(line, chosen) {
			return ""
		}
	}
	if strings.ContainsAny(line, "\t,;|") || strings.Contains(line, "::") {
		return line
	}
	return strings.Join(strings.Fields(line), "\t")
}

// isHeader reports whether a comment has the chosen names, or else puts the ids
// elsewhere than in the first two columns and is no sentence.
func isHeader(comment, chosen string) bool {
	words := strings.FieldsFunc(comment, func(r rune) bool { return strings.ContainsRune(" \t,;|", r) })
	position := func(names ...string) int {
		return slices.IndexFunc(words, func(word string) bool { return slices.Contains(names, table.Simplify(word)) })
	}
	if user, friend, _ := strings.Cut(chosen, ","); strings.ContainsFunc(chosen, unicode.IsLetter) {
		return position(table.Simplify(user)) >= 0 && position(table.Simplify(friend)) >= 0
	}
	user, friend := position(strings.Fields(userNames)...), position(strings.Fields(friendNames)...)
	isSentence := position("a", "an", "the", "is", "are", "of", "and", "each", "per", "with", "between") >= 0
	return min(user, friend) >= 0 && max(user, friend) > 1 && !isSentence
}
