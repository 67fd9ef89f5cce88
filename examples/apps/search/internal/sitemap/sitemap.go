// Package sitemap reads the lists of URLs that sitemaps.org defines: a sitemap
// in XML or in plain text, or an index of sitemaps, each with or without gzip.
package sitemap

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// MaxSize is the most bytes that a sitemap may have after decompression.
const MaxSize = 50 << 20

// ErrNotSitemap reports a file of another kind.
var ErrNotSitemap = errors.New("not a sitemap")

// A Sitemap lists pages, or further sitemaps, as their URLs are written.
type Sitemap struct {
	XMLName  xml.Name
	Pages    []string `xml:"url>loc"`
	Sitemaps []string `xml:"sitemap>loc"`
}

// Parse reads a sitemap.
func Parse(data []byte) (Sitemap, error) {
	data, err := decompress(data)
	if err != nil {
		return Sitemap{}, err
	}
	if len(data) > MaxSize {
		return Sitemap{}, fmt.Errorf("a sitemap may have at most %d MiB", MaxSize>>20)
	}
	data = bytes.TrimLeft(data, "\ufeff \t\r\n")
	if bytes.HasPrefix(data, []byte("http")) {
		return Sitemap{Pages: strings.FieldsFunc(string(data), isLineBreak)}, nil
	}
	var s Sitemap
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	decoder.Strict = false // many a sitemap leaves the & of a query bare
	err = decoder.Decode(&s)
	if s.XMLName.Local != "urlset" && s.XMLName.Local != "sitemapindex" {
		return Sitemap{}, ErrNotSitemap
	}
	return s, err
}

func isLineBreak(r rune) bool { return r == '\r' || r == '\n' }

// decompress stops one byte past MaxSize.
func decompress(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return data, nil
	}
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, MaxSize+1))
}
