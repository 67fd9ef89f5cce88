package ratelimit_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/ratelimit"
)

// Each account may try to log in three times in any ten minutes.
func Example() {
	logins, err := ratelimit.NewKeyed[string](1_000_000, ratelimit.SlidingWindow(3, 10*time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	for _, user := range []string{"ann", "ann", "ann", "ann", "bob"} {
		fmt.Println(user, logins.Allow(user))
	}
	// Output:
	// ann true
	// ann true
	// ann true
	// ann false
	// bob true
}

// A fixed window lets nearly twice its limit through within two seconds, when
// they lie on both sides of its edge. A sliding window does not.
func ExampleSlidingWindow() {
	start := time.Now()
	aroundTheEdge := func(policy ratelimit.Policy) (passed int) {
		l, err := ratelimit.New(policy)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := l.TakeAt(start, 1); err != nil { // opens the window
			log.Fatal(err)
		}
		for _, at := range []time.Duration{59 * time.Second, 61 * time.Second} {
			for range 100 {
				if d, err := l.TakeAt(start.Add(at), 1); err == nil && d.Allowed {
					passed++
				}
			}
		}
		return passed
	}
	fmt.Println("fixed:", aroundTheEdge(ratelimit.FixedWindow(100, time.Minute)))
	fmt.Println("sliding:", aroundTheEdge(ratelimit.SlidingWindow(100, time.Minute)))
	// Output:
	// fixed: 199
	// sliding: 100
}

// Of stacked policies, a decision describes the one with least left.
func ExampleDecision() {
	l, err := ratelimit.New(ratelimit.TokenBucket(10, time.Second, 10), ratelimit.FixedWindow(15, time.Hour))
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	for _, at := range []time.Duration{0, time.Second} {
		d, err := l.TakeAt(start.Add(at), 8)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", d)
	}
	// Output:
	// {Allowed:true Limit:10 Remaining:2 RetryAfter:0s ResetAfter:800ms}
	// {Allowed:false Limit:15 Remaining:7 RetryAfter:59m59s ResetAfter:59m59s}
}

// A crawler paces its fetches from each host.
func ExampleKeyed_Wait() {
	hosts, err := ratelimit.NewKeyed[string](0, ratelimit.TokenBucket(1, time.Second, 1))
	if err != nil {
		log.Fatal(err)
	}
	for _, host := range []string{"a.example", "b.example"} {
		if err := hosts.Wait(context.Background(), host, 1); err != nil {
			log.Fatal(err)
		}
		fmt.Println("fetch from", host)
	}
	// Output:
	// fetch from a.example
	// fetch from b.example
}

// The cost of a call to a language model is known only afterwards. Reserve the most
// that it may be, so that calls at the same time cannot overspend, and then settle.
func ExampleKeyed_Adjust_reserve() {
	tokens, err := ratelimit.NewKeyed[string](0, ratelimit.FixedWindow(10_000, 24*time.Hour))
	if err != nil {
		log.Fatal(err)
	}
	const reserved = 4000
	for _, actual := range []int{1200, 4500, 700, 100} {
		d, err := tokens.Take("acme", reserved)
		if err != nil {
			log.Fatal(err)
		}
		if !d.Allowed {
			fmt.Println("denied with", d.Remaining, "left")
			continue
		}
		// The call is made here, and turns out to cost actual.
		if err := tokens.Adjust("acme", actual-reserved); err != nil {
			log.Fatal(err)
		}
		fmt.Println(tokens.Peek("acme")[0].Remaining, "left")
	}
	// Output:
	// 8800 left
	// 4300 left
	// 3600 left
	// denied with 3600 left
}

// A login limit that counts only failures. Each attempt pays before the password is
// checked, and a success gets that back. Looking first and paying after a failure
// would let any number of simultaneous guesses through.
func ExampleKeyed_Adjust_login() {
	failures, err := ratelimit.NewKeyed[string](1_000_000, ratelimit.SlidingWindow(5, 15*time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	var checked atomic.Int32
	login := func(user, password string) bool {
		if !failures.Allow(user) {
			return false
		}
		checked.Add(1)
		if password != "correct horse" {
			return false
		}
		if err := failures.Adjust(user, -1); err != nil {
			log.Print(err)
		}
		return true
	}

	for range 10 {
		login("ann", "correct horse")
	}
	fmt.Println("good logins checked:", checked.Swap(0))

	var attempts sync.WaitGroup
	for range 50 {
		attempts.Go(func() { login("ann", "guess") })
	}
	attempts.Wait()
	fmt.Println("guesses checked:", checked.Load())
	// Output:
	// good logins checked: 10
	// guesses checked: 5
}

// A plan is raised, and the month's count stays.
func ExampleKeyed_SetPolicies() {
	const month = 30 * 24 * time.Hour
	calls, err := ratelimit.NewKeyed[string](0, ratelimit.FixedWindow(1000, month))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := calls.Take("acme", 900); err != nil {
		log.Fatal(err)
	}
	if err := calls.SetPolicies(ratelimit.TokenBucket(10, time.Second, 10), ratelimit.FixedWindow(2000, month)); err != nil {
		log.Fatal(err)
	}
	for _, d := range calls.Peek("acme") {
		fmt.Println(d.Remaining, "of", d.Limit)
	}
	// Output:
	// 10 of 10
	// 1100 of 2000
}
