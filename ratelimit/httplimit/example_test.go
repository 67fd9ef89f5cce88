package httplimit_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"time"

	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/httplimit"
)

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })

// Each client, behind a load balancer in 10.0.0.0/8, gets two requests a minute.
func Example() {
	limiter, err := ratelimit.NewKeyed[string](1_000_000, ratelimit.SlidingWindow(2, time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	limit, err := httplimit.New(httplimit.Local(limiter), httplimit.Config{
		Key: httplimit.ByAddress("X-Forwarded-For", netip.MustParsePrefix("10.0.0.0/8")),
	})
	if err != nil {
		log.Fatal(err)
	}
	handler := limit(hello)

	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(w.Code, "remaining:", w.Header().Get("RateLimit-Remaining"))
	}
	// Output:
	// 200 remaining: 1
	// 200 remaining: 0
	// 429 remaining: 0
}

// A function of your own gives each customer the limits of their plan.
func ExampleTakeFunc() {
	plan := func(perHour int) *ratelimit.Keyed[string] {
		limiter, err := ratelimit.NewKeyed[string](0, ratelimit.FixedWindow(perHour, time.Hour))
		if err != nil {
			log.Fatal(err)
		}
		return limiter
	}
	paying, free := map[string]*ratelimit.Keyed[string]{"acme": plan(5000)}, plan(60)

	take := func(_ context.Context, customer string, n int) (ratelimit.Decision, error) {
		if limiter, ok := paying[customer]; ok {
			return limiter.Take(customer, n)
		}
		return free.Take(customer, n)
	}
	// Authentication, in front of this, has checked the name.
	limit, err := httplimit.New(take, httplimit.Config{Key: func(r *http.Request) string { return r.Header.Get("Customer") }})
	if err != nil {
		log.Fatal(err)
	}

	for _, customer := range []string{"acme", "hobby"} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Customer", customer)
		limit(hello).ServeHTTP(w, r)
		fmt.Println(customer, w.Header().Get("RateLimit-Limit"))
	}
	// Output:
	// acme 5000
	// hobby 60
}

// An export costs as much as ten other calls, health checks are free, and a denial is JSON.
func ExampleConfig() {
	limiter, err := ratelimit.NewKeyed[string](1_000_000, ratelimit.FixedWindow(15, time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	limit, err := httplimit.New(httplimit.Local(limiter), httplimit.Config{
		Cost: func(r *http.Request) int {
			switch r.URL.Path {
			case "/healthz":
				return 0
			case "/export":
				return 10
			}
			return 1
		},
		Denied: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintln(w, `{"error": "slow down"}`)
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range []string{"/export", "/export", "/healthz"} {
		w := httptest.NewRecorder()
		limit(hello).ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Print(w.Code, " ", w.Body)
	}
	// Output:
	// 200 hello
	// 429 {"error": "slow down"}
	// 200 hello
}
