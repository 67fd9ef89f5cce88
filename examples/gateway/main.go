// Gateway is a reverse proxy that gives each calling application, known by its
// API key, access rules and a rate limit of its own. It stands in front of your
// backend, or of a demo that it starts on loopback.
//
//	go run ./examples/gateway [-config FILE] [-backend URL] [-addr HOST:PORT] [-check]
//
// README.md describes the file and the answers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	var o options
	flag.StringVar(&o.config, "config", "", "JSON `file` of applications (default: two demo applications)")
	flag.StringVar(&o.backend, "backend", "", "`URL` of the server behind the gateway, such as http://127.0.0.1:3000 (default: a demo)")
	flag.StringVar(&o.addr, "addr", "127.0.0.1:8080", "`address` to listen on")
	flag.BoolVar(&o.check, "check", false, "print the applications and exit")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "gateway: unexpected argument %q; name a file with -config\n", flag.Arg(0))
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "gateway:", err)
		os.Exit(1)
	}
}

type options struct {
	config, backend, addr string
	check                 bool
}

// run serves until ctx ends, and then lets the requests under way finish.
func run(ctx context.Context, o options, out io.Writer) error {
	apps, err := load(o.config)
	if err != nil {
		return err
	}
	backend, err := parseBackend(o.backend)
	if err != nil {
		return err
	}
	if o.check {
		describe(out, apps)
		return nil
	}

	failed := make(chan error, 2)
	if backend == nil {
		demo, err := serve("127.0.0.1:0", http.HandlerFunc(demoBackend), failed)
		if err != nil {
			return err
		}
		defer demo.Close() //nolint:errcheck // nothing is left to do about it
		backend = &url.URL{Scheme: "http", Host: demo.Addr}
	}
	handler, err := newGateway(apps, backend, log.New(out, "", log.Ltime))
	if err != nil {
		return err
	}
	describe(out, apps)
	front, err := serve(o.addr, handler, failed)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -addr", err)
	}
	banner := fmt.Sprintf("\nListening on http://%s\n", front.Addr)
	if o.config == "" {
		banner += "The demo applications' keys are public; use -config FILE for your own.\n"
		banner += fmt.Sprintf("Try: curl -i -H '%s: %s' http://%s/products/7\n", keyHeader, apps[0].Key, front.Addr)
	}
	fmt.Fprint(out, banner)

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return errors.Join(err, front.Shutdown(grace))
}

// parseBackend returns the URL of -backend, or nil if there is none.
func parseBackend(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return nil, errors.New("-backend must be a URL such as http://127.0.0.1:3000 or https://example.com/api, with no user or password")
	}
	return u, nil
}

// serve starts a server, whose Addr is the address that it was given by the system.
func serve(addr string, h http.Handler, failed chan<- error) (*http.Server, error) {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	s := &http.Server{
		Addr: l.Addr().String(), Handler: h,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute,
	}
	go func() { failed <- s.Serve(l) }()
	return s, nil
}

// describe lists the applications, without their keys.
func describe(out io.Writer, apps []*app) {
	for _, a := range apps {
		fmt.Fprintf(out, "%s: %s\n", a.Name, a.Limit)
		for _, p := range a.Allow {
			fmt.Fprintln(out, "  allow", p)
		}
		for _, p := range a.Deny {
			fmt.Fprintln(out, "  deny ", p)
		}
	}
}
