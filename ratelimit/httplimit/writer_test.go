package httplimit

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

// listen serves next on loopback behind a limiter that always has 9 of 10 left.
func listen(t *testing.T, next http.Handler) string {
	take := func(context.Context, string, int) (ratelimit.Decision, error) {
		return ratelimit.Decision{Allowed: true, Limit: 10, Remaining: 9, ResetAfter: time.Minute}, nil
	}
	server := httptest.NewServer(testkit.Must(New(take, Config{}))(next))
	t.Cleanup(server.Close)
	return server.URL
}

const ours = " [10] [9] [60] []"

func proxyTo(t *testing.T, backend http.HandlerFunc) http.Handler {
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	return httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(server.URL)))
}

// post sends a request with headers given as name and value, and hands over the response.
func post(t *testing.T, address string, headers []string, use func(*http.Response)) {
	t.Helper()
	r := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader("body")))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	use(response)
	if err := response.Body.Close(); err != nil {
		t.Error(err)
	}
}

func TestBehindAReverseProxy(t *testing.T) {
	for _, c := range []struct {
		status                         int
		limit, remaining, reset, retry string // the backend's
		want                           string
	}{
		{200, "", "", "", "", "200" + ours},
		{200, "100", "50", "5", "", "200" + ours},
		{200, "100", "3", "5", "", "200 [100] [3] [5] []"},
		{200, "100", "9", "5", "", "200" + ours},
		{200, "100", "9", "99", "", "200 [100] [9] [99] []"},
		{200, "100", "many", "5", "", "200" + ours},
		{200, "", "", "5", "", "200" + ours},
		{200, "", "3", "", "", "200 [10] [3] [60] []"},
		{429, "100", "20", "50", "7", "429 [100] [20] [7] [7]"},
		{429, "", "", "", "7", "429 [10] [9] [7] [7]"},
	} {
		address := listen(t, proxyTo(t, func(w http.ResponseWriter, r *http.Request) {
			testkit.Must(io.Copy(io.Discard, r.Body)) // which sends the 100 Continue
			for name, value := range map[string]string{limitHeader: c.limit, remainingHeader: c.remaining, resetHeader: c.reset, retryAfterHeader: c.retry} {
				if value != "" {
					w.Header().Set(name, value)
				}
			}
			w.WriteHeader(c.status)
		}))
		for _, headers := range [][]string{nil, {"Expect", "100-continue"}} {
			post(t, address, headers, func(r *http.Response) {
				if got := summary(r.StatusCode, r.Header); got != c.want {
					t.Errorf("%+v with %v: got %s", c, headers, got)
				}
			})
		}
	}
}

func TestEveryWayToAnswerGetsTheHeaders(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter){
		"nothing":   func(http.ResponseWriter) {},
		"write":     func(w http.ResponseWriter) { fmt.Fprint(w, "x") },
		"read from": func(w http.ResponseWriter) { testkit.Must(w.(io.ReaderFrom).ReadFrom(strings.NewReader("x"))) },
		"flush":     func(w http.ResponseWriter) { w.(http.Flusher).Flush() },
		"own spelling": func(w http.ResponseWriter) {
			w.Header()[draftSpellings[1][0]] = []string{"77"}
		},
	} {
		address := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusEarlyHints)
			clear(w.Header())
			answer(w)
		}))
		post(t, address, nil, func(r *http.Response) {
			if got := summary(r.StatusCode, r.Header); got != "200"+ours {
				t.Errorf("%s: got %s", name, got)
			}
		})
	}
}

func TestFlushReachesTheClient(t *testing.T) {
	received := make(chan struct{})
	address := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		controller := http.NewResponseController(w)
		if err := controller.SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Error(err)
		}
		fmt.Fprint(w, "first")
		if err := controller.Flush(); err != nil {
			t.Error(err)
		}
		select {
		case <-received:
		case <-time.After(10 * time.Second):
			t.Error("the client got nothing while the handler ran")
		}
	}))
	post(t, address, nil, func(r *http.Response) {
		testkit.Must(io.ReadFull(r.Body, make([]byte, len("first"))))
		close(received)
	})
}

func TestUpgradeThroughAReverseProxy(t *testing.T) {
	address := listen(t, proxyTo(t, func(w http.ResponseWriter, r *http.Request) {
		testkit.Must(io.Copy(io.Discard, r.Body))
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: greeting\r\n",
			"RateLimit-Limit: 5\r\nRateLimit-Remaining: 4\r\nRateLimit-Reset: 3\r\n\r\nhello")
		if err := conn.Close(); err != nil {
			t.Error(err)
		}
	}))
	post(t, address, []string{"Connection", "Upgrade", "Upgrade", "greeting"}, func(r *http.Response) {
		greeting := make([]byte, len("hello"))
		testkit.Must(io.ReadFull(r.Body, greeting))
		if got := summary(r.StatusCode, r.Header); got != "101 [5] [4] [3] []" || string(greeting) != "hello" {
			t.Errorf("got %s and %q", got, greeting)
		}
	})
}
