package store

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A Page is a document as its server sent it.
type Page struct {
	URL         string
	ContentType string
	Header      http.Header // the other headers that are worth keeping, or nil
	Body        []byte
}

// head returns what comes before the body in the page's record.
func (p Page) head() ([]byte, error) {
	fields := []string{p.ContentType}
	for _, name := range slices.Sorted(maps.Keys(p.Header)) {
		for _, value := range p.Header[name] {
			fields = append(fields, name+": "+value)
		}
	}
	if strings.ContainsAny(p.URL+strings.Join(fields, ""), "\r\n") {
		return nil, fmt.Errorf("a line break in the URL or a header of %q", p.URL)
	}
	return []byte(p.URL + "\n" + strings.Join(fields, "\r") + "\n"), nil
}

func parsePage(content []byte) (p Page, ok bool) {
	parts := bytes.SplitN(content, []byte("\n"), 3)
	if len(parts) != 3 {
		return Page{}, false
	}
	fields := strings.Split(string(parts[1]), "\r")
	p = Page{URL: string(parts[0]), ContentType: fields[0], Body: parts[2]}
	if len(fields) > 1 {
		p.Header = http.Header{}
	}
	for _, field := range fields[1:] {
		name, value, _ := strings.Cut(field, ": ")
		p.Header.Add(name, value)
	}
	return p, true
}
