package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/marrow/marrow/bloom/tdigest"
	"github.com/marrow/marrow/bloom/topk"
)

const (
	pagesShown = 10

	// pagesTracked is far more than are shown. The sketch's cells grow with it, so
	// that the counts shown are nearly exact, in whatever order the lines come.
	pagesTracked = 4096

	maxPageBytes = 300
	noSize       = -1
)

// A traffic sums up what was asked for and sent, in the same memory for any log.
type traffic struct {
	pages *topk.Sketch
	sizes tdigest.Sketch

	withoutPage, withoutSize uint64 // requests
}

func newTraffic() (*traffic, error) {
	pages, err := topk.New(pagesTracked)
	if err != nil {
		return nil, err
	}
	return &traffic{pages: pages}, nil
}

func (t *traffic) add(e entry) error {
	if e.page == "" {
		t.withoutPage++
	} else {
		t.pages.AddString(e.page, 1)
	}
	if e.size == noSize {
		t.withoutSize++
		return nil
	}
	return t.sizes.Add(float64(e.size))
}

// targetOf returns the middle of a request such as GET /index.html?q=1 HTTP/1.1. The
// method and the version may be missing.
func targetOf(request string) string {
	if end := strings.LastIndex(request, " HTTP/"); end >= 0 {
		request = request[:end]
	}
	if strings.HasPrefix(request, "/") {
		return request
	}
	_, target, _ := strings.Cut(request, " ")
	return strings.TrimSpace(target)
}

// pageOf returns the path of a request's target, or "" for one such as * or the noise
// that a scanner sends. A client chose those bytes, so any that a terminal would not show
// as they are come back percent-encoded.
func pageOf(target string) string {
	if end := strings.IndexAny(target, "?#"); end >= 0 {
		target = target[:end]
	}
	if !strings.HasPrefix(target, "/") {
		_, afterScheme, isURL := strings.Cut(target, "://") // as sent to a proxy
		if !isURL {
			return ""
		}
		_, path, _ := strings.Cut(afterScheme, "/")
		target = "/" + path
	}
	page := make([]byte, 0, 64)
	for len(target) > 0 {
		if len(page) >= maxPageBytes {
			return string(page) + "..."
		}
		r, width := utf8.DecodeRuneInString(target)
		if r != ' ' && r != utf8.RuneError && unicode.IsPrint(r) {
			page = append(page, target[:width]...)
		} else {
			for _, b := range []byte(target[:width]) {
				page = fmt.Appendf(page, "%%%02X", b)
			}
		}
		target = target[width:]
	}
	return string(page)
}

// parseSize reads a number of bytes, or returns noSize.
func parseSize(field string) int64 {
	if field == "-" {
		return 0
	}
	size, err := strconv.ParseFloat(field, 64) // JSON may spell it 1.2e6
	if err != nil || !(size >= 0 && size < 1<<63) {
		return noSize
	}
	return int64(size)
}
