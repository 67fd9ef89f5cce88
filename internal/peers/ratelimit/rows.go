// Package ratelimit compares marrow's limiters with golang.org/x/time/rate and
// with sethvargo/go-limiter.
package ratelimit

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sethvargo/go-limiter/memorystore"
	"golang.org/x/time/rate"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	single("allow; token bucket", false, plenty, bucket),
	single("allow; token bucket, denying", false, scarce, bucket),
	single("allow; token bucket, all cores", true, plenty, bucket),
	single("allow; sliding window", false, plenty, sliding),
	single("allow; sliding window, denying", false, scarce, sliding),
	single("allow; sliding window, all cores", true, plenty, sliding),
	{
		Package: "ratelimit", Work: "allow; 1M keys", Peer: "go-limiter",
		Size: 1_000_000, Other: 100_000, Ours: keyed(false, time.Hour, ours), Theirs: keyed(false, time.Hour, theirs), Agree: keyedAgree,
	},
	{
		Package: "ratelimit", Work: "allow; 1M mixed keys", Peer: "go-limiter",
		Size: 1_000_000, Ours: keyedOn(testkit.MixedKeys, false, time.Hour, ours), Theirs: keyedOn(testkit.MixedKeys, false, time.Hour, theirs), Agree: keyedAgree,
	},
	{
		Package: "ratelimit", Work: "allow; 1M keys, all cores", Peer: "go-limiter",
		Size: 1_000_000, Ours: keyed(true, time.Hour, ours), Theirs: keyed(true, time.Hour, theirs), Agree: keyedAgree,
	},
	{
		Package: "ratelimit", Work: "allow; 1M keys that refill between requests, which we sweep and the peer keeps", Peer: "go-limiter",
		Size: 1_000_000, Ours: keyed(false, time.Minute, ours), Theirs: keyed(false, time.Minute, theirs), Agree: keyedAgree,
	},
	{
		Package: "ratelimit", Work: "memory; 1M keys, without the keys' text", Peer: "go-limiter", Unit: "bytes",
		Size: 1_000_000, Other: 100_000, Rounds: 1, Ours: memory(ours), Theirs: memory(theirs), Agree: keyedAgree,
	},
}

// Limits for each 10 ms, under which every request passes, or next to none.
const (
	period = 10 * time.Millisecond
	plenty = 1_000_000
	scarce = 1
)

func bucket(n int) ratelimit.Policy  { return ratelimit.TokenBucket(n, period, n) }
func sliding(n int) ratelimit.Policy { return ratelimit.SlidingWindow(n, period) }

func single(work string, contend bool, limit int, policy func(int) ratelimit.Policy) measure.Row {
	round := func(calls int, allow func() bool) measure.Round {
		return timed(contend, calls, func(from, to int) (passed int) {
			for range to - from {
				if allow() {
					passed++
				}
			}
			return passed
		})
	}
	return measure.Row{
		Package: "ratelimit", Work: work, Peer: "x/time/rate", Size: 100_000,
		Ours: func(calls int) measure.Round { return round(calls, testkit.Must(ratelimit.New(policy(limit))).Allow) },
		Theirs: func(calls int) measure.Round {
			return round(calls, rate.NewLimiter(rate.Limit(float64(limit)/period.Seconds()), limit).Allow)
		},
		Agree: func(calls int) error { return singleAgree(calls, limit, policy(limit)) },
	}
}

// singleAgree gives both sides the same times: three requests at once, and then a
// pause in which either algorithm refills.
func singleAgree(calls, limit int, policy ratelimit.Policy) error {
	our := testkit.Must(ratelimit.New(policy))
	their := rate.NewLimiter(rate.Limit(float64(limit)/period.Seconds()), limit)
	ourAnswers, theirAnswers := make([]bool, calls), make([]bool, calls)
	start := time.Now()
	for i := range calls {
		now := start.Add(time.Duration(i/3) * (period + time.Microsecond))
		ourAnswers[i] = testkit.Must(our.TakeAt(now, 1)).Allowed
		theirAnswers[i] = their.AllowN(now, 1)
	}
	return measure.Same(ourAnswers, theirAnswers)
}

// timed times operations 0 to n, on one core or split between all.
func timed(contend bool, n int, work func(from, to int) int) measure.Round {
	if !contend {
		return measure.Timed(n, func() int { return work(0, n) })
	}
	results := make([]int, runtime.GOMAXPROCS(0))
	return measure.Timed(n, func() int {
		var wg sync.WaitGroup
		for i := range results {
			wg.Go(func() { results[i] = work(i*n/len(results), (i+1)*n/len(results)) })
		}
		wg.Wait()
		return slices.Max(results)
	})
}

// A keyedLimiter makes a limiter of 100 a period for each key.
type keyedLimiter func(per time.Duration) (allow func(key string) bool)

func ours(per time.Duration) func(string) bool {
	return testkit.Must(ratelimit.NewKeyed[string](0, ratelimit.TokenBucket(100, per, 100))).Allow
}

func theirs(per time.Duration) func(string) bool {
	// Its sweep is hours away, and the goroutine for it would keep the store alive.
	store := testkit.Must(memorystore.New(&memorystore.Config{Tokens: 100, Interval: per, DisablePurge: true}))
	return func(key string) bool {
		_, _, _, ok, err := store.Take(context.Background(), key)
		return ok && err == nil
	}
}

func filled(allow func(string) bool, keys []string) func(string) bool {
	for _, key := range keys {
		allow(key)
	}
	return allow
}

// keyedAgree asks for each key once, and for one in a thousand past its limit. Nothing
// refills in that time, so the peer's windows and our buckets must answer alike.
func keyedAgree(n int) error {
	keys := testkit.MixedKeys(1, n)
	answers := func(limiter keyedLimiter) (allowed []bool) {
		allow := limiter(1000 * time.Hour)
		for i, key := range keys {
			allowed = append(allowed, allow(key))
			if i%1000 == 0 {
				for range 110 {
					allowed = append(allowed, allow(key))
				}
			}
		}
		return allowed
	}
	return measure.Same(answers(ours), answers(theirs))
}

func keyed(contend bool, per time.Duration, limiter keyedLimiter) func(int) measure.Round {
	return keyedOn(testkit.Keys, contend, per, limiter)
}

func keyedOn(keys func(seed uint64, n int) []string, contend bool, per time.Duration, limiter keyedLimiter) func(int) measure.Round {
	return func(n int) measure.Round {
		// Requests bring their own copy of a key, in no particular order.
		allow, requests := filled(limiter(per), testkit.Shuffled(keys(1, n))), keys(1, n)
		part, start := n/10, 0 // each round takes the next tenth
		round := timed(contend, part, func(from, to int) (passed int) {
			for _, key := range requests[start+from : start+to] {
				if allow(key) {
					passed++
				}
			}
			return passed
		})
		return func() float64 {
			start = (start + part) % (10 * part)
			return round()
		}
	}
}

func memory(limiter keyedLimiter) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := testkit.Keys(1, n)
		return func() float64 {
			return testkit.Retained(func() func(string) bool { return filled(limiter(time.Hour), keys) }) / float64(n)
		}
	}
}
