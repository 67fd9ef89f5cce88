package sitemap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"
)

func zipped(text string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func TestParse(t *testing.T) {
	const urlset = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
		<url><loc>a?x&amp;y&z=1</loc><image:image><image:loc>no</image:loc></image:image></url><url><loc><![CDATA[b]]></loc></url></urlset>`
	for _, c := range []struct{ data, pages, sitemaps string }{
		{urlset, "a?x&y&z=1 b", ""},
		{zipped("\ufeff\r\n<?xml version=\"1.0\"?><!-- made today -->" + urlset), "a?x&y&z=1 b", ""},
		{"<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc>caf\xe9</loc></url></urlset>", "café", ""},
		{"<sitemapindex><sitemap><loc>a</loc></sitemap></sitemapindex>", "", "a"},
		{"\ufeffhttp://a/\r\n\r\nhttps://b/", "http://a/ https://b/", ""},
	} {
		s, err := Parse([]byte(c.data))
		if err != nil || strings.Join(s.Pages, " ") != c.pages || strings.Join(s.Sitemaps, " ") != c.sitemaps {
			t.Errorf("%q gives %+v, %v", c.data, s, err)
		}
	}
}

func TestBadSitemaps(t *testing.T) {
	for _, data := range []string{"", "words", "<html><url><loc>a</loc></url></html>"} {
		if _, err := Parse([]byte(data)); !errors.Is(err, ErrNotSitemap) {
			t.Errorf("%q: %v", data, err)
		}
	}
	for want, data := range map[string]string{"EOF": "<urlset><url><loc>a", "at most 50 MiB": zipped(strings.Repeat(" ", MaxSize+1))} {
		if _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("<urlset><url><loc>a</loc></url></urlset>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := Parse(data); errors.Is(err, ErrNotSitemap) && len(s.Pages)+len(s.Sitemaps) > 0 {
			t.Errorf("no sitemap, but it lists %+v", s)
		}
	})
}
