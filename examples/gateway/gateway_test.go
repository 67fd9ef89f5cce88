package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

// start runs the program on a free port until the test ends, and returns its URL.
func start(t *testing.T, backend string) string {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := run(ctx, options{addr: "127.0.0.1:0", backend: backend}, out)
		_ = out.CloseWithError(err)
		done <- err
	}()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "Listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, printed) }()
			return address
		}
	}
	t.Fatal("the gateway never listened")
	return ""
}

func TestDemo(t *testing.T) {
	address, client := start(t, ""), &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for _, c := range []struct {
		key, method, path string
		status            int
		body              string
	}{
		{"demo-storefront", "GET", "/products/7", 200, `{"app":"storefront","method":"GET","path":"/products/7"}`},
		{"demo-storefront", "POST", "/orders?x=1", 200, `"path":"/orders"`},
		{"demo-storefront", "HEAD", "/orders/1", 200, ""},
		{"demo-storefront", "GET", "/products/7/cost", 403, "Forbidden"},
		{"demo-storefront", "GET", "/products/7/%63ost", 403, "Forbidden"},
		{"demo-storefront", "GET", "/products/../admin/x", 403, "Forbidden"},
		{"demo-storefront", "DELETE", "/products/7", 403, "Forbidden"},
		{"", "GET", "/products/7", 401, keyHeader},
		{"demo", "GET", "/products/7", 401, keyHeader},
		{"demo-reports", "GET", "/admin/x", 403, "Forbidden"},
		{"demo-reports", "GET", "/products/7/cost", 200, `"app":"reports"`},
		{"demo-reports", "GET", "/a", 200, `"/a"`},
		{"demo-reports", "GET", "/%3Cb%3E", 200, `"/\u003cb\u003e"`},
		{"demo-reports", "GET", "/c", 429, "Too Many Requests"},
		{"demo-storefront", "GET", "/products/8", 200, `"app":"storefront"`},
	} {
		req := testkit.Must(http.NewRequestWithContext(t.Context(), c.method, address+c.path, nil))
		req.Header.Set(keyHeader, c.key)
		resp, err := client.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		body := string(testkit.Must(io.ReadAll(resp.Body)))
		if err := resp.Body.Close(); err != nil {
			t.Fatal(err)
		}
		if resp.StatusCode != c.status || !strings.Contains(body, c.body) || (resp.Header.Get("Retry-After") != "") != (c.status == 429) {
			t.Errorf("%s %s as %q: %s %q, want %d %q", c.method, c.path, c.key, resp.Status, body, c.status, c.body)
		}
	}
}

func TestBackendLearnsTheNameButNotTheKey(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Values(appHeader), r.Header.Values(keyHeader), r.Header.Get("X_App"), r.RequestURI)
	}))
	defer backend.Close()
	gateway := testkit.Must(newGateway(testkit.Must(load("")), testkit.Must(url.Parse(backend.URL)), log.New(t.Output(), "", 0)))

	r, w := httptest.NewRequest("GET", "/caf%C3%A9?q=1&ids=2;3", nil), httptest.NewRecorder()
	r.Header.Set(keyHeader, "demo-reports")
	r.Header.Set(appHeader, "storefront")
	r.Header.Set("X_App", "storefront")
	r.Header.Set("Connection", appHeader)
	gateway.ServeHTTP(w, r)
	if w.Body.String() != "[reports] []/caf%C3%A9?q=1&ids=2;3" {
		t.Errorf("the backend saw %q", w.Body)
	}
}

// get returns the status and the body of an answer to the demo's storefront.
func get(t *testing.T, address string) string {
	t.Helper()
	req := testkit.Must(http.NewRequestWithContext(t.Context(), "GET", address, nil))
	req.Header.Set(keyHeader, "demo-storefront")
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(resp.Body)
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, body)
}

func TestOwnBackend(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("fail") {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, r.RequestURI)
	}))
	defer backend.Close()
	address := start(t, backend.URL+"/api")
	for path, want := range map[string]string{"/products/7?q=1": "200 /api/products/7?q=1", "/admin": "403 ", "/products/7?fail": "502 "} {
		if got := get(t, address+path); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	for _, bad := range []string{"127.0.0.1:3000", "localhost:3000", "ftp://127.0.0.1", "http://", "http://me:secret@127.0.0.1"} {
		err := run(t.Context(), options{backend: bad, check: true}, io.Discard)
		if err == nil || !strings.Contains(err.Error(), "-backend must be") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestRedirectsStayBehindTheGateway(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.URL.Query().Get("to"))
		w.WriteHeader(http.StatusFound)
	}))
	defer backend.Close()
	gateway := testkit.Must(newGateway(testkit.Must(load("")), testkit.Must(url.Parse(backend.URL+"/api")), log.New(t.Output(), "", 0)))
	secure := strings.Replace(backend.URL, "http:", "https:", 1) + "/api/a"
	for location, want := range map[string]string{
		backend.URL + "/api/a%2Fb?q=1#top": "/a%2Fb?q=1#top",
		"/api/products/8":                  "/products/8",
		"8":                                "/products/8",
		"/apiary":                          "/apiary",
		"/api//other.test":                 "/api//other.test",
		"http://other.test/api/a":          "http://other.test/api/a",
		secure:                             secure,
	} {
		r, w := httptest.NewRequest("GET", "/products/7?to="+url.QueryEscape(location), nil), httptest.NewRecorder()
		r.Header.Set(keyHeader, "demo-storefront")
		gateway.ServeHTTP(w, r)
		if got := w.Header().Get("Location"); got != want {
			t.Errorf("%s became %q, want %s", location, got, want)
		}
	}
}

func TestSlowAnswerOutlastsTheTimeouts(t *testing.T) {
	const timeout = 100 * time.Millisecond
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * timeout)
		fmt.Fprint(w, "late")
	}))
	defer backend.Close()
	front := httptest.NewUnstartedServer(testkit.Must(newGateway(testkit.Must(load("")), testkit.Must(url.Parse(backend.URL)), log.New(t.Output(), "", 0))))
	front.Config.WriteTimeout = timeout
	front.Start()
	defer front.Close()
	if got := get(t, front.URL+"/products/7"); got != "200 late" {
		t.Errorf("got %q", got)
	}
}

func TestAddressInUse(t *testing.T) {
	l := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = l.Close() }()
	if err := run(t.Context(), options{addr: l.Addr().String()}, io.Discard); err == nil || !strings.Contains(err.Error(), "-addr") {
		t.Errorf("got %v", err)
	}
}
