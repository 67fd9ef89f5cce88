// Users is the core of a social site as a JSON HTTP service: accounts, sessions,
// friends, posts and activity, read through a cache and a Bloom filter.
//
// Usage:
//
//	users [-addr 127.0.0.1:8080] -db FILE
//	users [-addr 127.0.0.1:8080] -db postgres://... -redis ADDR
//	users import [-columns USER,FRIEND] -db FILE|postgres://... EDGES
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
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9/logging"
)

const usage = `usage: users [flags] -db FILE
       users [flags] -db postgres://... -redis ADDR
       users import [-columns USER,FRIEND] -db FILE|postgres://... EDGES`

// errUsage means that the mistake has been reported.
var errUsage = errors.New("usage")

func main() {
	logging.Disable() // go-redis would log every failed dial; the sweep logs an outage once
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	switch err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); {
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
	flags.StringVar(&c.addr, "addr", c.addr, "`address` to listen on")
	flags.StringVar(&c.db, "db", "", "SQLite `file`, created if missing, or postgres:// URL")
	flags.StringVar(&c.redis, "redis", "", "`host:port` or redis:// URL for the cache, the filter and the rate limits")
	flags.DurationVar(&c.ttl, "ttl", c.ttl, "how long a cache entry lives; 0 sends all reads to the database")
	flags.IntVar(&c.entries, "cache-entries", c.entries, "size of the cache, without -redis")
	flags.IntVar(&c.loginRate, "login-rate", c.loginRate, "login attempts a minute for one name; an address gets ten times as many")
	flags.IntVar(&c.hashers, "hashers", c.hashers, "passwords hashed at once, 19 MiB each")
	flags.StringVar(&c.columns, "columns", "", "for import, the `user,friend` columns: names in the header, or positions from 1")
	flags.Func("proxies", "`networks` of the proxies whose X-Forwarded-For is believed, such as 10.0.0.0/8,::1/128", c.addProxies)

	var words []string // flags may stand before, between and after them
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil
		} else if err != nil {
			return errUsage
		}
		if flags.NArg() == 0 {
			break
		}
		words, args = append(words, flags.Arg(0)), flags.Args()[1:]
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

func (c *config) addProxies(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return err
		}
		c.proxies = append(c.proxies, network)
	}
	return nil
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

	server := newServer(a.handler)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return errors.Join(server.Shutdown(ctx), server.Close())
}

func newServer(h http.Handler) *http.Server {
	return &http.Server{
		Handler:        h,
		ReadTimeout:    requestTimeout,
		WriteTimeout:   2 * requestTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: maxBody,
	}
}
