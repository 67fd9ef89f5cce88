// Visitors reads web access logs, and prints the unique visitors by day and
// overall (package hll), how many came for the first time (bloom), the top pages
// (topk), the quantiles of response size (tdigest), and on how many days a given
// set of visitors were all present (bitmap).
//
//	go run ./examples/visitors                                  a small made-up log
//	go run ./examples/visitors access.log access.log.1.gz       your own; - is standard input
//	go run ./examples/visitors -together 192.0.2.1,::1 FILE...  the days on which both came
//
// Logs are in Common or Combined Log Format, as Apache and nginx write them, with
// or without a virtual host in front, or are the JSON lines of Caddy, Traefik or
// nginx. They are unpacked if their names end in .gz. Files and lines may come in
// any order.
// A line that is no log entry, or is longer than 1 MiB, stops the program with
// its file and number; -skip-bad passes over the former kind.
//
// A visitor is an IPv4 or IPv6 address, however it is spelled, or a host name.
// Where the request came from a private address, such as a load balancer's, and
// the line also has X-Forwarded-For, the visitor is the first public address in it.
//
// A day is the date as logged, or in UTC for a Unix time. For logs written in
// several time zones, name the one whose days count with -tz.
//
// A page is the path of a request, whatever its method, status or virtual host,
// without the query and cut to 300 bytes. A size logged as - is 0, as Apache means it.
//
// Memory is at most about 4 MB, 60 KB a day and 4 bytes a visitor. A large log
// also takes a temporary file of 8 bytes a line.
package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// The sample is made up. Its addresses and names are those reserved for documentation.
//
//go:embed sample.log
var sample string

const sampleTogether = "192.0.2.10,2001:db8::7"

type options struct {
	together, zone string
	skipBad        bool
	files          []string
}

func main() {
	var o options
	flag.StringVar(&o.together, "together", "", "comma-separated `visitors`: print the days on which all of them came")
	flag.StringVar(&o.zone, "tz", "", "time `zone` whose days count, such as UTC or Asia/Tokyo (default: the date as logged)")
	flag.BoolVar(&o.skipBad, "skip-bad", false, "pass over lines that are not log entries, and say how many there were")
	flag.Usage = func() {
		fmt.Fprintln(flag.CommandLine.Output(), "usage: visitors [flags] [FILE...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.files = flag.Args()
	out := bufio.NewWriter(os.Stdout)
	if err := errors.Join(run(out, os.Stdin, o), out.Flush()); err != nil {
		fmt.Fprintln(os.Stderr, "visitors:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, stdin io.Reader, o options) (err error) {
	var zone *time.Location
	if o.zone != "" {
		zone, err = time.LoadLocation(o.zone)
		if err != nil {
			return fmt.Errorf("-tz: %w", err)
		}
	}
	if len(o.files) == 0 {
		o.files = []string{"-"}
		stdin = strings.NewReader(sample)
		o.together = cmp.Or(o.together, sampleTogether)
		fmt.Fprint(w, "A made-up sample log. Name files to read your own.\n\n")
	}
	watched, err := parseVisitors(o.together)
	if err != nil {
		return fmt.Errorf("-together: %w", err)
	}
	t, err := newTally(watched, zone)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.spool.close()) }()

	logs := logReader{visit: t.add, skipBad: o.skipBad}
	for _, path := range o.files {
		if path == "-" {
			err = logs.read("standard input", stdin)
		} else {
			err = logs.readFile(path)
		}
		if err != nil {
			return err
		}
	}
	if len(t.days) == 0 {
		return errors.Join(fmt.Errorf("no log entries in %s", strings.Join(o.files, ", ")), logs.firstBad)
	}
	if err := report(w, t); err != nil {
		return err
	}
	if logs.bad > 0 {
		fmt.Fprintf(w, "\nBad lines skipped: %d. The first is %v\n", logs.bad, logs.firstBad)
	}
	return nil
}
