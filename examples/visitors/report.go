package main

import (
	"fmt"
	"io"
	"strings"
)

func report(w io.Writer, t *tally) error {
	rows, err := t.rows()
	if err != nil {
		return err
	}
	const columns = "%-10s  %10v  %15v  %10v\n"
	fmt.Fprintf(w, columns, "day", "requests", "unique visitors", "first-time")
	for _, r := range rows {
		fmt.Fprintf(w, columns, r.label, r.requests, r.unique, r.firstTime)
	}
	fmt.Fprintln(w, "\nUnique visitors are estimates, with a standard error of 0.81%. First-time counts miss")
	fmt.Fprintln(w, "at most about one visitor in a million.")
	if t.zone == nil && len(t.offsets) > 1 {
		fmt.Fprintf(w, "Days are as logged, at %d different offsets from UTC; -tz ZONE counts them in one zone.\n", len(t.offsets))
	}
	fmt.Fprintln(w)
	reportPages(w, t.traffic)
	fmt.Fprintln(w)
	reportSizes(w, t.traffic)
	fmt.Fprintln(w)
	reportPresence(w, t)
	return nil
}

func reportPages(w io.Writer, t *traffic) {
	if t.pages.Len() == 0 {
		fmt.Fprintln(w, "No line names a page. In JSON, that takes a field such as request_uri.")
		return
	}
	fmt.Fprintln(w, "Top pages, by estimated requests:")
	shown := 0
	for page, requests := range t.pages.All() {
		fmt.Fprintf(w, "%10d  %s\n", requests, page)
		shown++
		if shown == pagesShown {
			break
		}
	}
	if t.withoutPage > 0 {
		fmt.Fprintf(w, "Requests that name no page: %d.\n", t.withoutPage)
	}
}

func reportSizes(w io.Writer, t *traffic) {
	if t.sizes.Count() == 0 {
		fmt.Fprintln(w, "No line has a response size. In JSON, that takes a field such as body_bytes_sent.")
		return
	}
	fmt.Fprintln(w, "Response size in bytes, with estimated quantiles:")
	for _, q := range []struct {
		label string
		share float64
	}{{"min", 0}, {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1}} {
		size, _ := t.sizes.Quantile(q.share)
		fmt.Fprintf(w, "%10s  %.0f\n", q.label, size)
	}
	if t.withoutSize > 0 {
		fmt.Fprintf(w, "Requests that have no size: %d.\n", t.withoutSize)
	}
}

func reportPresence(w io.Writer, t *tally) {
	if len(t.watched) == 0 {
		fmt.Fprintln(w, "For the days on which certain visitors were all present, add -together ADDRESS,ADDRESS.")
		return
	}
	for _, visitor := range t.watched {
		fmt.Fprintf(w, "%s was present on %d of %d days.\n", visitor, t.presence[visitor].Count(), len(t.days))
	}
	var dates []string
	for bit := range t.together().All() {
		dates = append(dates, date(bit).String())
	}
	fmt.Fprintf(w, "All were present on %d of %d days", len(dates), len(t.days))
	if len(dates) > 0 {
		fmt.Fprint(w, ": ", strings.Join(dates, ", "))
	}
	fmt.Fprintln(w, ".")
}
