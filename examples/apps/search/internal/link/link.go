// Package link resolves links as a browser does, and gives each URL one
// spelling, so that a page is fetched once however its links are written.
package link

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

// MaxLength is the length in bytes of the longest URL that is followed.
const MaxLength = 8192

var (
	errTooLong = fmt.Errorf("longer than %d bytes", MaxLength)
	errNotWeb  = errors.New("not an http:// or https:// URL")
)

// A Base is what the links of a page are relative to. The zero value resolves
// only absolute URLs.
type Base struct {
	url      *whatwg.Url
	encoding encoding.Encoding // of queries; nil for UTF-8
}

// NewBase returns the base for a page at address, in the named charset.
func NewBase(address, charsetName string) Base {
	var b Base
	b.url, _ = whatwg.Parse(address)             // under a bad address, only absolute URLs resolve
	if !strings.HasPrefix(charsetName, "utf-") { // a page in UTF-16 sends UTF-8 too
		b.encoding, _ = charset.Lookup(charsetName)
	}
	return b
}

// Parse is [Base.Resolve] for an absolute URL.
func Parse(raw string) (*url.URL, error) { return Base{}.Resolve(raw) }

// Resolve returns the web address that href means by the WHATWG's URL standard.
// The result has no fragment or user name, and is as [Escape] writes it.
func (b Base) Resolve(href string) (*url.URL, error) {
	href, _, _ = strings.Cut(href, "#")
	if len(href) > MaxLength {
		return nil, errTooLong
	}
	if !utf8.ValidString(href) { // as in a Location header: the bytes must survive
		href = Escape(href)
	}
	parse := whatwg.Parse
	if b.url != nil {
		parse = b.url.Parse
	}
	resolved, err := parse(b.encodeQuery(href))
	if err != nil || resolved.Scheme() != "http" && resolved.Scheme() != "https" {
		return nil, errNotWeb
	}
	address := resolved.Protocol() + "//" + resolved.Host() + Escape(resolved.Pathname()+resolved.Search())
	if len(address) > MaxLength {
		return nil, errTooLong
	}
	return url.Parse(address)
}

var nonASCII = regexp.MustCompile(`[^[:ascii:]]+`)

// encodeQuery percent-encodes the query of href in the page's charset. The
// parser can do that only for charsets of one byte a character.
func (b Base) encodeQuery(href string) string {
	path, query, ok := strings.Cut(href, "?")
	if !ok || b.encoding == nil {
		return href
	}
	return path + "?" + nonASCII.ReplaceAllStringFunc(query, func(text string) string {
		encoded, _ := b.encoding.NewEncoder().String(text) // what the charset lacks becomes &#N;
		return url.QueryEscape(encoded)
	})
}

// Escape normalises percent-encoding as RFC 3986 does. Letters, digits and
// "-._~" are never encoded, bytes that no URL may hold always are, and
// delimiters stay as they were written, since servers tell the two forms apart.
func Escape(s string) string {
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c, encoded := s[i], false
		if c == '%' && i+2 < len(s) {
			if v, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, encoded = byte(v), true
				i += 2
			}
		}
		if unreserved(c) || !encoded && strings.IndexByte(":/?[]@!$&'()*+,;=", c) >= 0 {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(out)
}

func unreserved(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}
