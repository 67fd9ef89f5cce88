package crawl

import (
	"bytes"
	"hash/maphash"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/apps/search/internal/extract"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// A cache finds the pages of the latest snapshot by URL. It is safe for
// concurrent use, and a nil one is empty.
type cache struct {
	dir   string
	pages *store.Reader
	seed  maphash.Seed
	rows  map[uint64]cacheRow // by the hash of the URL, which takes less memory
}

type cacheRow struct {
	id uint32
	at store.Location
}

func openCache(dir string) (*cache, error) {
	c := &cache{dir: dir, seed: maphash.MakeSeed(), rows: map[uint64]cacheRow{}}
	for row, err := range store.Rows(dir) {
		if err != nil {
			return nil, err
		}
		c.rows[maphash.String(c.seed, row.URL)] = cacheRow{row.ID, row.Location}
	}
	c.pages = store.NewReader(dir)
	return c, nil
}

// page returns nil also for a damaged page, which is then fetched anew.
func (c *cache) page(address string) *store.Page {
	if c == nil {
		return nil
	}
	row, ok := c.rows[maphash.String(c.seed, address)]
	if !ok {
		return nil
	}
	page, err := c.pages.Page(row.id, row.at)
	if err != nil || page.URL != address {
		return nil
	}
	return &page
}

// validators maps each header by which a server names a version of a page to
// the one that asks whether that version is still current.
var validators = map[string]string{"Etag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

// conditionsFor returns the headers of a conditional request. There are none for
// a page that came with one of extract.MetaHeaders: a 304 need not repeat those,
// and so would not show that a noindex has been lifted.
func conditionsFor(cached *store.Page) http.Header {
	if cached == nil || slices.ContainsFunc(extract.MetaHeaders, func(name string) bool { return cached.Header[name] != nil }) {
		return nil
	}
	conditions := http.Header{}
	for validator, condition := range validators {
		if value := cached.Header.Get(validator); value != "" {
			conditions.Set(condition, value)
		}
	}
	return conditions
}

// pageOf returns what is stored of a reply.
func pageOf(address string, r reply) *store.Page {
	page := &store.Page{URL: address, ContentType: r.header.Get("Content-Type"), Header: http.Header{}, Body: r.body}
	for name, values := range r.header {
		if validators[name] != "" || slices.Contains(extract.MetaHeaders, name) {
			page.Header[name] = values
		}
	}
	// Most Link headers only preload a style or a font.
	if !strings.Contains(strings.ToLower(strings.Join(page.Header["Link"], ",")), "canonical") {
		delete(page.Header, "Link")
	}
	return page
}

// revalidated returns a cached page with the headers that its 304 brought.
func revalidated(cached store.Page, r reply) *store.Page {
	cached.Header = cached.Header.Clone()
	maps.Copy(cached.Header, pageOf(cached.URL, r).Header)
	return &cached
}

// sameContent reports whether two versions of a page would be indexed alike.
func sameContent(a, b store.Page) bool {
	differs := func(name string) bool { return !slices.Equal(a.Header[name], b.Header[name]) }
	return a.ContentType == b.ContentType && bytes.Equal(a.Body, b.Body) && !slices.ContainsFunc(extract.MetaHeaders, differs)
}
