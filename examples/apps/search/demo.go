package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/marrow/marrow/examples/apps/search/internal/crawl"
	"github.com/marrow/marrow/examples/apps/search/internal/demo"
	"github.com/marrow/marrow/examples/apps/search/internal/index"
)

const anyPort = "127.0.0.1:0"

// demo serves the built-in site, crawls it into a temporary folder, indexes it
// and opens for queries, at addr if that is free.
func (c console) demo(ctx context.Context, addr string) (err error) {
	dir, err := os.MkdirTemp("", "search-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	wordList := filepath.Join(dir, "words.txt")
	if err := os.WriteFile(wordList, demo.WordList, 0o644); err != nil {
		return err
	}

	handler, err := demo.Handler()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return err
	}
	site, url := newServer(handler), "http://"+listener.Addr().String()+"/"
	go site.Serve(listener) //nolint:errcheck // the crawl reports a site that is down
	defer func() { err = errors.Join(err, site.Close()) }()
	fmt.Fprintln(c.out, "Crawling the built-in site on", listener.Addr())

	options := crawl.Defaults()
	options.Rate = 100
	if err := c.runCrawl(ctx, dir, []string{url}, options); err != nil {
		return err
	}
	if err := c.runIndex(ctx, dir, index.Options{Memory: index.DefaultMemory, WordList: wordList}); err != nil {
		return err
	}
	front, err := net.Listen("tcp", addr)
	if err != nil {
		front, err = net.Listen("tcp", anyPort)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(c.out, `Try: bloom filter, "hash table", 分词`)
	return c.runServer(ctx, dir, front)
}
