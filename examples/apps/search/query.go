package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/marrow/marrow/examples/apps/search/internal/query"
)

func (c console) query(args []string) error {
	f := c.flags("query", "WORDS...")
	asJSON := f.Bool("json", false, "print JSON Lines")
	page := f.Int("page", 1, "which page of results")
	perPage := f.Int("n", 10, "results to a page")
	words, err := f.parse(args, 1, math.MaxInt)
	if err != nil {
		return err
	}
	engine, err := query.Open(f.dir)
	if err != nil {
		return err
	}
	defer engine.Close() //nolint:errcheck // only read
	answer, err := engine.Search(strings.Join(words, " "), *page, *perPage)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.out)
	if !*asJSON {
		printNotice(out, answer)
		printResults(out, answer)
		return out.Flush()
	}
	printNotice(c.err, answer)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for _, r := range answer.Results {
		if err := lines.Encode(r); err != nil {
			return err
		}
	}
	return out.Flush()
}

// printNotice tells of any part of the query that found nothing.
func printNotice(out io.Writer, answer query.Answer) {
	if answer.NoWords {
		fmt.Fprintln(out, "Symbols and punctuation are not searched.")
	}
	if len(answer.Missing) > 0 {
		fmt.Fprintf(out, "No page has %s.\n", strings.Join(answer.Missing, ", "))
	}
	if answer.Suggestion != "" {
		fmt.Fprintf(out, "Did you mean: %s\n", answer.Suggestion)
	}
}

func printResults(out io.Writer, answer query.Answer) {
	results := answer.Results
	for _, r := range results {
		title := r.Title.String()
		if title == "" {
			title = "(no title)"
		}
		fmt.Fprintf(out, "%2d. %s\n    %s\n    %s\n\n", r.Rank, title, r.URL, r.Snippet)
	}
	switch {
	case answer.Total == 0:
		fmt.Fprintln(out, "No page matches.")
	case len(results) == 0:
		fmt.Fprintf(out, "That page is past the end of the %s.\n", count(answer.Total, "result"))
	default:
		fmt.Fprintf(out, "%d to %d of %s.\n", results[0].Rank, results[len(results)-1].Rank, count(answer.Total, "result"))
	}
}
