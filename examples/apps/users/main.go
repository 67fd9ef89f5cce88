// Users is the core of a social site as a JSON HTTP service: accounts, sessions,
// friends, posts, feeds and activity, read through a cache and a Bloom filter.
//
// Usage:
//
//	users [-addr 127.0.0.1:8080] -db FILE
//	users [-addr 127.0.0.1:8080] -db postgres://... -redis ADDR[,ADDR...]
//	users import [-dry-run] [-columns USER,FRIEND] -db FILE|postgres://... EDGES
//
// README.md has the routes and the design.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/redis/go-redis/v9/logging"

	"github.com/marrow/marrow/examples/apps/users/internal/web"
)

const usage = `usage: users [flags] -db FILE
       users [flags] -db postgres://... -redis ADDR[,ADDR...]
       users import [-dry-run] [-columns USER,FRIEND] -db FILE|postgres://... EDGES`

// errUsage means that the mistake has been reported.
var errUsage = errors.New("usage")

func main() {
	logging.Disable() // go-redis would log every failed dial; the sweep logs an outage once
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	switch {
	case errors.Is(err, errUsage):
		os.Exit(2)
	case err != nil:
		fmt.Fprintln(os.Stderr, "users:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c := defaults()
	flags := flag.NewFlagSet("users", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, usage)
		flags.PrintDefaults()
	}
	c.addFlags(flags)

	var words []string // flags may stand before, between and after them
	for {
		err := flags.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			return nil
		}
		if err != nil {
			return errUsage
		}
		if flags.NArg() == 0 {
			break
		}
		words = append(words, flags.Arg(0))
		args = flags.Args()[1:]
	}
	switch {
	case c.db != "" && len(words) == 0:
		return serve(ctx, c, stdout)
	case c.db != "" && len(words) == 2 && words[0] == "import":
		return importFile(ctx, c, words[1], stdout)
	}
	flags.Usage()
	return errUsage
}

// serve runs until ctx ends, and then lets the requests under way finish.
func serve(ctx context.Context, c config, out io.Writer) (err error) {
	a, err := openApp(ctx, c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	listener, err := net.Listen("tcp", c.addr)
	if err != nil {
		return err
	}
	a.start()
	fmt.Fprintf(out, "listening on http://%s\n", listener.Addr())

	server := a.Server()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), web.RequestTimeout)
	defer cancel()
	return errors.Join(server.Shutdown(ctx), server.Close())
}
