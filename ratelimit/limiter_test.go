package ratelimit

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

const year = 365 * 24 * time.Hour

// each returns the three policies with the same limit.
func each(n int, period time.Duration) []Policy {
	return []Policy{FixedWindow(n, period), SlidingWindow(n, period), TokenBucket(n, period, n)}
}

func at(l *Limiter, offset time.Duration, n int) Decision {
	return testkit.Must(l.TakeAt(l.origin.Add(offset), n))
}

func TestBadPolicies(t *testing.T) {
	good := FixedWindow(1, time.Second)
	bad := [][]Policy{nil, {{}}, slices.Repeat([]Policy{good}, 65), {TokenBucket(0, time.Second, 1)}, {TokenBucket(1, time.Second, 0)}}
	for _, p := range slices.Concat(each(0, time.Second), each(-1, time.Second), each(1, 0), each(1, -1)) {
		bad = append(bad, []Policy{good, p})
	}
	l, keyed := testkit.Must(New(good)), testkit.Must(NewKeyed[int](0, good))
	for _, policies := range bad {
		_, err := New(policies...)
		_, keyedErr := NewKeyed[int](0, policies...)
		for _, err := range []error{err, keyedErr, l.SetPolicies(policies...), keyed.SetPolicies(policies...)} {
			if !errors.Is(err, ErrInvalid) {
				t.Errorf("%v gave %v", policies, err)
			}
		}
	}
	if l.Peek()[0].Limit != 1 || keyed.Peek(0)[0].Limit != 1 {
		t.Error("bad policies changed a limiter")
	}
	if _, err := NewKeyed[int](-1, good); !errors.Is(err, ErrInvalid) {
		t.Errorf("a negative cap gave %v", err)
	}
}

func TestBadCostsSpendNothing(t *testing.T) {
	for _, p := range each(5, year) {
		l, keyed := testkit.Must(New(FixedWindow(9, year), p)), testkit.Must(NewKeyed[int](0, p))
		testkit.Must(l.Take(2))
		for n, want := range map[int]error{6: ErrTooLarge, math.MaxInt: ErrTooLarge, -1: ErrInvalid, math.MinInt: ErrInvalid} {
			d, err := l.Take(n)
			_, atErr := l.TakeAt(time.Now(), n)
			_, keyedErr := keyed.Take(0, n)
			for _, err := range []error{err, atErr, keyedErr, l.Wait(t.Context(), n), keyed.Wait(t.Context(), 0, n)} {
				if !errors.Is(err, want) || d != (Decision{}) {
					t.Errorf("%v: a cost of %d gave %+v, %v", p, n, d, err)
				}
			}
		}
		if d := testkit.Must(l.Take(0)); d.Remaining != 3 || keyed.Len() != 0 {
			t.Errorf("%v: afterwards %+v, and %d keys", p, d, keyed.Len())
		}
	}
}

func TestFractionsOfATokenAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, passed := testkit.Must(New(TokenBucket(1, time.Second, 1))), 0
		for range 101 {
			if l.Allow() {
				passed++
			}
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(time.Hour)
		if passed != 11 || !l.Allow() || l.Allow() {
			t.Errorf("%d passed, want 11, and then one after an idle hour", passed)
		}
	})
	// A third of a second is no whole number of nanoseconds.
	l := testkit.Must(New(TokenBucket(3, time.Second, 3e9/2)))
	at(l, 0, 3e9/2)
	if before, after := at(l, 1e8*time.Second-1, 0), at(l, 1e8*time.Second, 0); before.Remaining != 3e8-1 || after.Remaining != 3e8 {
		t.Errorf("after three years: %+v, then %+v", before, after)
	}
}

func TestClockStepsBack(t *testing.T) {
	now := time.Now()
	for _, p := range each(1, time.Second) {
		for _, earlier := range []time.Time{now.Add(-10 * time.Second), time.Unix(0, 0), {}, time.Unix(-1<<40, 0)} {
			l := testkit.Must(New(p))
			for i, when := range []time.Time{now, earlier, now, earlier, now} {
				if d := testkit.Must(l.TakeAt(when, 1)); d.Allowed != (i == 0) || d.ResetAfter < time.Second {
					t.Errorf("%v: request %d, at %v: %+v", p, i, when, d)
				}
			}
			far := time.Unix(1<<40, 0)
			if !testkit.Must(l.TakeAt(far, 1)).Allowed || testkit.Must(l.TakeAt(far, 1)).Allowed || l.Allow() {
				t.Errorf("%v: the far future did not give exactly one more", p)
			}
		}
	}
}

func TestDeniedRequestsSpendNothing(t *testing.T) {
	l := testkit.Must(New(SlidingWindow(2, 4*time.Second)))
	var passed []int
	for s := range 12 {
		if at(l, time.Duration(s)*time.Second, 1).Allowed {
			passed = append(passed, s)
		}
	}
	if want := []int{0, 1, 4, 5, 8, 9}; !slices.Equal(passed, want) {
		t.Errorf("passed at %v, want %v", passed, want)
	}
}

func TestRetryAfterCountsFromNow(t *testing.T) {
	for i, want := range []time.Duration{40 * time.Second, 40 * time.Second, 10 * time.Second} {
		l := testkit.Must(New(each(10, time.Minute)[i]))
		at(l, 0, 10)
		if d := at(l, 20*time.Second, 5); d.RetryAfter != want || at(l, 20*time.Second+want-1, 5).Allowed || !at(l, 20*time.Second+want, 5).Allowed {
			t.Errorf("policy %d: %+v, want a wait of exactly %v", i, d, want)
		}
	}
}

func TestStackIsAllOrNothing(t *testing.T) {
	for _, hourly := range each(5, time.Hour) {
		l := testkit.Must(New(hourly, FixedWindow(1, time.Second)))
		for i := range 10 {
			if d := at(l, 0, 1); d.Allowed != (i == 0) || d.Limit != 1 {
				t.Errorf("%v: request %d: %+v", hourly, i, d)
			}
		}
		for s := range 5 {
			d := at(l, time.Duration(s+1)*time.Second, 1)
			if d.Allowed != (s < 4) || s >= 3 && d.Limit != 5 {
				t.Errorf("%v: after %d s: %+v", hourly, s+1, d)
			}
		}
	}
}

func TestSlidingMemoryFollowsUse(t *testing.T) {
	l := testkit.Must(New(SlidingWindow(math.MaxInt, time.Second)))
	log := &l.ledger.rings[0]
	for range 100 {
		at(l, 0, 1<<20)
	}
	if len(log.stamps) != 1 {
		t.Errorf("one instant takes %d stamps", len(log.stamps))
	}
	for i := range 1000 {
		at(l, time.Duration(i), 1)
	}
	busy := len(log.stamps)
	at(l, time.Second+996, 1)
	d := at(l, time.Second+999, 1)
	if busy != 1024 || len(log.stamps) > 8 || d.Remaining != math.MaxInt-2 {
		t.Errorf("%d stamps when busy, then %d and %+v", busy, len(log.stamps), d)
	}
}

// The clock is real, so callers read it in one order and spend in another.
func TestConcurrentCallersGetExactlyTheLimit(t *testing.T) {
	const callers, calls = 8, 250
	for _, n := range []int{callers * calls, 700} {
		for _, p := range append(each(n, 100*year), TokenBucket(1, time.Hour, n)) {
			l, keyed := testkit.Must(New(p)), testkit.Must(NewKeyed[int](0, p))
			for i, allow := range []func(int) bool{
				func(call int) bool {
					return call%50 != 49 && l.Allow() || call%50 == 49 && testkit.Must(l.Take(1)).Allowed
				},
				func(int) bool { return keyed.Allow(0) },
			} {
				var passed atomic.Int32
				var wg sync.WaitGroup
				for range callers {
					wg.Go(func() {
						for call := range calls {
							if allow(call) {
								passed.Add(1)
							}
						}
					})
				}
				wg.Wait()
				if int(passed.Load()) != n {
					t.Errorf("%v, limiter %d: %d passed", p, i, passed.Load())
				}
			}
		}
	}
}

func TestNoAllocations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, p := range each(1000, time.Hour) {
			l, keyed := testkit.Must(New(p)), testkit.Must(NewKeyed[string](0, p))
			if n := testing.AllocsPerRun(500, func() {
				l.Allow()
				keyed.Allow("k")
				testkit.Must(l.Take(2))
				testkit.Must(keyed.Take("k", 2))
			}); n != 0 {
				t.Errorf("%v: %v allocations", p, n)
			}
		}
	})
}

// SetPolicies happens at the clock's time, which means nothing to a replay.
func TestSetPoliciesDuringReplay(t *testing.T) {
	before, after, then := TokenBucket(10, time.Hour, 10), TokenBucket(20, time.Hour, 20), time.Unix(1e9, 0)
	l, keyed := testkit.Must(New(before)), testkit.Must(NewKeyed[int](0, before))
	testkit.Must(l.TakeAt(then, 10))
	testkit.Must(keyed.TakeAt(0, then, 10))
	must(t, errors.Join(l.SetPolicies(after), keyed.SetPolicies(after)))
	want := Decision{Allowed: true, Limit: 20, Remaining: 10, ResetAfter: 30 * time.Minute}
	if got, gotKeyed := testkit.Must(l.TakeAt(then, 0)), testkit.Must(keyed.TakeAt(0, then, 0)); got != want || gotKeyed != want {
		t.Errorf("got %+v and %+v, want %+v", got, gotKeyed, want)
	}
}

func TestOneWindowCarriesOverToTwo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := testkit.Must(New(SlidingWindow(9, 4*time.Second)))
		for i := range 12 {
			if i == 4 {
				must(t, l.SetPolicies(SlidingWindow(9, 4*time.Second), SlidingWindow(7, 4*time.Second)))
			}
			l.Allow()
			if d := l.Peek(); i >= 4 && (d[0].Remaining != 5 || d[1].Remaining != 3) {
				t.Fatalf("after %d s: %+v", i, d)
			}
			time.Sleep(time.Second)
		}
	})
}

// Allow runs without the lock while the policies change under it.
func TestSetPoliciesLosesNoRequest(t *testing.T) {
	const limit = 20_000
	l := testkit.Must(New(TokenBucket(1, year, limit)))
	var passed atomic.Int32
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range limit / 2 {
				if l.Allow() {
					passed.Add(1)
				}
				if i%50 == 0 && l.SetPolicies(TokenBucket(1+i%7, year, limit)) != nil {
					t.Error("SetPolicies failed")
				}
			}
		})
	}
	wg.Wait()
	if passed.Load() != limit {
		t.Errorf("%d passed, want %d", passed.Load(), limit)
	}
}

func TestPrintingAndJSON(t *testing.T) {
	p := TokenBucket(10, time.Second, 20)
	keyed := testkit.Must(NewKeyed[string](0, p))
	keyed.Allow("secret")
	for want, v := range map[string]any{
		"TokenBucket(10, 1s, 20)":       &p,
		"ratelimit.Limiter{3 policies}": testkit.Must(New(each(1, 1)...)),
		"ratelimit.Keyed{1 keys}":       keyed,
	} {
		if got, logged := fmt.Sprint(v), slog.AnyValue(v).Resolve().String(); got != want || logged != want {
			t.Errorf("printed %s and logged %s, want %s", got, logged, want)
		}
		_, err := json.Marshal(v)
		if readErr := json.Unmarshal([]byte(`""`), v); !errors.Is(err, errors.ErrUnsupported) || !errors.Is(readErr, errors.ErrUnsupported) {
			t.Errorf("%s: JSON gave %v and %v", want, err, readErr)
		}
	}
	for _, byValue := range []any{p, map[int]Limiter{0: {}}, map[int]Keyed[int]{0: {}}} {
		if _, err := json.Marshal(byValue); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%T gave %v", byValue, err)
		}
	}
}
