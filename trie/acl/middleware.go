package acl

import (
	"net/http"
	"net/url"
	"strings"
)

// Middleware answers 403 Forbidden to a request that the caller's rules do not
// allow, and passes on the others. For each request, rulesFor returns the rules of
// the calling application, or nil for an unknown one.
//
// The path judged is the one that the next handler will see, so behind
// [http.StripPrefix] patterns leave out the prefix.
//
// Some routers, such as chi, compare paths without decoding them, and would send
// /docs/%70review to /docs/{id} although only /docs/preview is allowed. So the next
// handler gets a URL in which the plain text of the allowing pattern has no needless
// escapes. Put the middleware in front of the outermost router, before it reads the path.
func Middleware(rulesFor func(*http.Request) *Rules) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			admitted := rulesFor(r).admit(r)
			if admitted == nil {
				http.Error(w, http.StatusText(http.StatusForbidden), http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, admitted)
		})
	}
}

// admit returns the request to pass on, or nil if it is denied.
//
// It judges both forms of the path, as the next handler may use either. ServeMux routes
// by EscapedPath and chi by RawPath, and the two differ when RawPath has a byte that
// should have been escaped, or when only Path was rewritten.
func (r *Rules) admit(req *http.Request) *http.Request {
	decide := func(path string) *verdict {
		if !rooted(path) { // what StripPrefix leaves must not pass for a whole URL
			return nil
		}
		return r.decide(req.Method, path)
	}
	escaped, raw := req.URL.EscapedPath(), req.URL.RawPath
	v := decide(escaped)
	if v.allows() && raw != "" && raw != escaped {
		v = decide(raw)
	}
	if !v.allows() {
		return nil
	}
	plain := unescapePlainText(raw, v.shape)
	if plain == raw {
		return req
	}

	u := *req.URL
	u.RawPath = plain
	if u.EscapedPath() != plain {
		// RawPath cannot hold such text as "é". Without it, routers go by Path.
		u.RawPath = ""
	}
	if !decide(u.EscapedPath()).allows() {
		return nil
	}
	admitted := *req // a handler must not change the request that it is given
	admitted.URL = &u
	return &admitted
}

// unescapePlainText decodes those segments of an escaped path that a pattern of the
// given shape spells out. The segments under its wildcards stay as they were sent.
func unescapePlainText(escaped string, s shape) string {
	if !strings.Contains(escaped, "%") {
		return escaped
	}
	segments := strings.Split(escaped[1:], "/")
	for i, segment := range segments {
		if text, err := url.PathUnescape(segment); err == nil && s.isText(i) {
			segments[i] = text
		}
	}
	return "/" + strings.Join(segments, "/")
}
