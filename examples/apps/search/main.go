// Search is a search engine for your own sites, built on marrow's data structures.
//
//	search crawl -data DIR URL...
//	search index -data DIR [-words FILE]
//	search query -data DIR WORDS...
//	search serve -data DIR [-addr 127.0.0.1:8080]
//
// With no arguments it does all of that on a small site of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const usage = `Usage:
  search                                  try it on a small built-in site
  search crawl -data DIR URL...           fetch sites, carry on, or bring them up to date
  search index -data DIR [-words FILE]    index the pages fetched
  search query -data DIR WORDS...         print the best pages
  search serve -data DIR [-addr ADDR]     serve the search page

"search COMMAND -h" lists a command's flags.
`

// errUsage reports a bad command line whose message has been printed.
var errUsage = errors.New("usage")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(console{os.Stdout, os.Stderr}.run(ctx, os.Args[1:]))
}

// A console is where the commands write.
type console struct{ out, err io.Writer }

// run returns the exit status.
func (c console) run(ctx context.Context, args []string) int {
	err := c.dispatch(ctx, args)
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, errUsage):
		return 2
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(c.err, "search: interrupted")
		return 130
	default:
		fmt.Fprintln(c.err, "search:", err)
		return 1
	}
}

func (c console) dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return c.demo(ctx, defaultAddr)
	}
	switch args[0] {
	case "crawl":
		return c.crawl(ctx, args[1:])
	case "index":
		return c.index(ctx, args[1:])
	case "query":
		return c.query(args[1:])
	case "serve":
		return c.serve(ctx, args[1:])
	case "help", "-h", "-help", "--help":
		fmt.Fprint(c.out, usage)
		return nil
	}
	fmt.Fprintf(c.err, "search: no command %q\n\n%s", args[0], usage)
	return errUsage
}
