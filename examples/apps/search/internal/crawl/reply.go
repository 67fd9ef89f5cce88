package crawl

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/link"
)

type reply struct {
	status int
	header http.Header
	body   []byte // only on success
}

func (r reply) isSuccess() bool { return r.status/100 == 2 && r.status != http.StatusNoContent }

func (r reply) isRedirect() bool { return r.status/100 == 3 && r.header.Get("Location") != "" }

// statusError leaves out the server's own wording, which is bound for a terminal.
func (r reply) statusError() error {
	return fmt.Errorf("HTTP %d %s", r.status, http.StatusText(r.status))
}

// retryAfter returns the pause that the server asks for, or 0.
func (r reply) retryAfter() time.Duration {
	value := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxWait)
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), maxWait)
	}
	return 0
}

// location returns where a redirect from an address leads, after so many
// earlier ones.
func (r reply) location(from string, earlier int) (*url.URL, error) {
	target, err := link.NewBase(from, "utf-8").Resolve(r.header.Get("Location"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot follow its redirect: %w", err)
	case earlier >= maxRedirects || target.String() == from:
		return nil, errRedirectLoop
	}
	return target, nil
}

// isHTML goes by the Content-Type or, without one, by the start of the body.
func isHTML(header http.Header, body []byte) bool {
	contentType := header.Get("Content-Type")
	if contentType == "" {
		contentType = http.DetectContentType(body)
	}
	name, _, _ := strings.Cut(contentType, ";")
	name, _, _ = mime.ParseMediaType(name)
	return name == "text/html" || name == "application/xhtml+xml"
}
