package ratelimit

import (
	"math"
	"math/big"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

const (
	fixed   = rule.Fixed
	sliding = rule.Sliding
	bucket  = rule.Bucket
)

// A spec is a policy's parameters in the open.
type spec struct {
	Kind         rule.Kind
	Limit, Burst int
	Period       time.Duration
}

type grant struct {
	at time.Duration
	n  int
}

// left works out what s has left at a time from the whole history, by the
// definition of each algorithm.
func (s spec) left(history []grant, now time.Duration) int {
	used := 0
	switch s.Kind {
	case sliding:
		for _, g := range history {
			if now-g.at < s.Period {
				used += g.n
			}
		}
	case fixed:
		var opened time.Duration
		for _, g := range append(slices.Clip(history), grant{at: now}) {
			if used == 0 || g.at-opened >= s.Period {
				opened, used = g.at, 0
			}
			used += g.n
		}
	case bucket:
		// The tightest of the bounds "burst + rate × time" from each grant on.
		left, spent := big.NewInt(int64(s.Burst)), new(big.Int)
		for _, g := range slices.Backward(history) {
			spent.Add(spent, big.NewInt(int64(g.n)))
			bound := new(big.Int).Mul(big.NewInt(int64(now-g.at)), big.NewInt(int64(s.Limit)))
			bound.Div(bound, big.NewInt(int64(s.Period))).Add(bound, big.NewInt(int64(s.Burst))).Sub(bound, spent)
			if bound.Cmp(left) < 0 {
				left = bound
			}
		}
		return int(left.Int64())
	}
	return s.Burst - used
}

// A model judges decisions against the history of one client.
type model struct {
	specs   []spec
	history []grant
}

func (m *model) least(now time.Duration) int {
	least := math.MaxInt
	for _, s := range m.specs {
		least = min(least, s.left(m.history, now))
	}
	return least
}

// turns reports whether the condition first holds exactly wait after clock. Time
// stands still until now, and waits beyond the end of Duration are not followed.
func turns(clock, now, wait time.Duration, holds func(time.Duration) bool) bool {
	if wait == 0 || holds(now) {
		return wait == 0 && holds(now)
	}
	if wait >= math.MaxInt64-max(clock, 0) {
		return !holds(math.MaxInt64 / 2)
	}
	return clock+wait > now && holds(clock+wait) && !holds(clock+wait-1)
}

func (m *model) judge(t rapid.TB, clock time.Duration, n int, d Decision) {
	now := clock
	if len(m.history) > 0 {
		now = max(now, m.history[len(m.history)-1].at)
	}
	if d.Allowed != (m.least(now) >= n) {
		t.Fatalf("%+v for a cost of %d with %d left", d, n, m.least(now))
	}
	if d.Allowed && n > 0 {
		m.history = append(m.history, grant{now, n})
	}
	if !turns(clock, now, d.RetryAfter, func(at time.Duration) bool { return d.Allowed || m.least(at) >= n }) {
		t.Fatalf("%+v: RetryAfter is not the shortest wait", d)
	}
	if d.Remaining != m.least(now) || !slices.ContainsFunc(m.specs, func(s spec) bool {
		return s.Burst == d.Limit && s.left(m.history, now) == d.Remaining &&
			turns(clock, now, d.ResetAfter, func(at time.Duration) bool { return s.left(m.history, at) == s.Burst })
	}) {
		t.Fatalf("%+v describes no policy with the least left, %d", d, m.least(now))
	}
}

var (
	counts  = rapid.OneOf(rapid.IntRange(1, 5), rapid.IntRange(1, 30), rapid.SampledFrom([]int{999_983, math.MaxInt - 1, math.MaxInt}))
	periods = rapid.SampledFrom([]time.Duration{time.Second, 1, 7, 100, time.Minute, time.Hour + 1, math.MaxInt64})
	anySpec = rapid.Custom(func(t *rapid.T) spec {
		s := spec{rapid.SampledFrom([]rule.Kind{bucket, sliding, fixed}).Draw(t, "kind"), counts.Draw(t, "limit"), 0, periods.Draw(t, "period")}
		s.Burst = s.Limit
		if s.Kind == bucket {
			s.Burst = counts.Draw(t, "burst")
		}
		return s
	})
	anyStack = rapid.OneOf(rapid.SliceOfN(anySpec, 1, 1), rapid.SliceOfN(anySpec, 2, 3))
)

func policiesOf(specs []spec) (policies []Policy) {
	for _, s := range specs {
		policies = append(policies, Policy{rule.NewParams(s.Kind, s.Limit, s.Period, s.Burst)})
	}
	return policies
}

// drawStep favours the moments at which the last decision changes.
func drawStep(t *rapid.T, last Decision) time.Duration {
	step := rapid.SampledFrom([]time.Duration{
		0, 0, 1, 3, 2 * time.Second, last.RetryAfter, last.RetryAfter - 1, last.ResetAfter / 3, last.ResetAfter - 1, last.ResetAfter,
	}).Draw(t, "step")
	return min(max(step, 0), 365*24*time.Hour)
}

func drawCost(t *rapid.T, most int) int {
	return rapid.SampledFrom([]int{1, 1, 1, 1, 0, min(2, most), most / 3, most/2 + 1, most}).Draw(t, "n")
}

func TestLimiterModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		m := model{specs: anyStack.Draw(t, "policies")}
		l := testkit.Must(New(policiesOf(m.specs)...))
		start := rapid.SampledFrom([]time.Time{time.Now(), {}, time.Unix(0, 0)}).Draw(t, "start")
		var clock time.Duration
		var d Decision
		for range testkit.Size(60, 20) {
			step := drawStep(t, d)
			if rapid.IntRange(0, 7).Draw(t, "back") == 7 {
				step = -min(step, clock)
			}
			clock += step
			n := drawCost(t, l.ledger.MaxCost)
			d = testkit.Must(l.TakeAt(start.Add(clock), n))
			m.judge(t, clock, n, d)
		}
	})
}

// Allow has a path of its own, and hands its state back and forth with Take.
func TestAllowAgreesWithTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := testkit.Rand(1)
		for _, s := range []spec{
			{bucket, 10, 3, time.Second}, {bucket, 3, 2, time.Second}, {bucket, 7, 1, 100}, {bucket, 1, 3, math.MaxInt64},
			{bucket, math.MaxInt32, 2, 1 << 60}, // outgrows one word after four seconds
			{bucket, math.MaxInt, math.MaxInt, time.Hour}, {sliding, 3, 3, time.Second}, {fixed, 3, 3, time.Second},
		} {
			policies := policiesOf([]spec{s})
			mixed, keyed, plain := testkit.Must(New(policies...)), testkit.Must(NewKeyed[int](0, policies...)), testkit.Must(New(policies...))
			for range 500 {
				want := testkit.Must(plain.Take(1))
				if r.IntN(8) == 0 {
					if got := testkit.Must(mixed.Take(1)); got != want {
						t.Fatalf("%v: Take = %+v, want %+v", s, got, want)
					}
				} else if mixed.Allow() != want.Allowed {
					t.Fatalf("%v: Allow differs from %+v", s, want)
				}
				if keyed.Allow(0) != want.Allowed {
					t.Fatalf("%v: Keyed.Allow differs from %+v", s, want)
				}
				time.Sleep(min(time.Hour, []time.Duration{0, 0, 1, want.RetryAfter - 1, want.RetryAfter, want.ResetAfter}[r.IntN(6)]))
			}
		}
	})
}

// The promises as a user would state them, with no model of the algorithm.
func TestBoundsOverRandomArrivals(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		n, burst := rapid.IntRange(1, 100).Draw(t, "limit"), rapid.IntRange(1, 20).Draw(t, "burst")
		const period = time.Second
		r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		for _, c := range []struct {
			policy Policy
			bound  func(span time.Duration) int
		}{
			{SlidingWindow(n, period), func(span time.Duration) int { return n * int(span/period+1) }},
			{FixedWindow(n, period), func(span time.Duration) int { return n * int(span/period+2) }},
			{TokenBucket(n, period, burst), func(span time.Duration) int { return burst + int(span*time.Duration(n)/period) }},
		} {
			l := testkit.Must(New(c.policy))
			var passed []time.Duration
			var clock time.Duration
			for range testkit.Size(400, 100) {
				clock += time.Duration(r.ExpFloat64() * float64(period) / float64(2*n))
				if r.IntN(100) == 0 {
					clock += time.Duration(r.Int64N(int64(2 * period)))
				}
				if !testkit.Must(l.TakeAt(l.origin.Add(clock), 1)).Allowed {
					continue
				}
				passed = append(passed, clock)
				for i, from := range passed {
					if len(passed)-i > c.bound(clock-from) {
						t.Fatalf("%v let %d pass in %v", c.policy, len(passed)-i, clock-from)
					}
				}
			}
		}
	})
}
