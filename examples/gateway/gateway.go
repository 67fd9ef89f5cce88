package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/httplimit"
	"github.com/marrow/marrow/trie/acl"
)

const (
	keyHeader = "X-API-Key"
	appHeader = "X-App" // tells the backend who is calling
)

type appKey struct{}

// caller returns the application that authenticate found.
func caller(ctx context.Context) *app { return ctx.Value(appKey{}).(*app) }

// newGateway asks three things of a request: whose is it (401), may they (403), and
// may they now (429). A forbidden request therefore spends none of the limit.
func newGateway(apps []*app, backend *url.URL, logger *log.Logger) (http.Handler, error) {
	guard := acl.Middleware(func(r *http.Request) *acl.Rules { return caller(r.Context()).rules })
	limit, err := httplimit.New(
		func(ctx context.Context, _ string, n int) (ratelimit.Decision, error) {
			return caller(ctx).limiter.Take(n)
		},
		httplimit.Config{Key: func(r *http.Request) string { return caller(r.Context()).Name }},
	)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = nil
	transport.DisableCompression = true // the caller and the backend settle that
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery // or it would lack the parameters that hold a semicolon
			r.SetURL(backend)
			r.SetXForwarded()
			r.Out.Header.Del(keyHeader)
			r.Out.Header.Del("X_App") // which CGI and its heirs read as X-App
			r.Out.Header.Set(appHeader, caller(r.In.Context()).Name)
		},
		ModifyResponse: func(resp *http.Response) error {
			relocate(resp, backend)
			return nil
		},
		Transport: transport,
		ErrorLog:  logger,
	}
	return authenticate(apps, guard(limit(withoutDeadlines(proxy)))), nil
}

// relocate turns a Location on the backend into the path that reaches it through the gateway.
func relocate(resp *http.Response, backend *url.URL) {
	target, err := resp.Location()
	if err != nil || target.Scheme != backend.Scheme || !strings.EqualFold(target.Host, backend.Host) {
		return
	}
	rest, isBelow := strings.CutPrefix(target.EscapedPath(), strings.TrimSuffix(backend.EscapedPath(), "/")+"/")
	if isBelow && !strings.HasPrefix(rest, "/") { // two slashes would name a host
		tail := url.URL{RawQuery: target.RawQuery, Fragment: target.Fragment, RawFragment: target.RawFragment}
		resp.Header.Set("Location", "/"+rest+tail.String())
	}
}

// withoutDeadlines lifts the server's timeouts from a request that has passed the
// checks, as an upload, a download or a stream of events may take any time.
func withoutDeadlines(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := http.NewResponseController(w)
		_ = c.SetReadDeadline(time.Time{}) // these fail only where there is none to lift
		_ = c.SetWriteDeadline(time.Time{})
		next.ServeHTTP(w, r)
	})
}

func authenticate(apps []*app, next http.Handler) http.Handler {
	// Looking up digests keeps the time of a lookup from telling how close a guess was.
	byKey := map[[sha256.Size]byte]*app{}
	for _, a := range apps {
		byKey[sha256.Sum256([]byte(a.Key))] = a
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := byKey[sha256.Sum256([]byte(r.Header.Get(keyHeader)))]
		if a == nil {
			w.Header().Set("WWW-Authenticate", `APIKey header="`+keyHeader+`"`)
			http.Error(w, "Unauthorized: send a known key in "+keyHeader, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), appKey{}, a)))
	})
}

// demoBackend answers every request with what it received.
func demoBackend(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{ // fails only if the caller has left
		"app": r.Header.Get(appHeader), "method": r.Method, "path": r.URL.Path,
	})
}
