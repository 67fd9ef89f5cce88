package httplimit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

var teapot = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })

func perMinute(n int) *ratelimit.Keyed[string] {
	return testkit.Must(ratelimit.NewKeyed[string](0, ratelimit.FixedWindow(n, time.Minute)))
}

// summary gives the status, the three RateLimit headers and Retry-After.
func summary(status int, header http.Header) string {
	return fmt.Sprint(status, header.Values("RateLimit-Limit"), header.Values("RateLimit-Remaining"), header.Values("RateLimit-Reset"), header.Values("Retry-After"))
}

func expect(ctx context.Context, t *testing.T, h http.Handler, from, want string) {
	t.Helper()
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	r.RemoteAddr = from
	h.ServeHTTP(w, r)
	if got := summary(w.Code, w.Header()); got != want {
		t.Errorf("from %s: got %s, want %s", from, got, want)
	}
}

func TestResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, ctx := testkit.Must(New(Local(perMinute(2)), Config{}))(teapot), t.Context()
		expect(ctx, t, h, "192.0.2.1:1", "418 [2] [1] [60] []")
		expect(ctx, t, h, "192.0.2.1:2", "418 [2] [0] [60] []")
		time.Sleep(20 * time.Second)
		expect(ctx, t, h, "192.0.2.1:3", "429 [2] [0] [40] [40]")
		expect(ctx, t, h, "192.0.2.2:3", "418 [2] [1] [60] []")
		time.Sleep(40*time.Second - 106*time.Millisecond)
		expect(ctx, t, h, "192.0.2.1:4", "429 [2] [0] [1] [1]")
		time.Sleep(time.Second)
		expect(ctx, t, h, "192.0.2.1:5", "418 [2] [1] [60] []")
	})
}

func TestWaitsRoundUp(t *testing.T) {
	for wait, want := range map[time.Duration]string{0: "1", 1: "1", time.Second: "1", time.Second + 1: "2", math.MaxInt64: "9223372037"} {
		h := testkit.Must(New(func(context.Context, string, int) (ratelimit.Decision, error) {
			return ratelimit.Decision{Limit: 1, RetryAfter: wait}, nil
		}, Config{}))(teapot)
		expect(t.Context(), t, h, "", "429 [1] [0] ["+want+"] ["+want+"]")
	}
}

func TestOwnKeyAndNesting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		everyone := testkit.Must(New(Local(perMinute(3)), Config{Key: func(*http.Request) string { return "" }}))
		h, ctx := everyone(testkit.Must(New(Local(perMinute(2)), Config{}))(teapot)), t.Context()
		expect(ctx, t, h, "192.0.2.1:1", "418 [2] [1] [60] []")
		expect(ctx, t, h, "192.0.2.2:1", "418 [2] [1] [60] []")
		expect(ctx, t, h, "192.0.2.3:1", "418 [3] [0] [60] []")
		expect(ctx, t, h, "192.0.2.4:1", "429 [3] [0] [60] [60]")
	})
}

func TestHeadersOfForeignMiddleware(t *testing.T) {
	h := testkit.Must(New(Local(perMinute(9)), Config{}))(teapot)
	expect(t.Context(), t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		quota{"3", "2", "1"}.writeTo(w.Header())
		h.ServeHTTP(w, r)
	}), "192.0.2.1:1", "418 [3] [2] [1] []")
}

func TestStoreFails(t *testing.T) {
	const refused = "503 [] [] [] [1]"
	hang := func(ctx context.Context, _ string, _ int) (ratelimit.Decision, error) {
		<-ctx.Done()
		return ratelimit.Decision{Allowed: true}, ctx.Err()
	}
	for choice, want := range map[Failure][2]string{
		Refuse:     {refused, refused},
		LetThrough: {"418 [] [] [] []", "418 [] [] [] []"},
		FallBack:   {"418 [1] [0] [60] []", "429 [1] [0] [59] [59]"},
	} {
		synctest.Test(t, func(t *testing.T) {
			reports, start := 0, time.Now()
			c := Config{OnFailure: choice, Report: func(_ *http.Request, err error) {
				if errors.Is(err, context.DeadlineExceeded) {
					reports++
				}
			}}
			if choice == FallBack {
				c.Fallback = perMinute(1)
			}
			h := testkit.Must(New(hang, c))(teapot)
			hungUp, cancel := context.WithCancel(t.Context())
			cancel()
			expect(hungUp, t, h, "192.0.2.1:1", refused)
			expect(t.Context(), t, h, "192.0.2.1:1", want[0])
			expect(t.Context(), t, h, "192.0.2.1:1", want[1])
			if reports != 2 || time.Since(start) != 2*time.Second {
				t.Errorf("choice %d: %d reports after %v", choice, reports, time.Since(start))
			}
		})
	}
}

func TestResetOfADenialIsRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := testkit.Must(ratelimit.NewKeyed[string](0, ratelimit.TokenBucket(2, time.Minute, 2)))
		h := testkit.Must(New(Local(l), Config{}))(teapot)
		for _, want := range []string{"418 [2] [1] [30] []", "418 [2] [0] [60] []", "429 [2] [0] [30] [30]"} {
			expect(t.Context(), t, h, "192.0.2.1:1", want)
		}
	})
}

// No cost may count as a failure of the store, or LetThrough would pass it.
func TestCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cost int
		c := Config{Cost: func(*http.Request) int { return cost }, OnFailure: LetThrough}
		h := testkit.Must(New(Local(perMinute(5)), c))(teapot)
		for _, step := range []struct {
			cost int
			want string
		}{
			{3, "418 [5] [2] [60] []"}, {3, "429 [5] [2] [60] [60]"}, {6, "429 [] [] [] []"}, {-1, "500 [] [] [] []"},
			{2, "418 [5] [0] [60] []"}, {0, "418 [] [] [] []"},
		} {
			cost = step.cost
			expect(t.Context(), t, h, "192.0.2.1:1", step.want)
		}

		down := func(context.Context, string, int) (ratelimit.Decision, error) { return ratelimit.Decision{}, io.EOF }
		c.OnFailure, c.Fallback = FallBack, perMinute(3)
		h = testkit.Must(New(down, c))(teapot)
		for n, want := range map[int]string{0: "418 [] [] [] []", 2: "418 [3] [1] [60] []", 4: "429 [] [] [] []"} {
			cost = n
			expect(t.Context(), t, h, "192.0.2.1:1", want)
		}
	})
}

func TestDenied(t *testing.T) {
	for want, denied := range map[string]http.HandlerFunc{
		"429 [1] [0] [60] [60]": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "wait ", w.Header().Get("Retry-After")) },
		"429 [1] [0] [90] [90]": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Retry-After", "90") },
		"402 [1] [0] [60] [60]": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusPaymentRequired) },
	} {
		synctest.Test(t, func(t *testing.T) {
			h := testkit.Must(New(Local(perMinute(1)), Config{Denied: denied}))(teapot)
			expect(t.Context(), t, h, "192.0.2.1:1", "418 [1] [0] [60] []")
			expect(t.Context(), t, h, "192.0.2.1:1", want)
		})
	}
}

func TestBadConfig(t *testing.T) {
	for _, c := range []Config{{Timeout: -1}, {OnFailure: -1}, {OnFailure: 3}, {OnFailure: FallBack}, {Fallback: perMinute(1)}} {
		if _, err := New(Local(perMinute(1)), c); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
	if _, err := New(nil, Config{}); !errors.Is(err, ErrInvalid) {
		t.Errorf("no limiter gave %v", err)
	}
}

func BenchmarkMiddleware(b *testing.B) {
	h := testkit.Must(New(Local(perMinute(math.MaxInt)), Config{}))(teapot)
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	b.ReportAllocs()
	for b.Loop() {
		clear(w.Header())
		h.ServeHTTP(w, r)
	}
}
