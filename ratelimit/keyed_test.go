package ratelimit

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/keyhash"
	"github.com/marrow/marrow/internal/testkit"
)

func TestSweepForgetsOnlyRefilledKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := testkit.Size(100_000, 10_000)
		for _, p := range each(2, time.Minute) {
			l := testkit.Must(NewKeyed[int](0, p))
			for key := range keys {
				l.Allow(key)
			}
			time.Sleep(20 * time.Second)
			testkit.Must(l.Take(-1, 2))
			time.Sleep(40 * time.Second)
			for range 20 {
				if testkit.Must(l.Take(-1, 2)).Allowed {
					t.Fatalf("%v: the sweep reset a key that had not refilled", p)
				}
			}
			places := 0
			for i := range l.shards {
				places += l.shards[i].slots()
			}
			l.check(t)
			if l.Len() != 1 || places > 2 {
				t.Errorf("%v: %d keys held in %d places, want 1", p, l.Len(), places)
			}
		}
	})
}

// A replay sweeps as it goes, on any timeline, and that changes no decision.
func TestReplayRunsInBoundedMemory(t *testing.T) {
	for _, start := range []time.Time{{}, time.Unix(1e9, 0), time.Now(), time.Now().Add(year)} {
		for _, maxKeys := range []int{0, 1500} {
			policies := []Policy{TokenBucket(1, time.Second, 3), SlidingWindow(2, 2*time.Second)}
			l, r := testkit.Must(NewKeyed[int](maxKeys, policies...)), testkit.Rand(1)
			own, now := map[int]*Limiter{}, start
			for i := range 16_000 {
				now = now.Add(time.Duration(r.Int64N(8e6)))
				key := i/2 + r.IntN(1+1500*(i/2000%2))
				if own[key] == nil {
					own[key] = testkit.Must(New(policies...))
				}
				if got, want := testkit.Must(l.TakeAt(key, now, 1)), testkit.Must(own[key].TakeAt(now, 1)); got != want {
					t.Fatalf("from %v, request %d: %+v, want %+v", start, i, got, want)
				}
			}
			l.check(t)
			if l.Len() > len(own)/2+shardCount*sparedEachShard {
				t.Errorf("from %v with cap %d: holds %d of %d keys", start, maxKeys, l.Len(), len(own))
			}
		}
	}
}

func TestTimeOfOneKeyAffectsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, p := range each(5, time.Hour) {
			for _, maxKeys := range []int{0, 1, 2} {
				for _, offset := range []time.Duration{0, -2 * year, year / 2} {
					for _, byClock := range []bool{offset == 0, false} {
						l, now := testkit.Must(NewKeyed[string](maxKeys, p)), time.Now().Add(offset)
						take := func() bool {
							if byClock {
								return l.Allow("k")
							}
							return testkit.Must(l.TakeAt("k", now, 1)).Allowed
						}
						passed := 0
						for i := range 200 {
							if take() {
								passed++
							}
							if i >= 4 {
								testkit.Must(l.TakeAt("other", now.Add(year+time.Duration(i)*time.Hour), i%2))
								l.Allow("by the clock")
							}
						}
						if passed != 5 {
							t.Errorf("%v, cap %d, offset %v, by clock %v: %d passed", p, maxKeys, offset, byClock, passed)
						}
					}
				}
			}
		}
	})
}

// A key may begin under TakeAt, as from a log of the last hour, and go on by the clock.
func TestFutureTimeSparesAKeyThatMovedToTheClock(t *testing.T) {
	spenders := map[string]func(*Keyed[string]) bool{
		"Allow":  func(l *Keyed[string]) bool { return l.Allow("k") },
		"Take":   func(l *Keyed[string]) bool { return testkit.Must(l.Take("k", 1)).Allowed },
		"Adjust": func(l *Keyed[string]) bool { return l.Adjust("k", 1) == nil },
	}
	synctest.Test(t, func(t *testing.T) {
		for name, spend := range spenders {
			for _, p := range each(5, time.Hour) {
				l := testkit.Must(NewKeyed[string](1, p))
				testkit.Must(l.TakeAt("k", time.Now(), 3))
				if !spend(l) {
					t.Fatalf("%v: %s failed", p, name)
				}
				testkit.Must(l.TakeAt("other", time.Now().Add(year), 1))
				if d := testkit.Must(l.Take("k", 1)); !d.Allowed || d.Remaining != 0 {
					t.Errorf("%v, by %s: the fifth request got %+v", p, name, d)
				}
			}
		}
	})
}

func TestFutureTimesSpareLiveKeysAndStopNoSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := testkit.Must(NewKeyed[int](0, FixedWindow(1, time.Minute)))
		l.Allow(-1)
		testkit.Must(l.TakeAt(-2, time.Now(), 1))
		const future = 3 * minBatch
		for key := range future {
			testkit.Must(l.TakeAt(key, time.Now().Add(year), 1))
		}
		if l.Allow(-1) || l.Allow(-2) {
			t.Error("an exhausted key was freed")
		}
		time.Sleep(2 * time.Minute)
		testkit.Must(l.TakeAt(-3, time.Now(), 0))
		if l.Len() != future {
			t.Errorf("%d keys held, want only the %d of the future", l.Len(), future)
		}
	})
}

// A long run of wrong times looks like a replay that has moved on.
func TestRunOfFutureTimesSparesReplayedKeysBeingLimited(t *testing.T) {
	for _, p := range each(5, time.Hour) {
		l, then := testkit.Must(NewKeyed[int](0, p)), time.Unix(1e9, 0)
		for key := range 2 * minBatch {
			testkit.Must(l.TakeAt(key, then.Add(-24*time.Hour), 5))
		}
		const limited = 100
		for key := range limited {
			testkit.Must(l.TakeAt(-1-key, then, 5))
		}
		const future = 3 * minBatch
		for key := range future {
			testkit.Must(l.TakeAt(1e6+key, then.Add(year), 1))
		}
		for key := range limited {
			if testkit.Must(l.TakeAt(-1-key, then, 1)).Allowed {
				t.Fatalf("%v: an exhausted key was freed", p)
			}
		}
		l.check(t)
		if l.Len() > future+shardCount*sparedEachShard {
			t.Errorf("%v: %d keys held", p, l.Len())
		}
	}
}

// Whichever new key has the stray time, it must not carry its batch.
func TestStrayTimesRaiseNoWatermark(t *testing.T) {
	l, then := testkit.Must(NewKeyed[int](0, FixedWindow(1, time.Hour))), time.Unix(1e9, 0)
	for key := range 3 * minBatch {
		at := then.Add(year)
		if key%100 == 50 {
			at = then
		}
		testkit.Must(l.TakeAt(key, at, 1))
	}
	if l.Len() != 3*minBatch {
		t.Errorf("%d keys were forgotten", 3*minBatch-l.Len())
	}
}

// A caller may read the clock, and get the lock only after its key has been swept.
func TestSlowCallerGainsNothingFromASweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := testkit.Must(NewKeyed[string](0, SlidingWindow(1, time.Minute)))
		l.Allow("k")
		s, id := l.locate("k")
		stale := l.now()
		time.Sleep(time.Minute)
		testkit.Must(l.Take("other", 0))
		if l.Len() != 0 || !testkit.Must(l.take(s, "k", id, stale, fromClock, 1)).Allowed || l.Allow("k") {
			t.Error("the second minute did not have room for exactly one")
		}
	})
}

// Keys cut from long strings, and long keys, must not keep those strings alive.
func TestMemoryDoesNotFollowKeys(t *testing.T) {
	type route struct {
		method int
		path   string
	}
	policy := FixedWindow(5, time.Hour)
	long := func(i int) string { return fmt.Sprintf("%08d", i) + strings.Repeat("x", 64<<10) }
	held := testkit.Retained(func() any {
		cut, whole := testkit.Must(NewKeyed[string](100, policy)), testkit.Must(NewKeyed[string](0, policy))
		structs, boxed := testkit.Must(NewKeyed[route](100, policy)), testkit.Must(NewKeyed[any](0, policy))
		for i := range 100 {
			url := long(i)
			cut.Allow(url[:8])
			whole.Allow(url)
			structs.Allow(route{1, url[:8]})
			boxed.Allow(url[:8])
		}
		if n := cut.Len() + whole.Len() + structs.Len() + boxed.Len(); n != 400 {
			t.Errorf("%d keys, want 400", n)
		}
		return []any{cut, whole, structs, boxed}
	})
	if held > 1<<20 {
		t.Errorf("400 keys hold %.0f bytes", held)
	}
}

// Where the first hash is the same, the key or its fingerprint must decide.
func TestCollidingKeysStayApart(t *testing.T) {
	texts, numbers := testkit.Must(NewKeyed[string](0, FixedWindow(1, year))), testkit.Must(NewKeyed[int](0, FixedWindow(1, year)))
	numbers.hashers[0] = keyhash.NewFunc(func(int) uint64 { return 7 })
	texts.hashers[0] = keyhash.NewFunc(func(string) uint64 { return 7 })
	for round := range 2 {
		for i, key := range testkit.MixedKeys(1, 100) {
			if texts.Allow(key) != (round == 0) || numbers.Allow(i) != (round == 0) {
				t.Fatalf("round %d, key %d: wrong decision", round, i)
			}
		}
	}
}

func TestOddKeys(t *testing.T) {
	l := testkit.Must(NewKeyed[float64](0, FixedWindow(1, year)))
	_, err := l.Take(math.NaN(), 1)
	if !errors.Is(err, ErrInvalid) || l.Allow(math.NaN()) || !errors.Is(l.Wait(t.Context(), math.NaN(), 1), ErrInvalid) || l.Len() != 0 {
		t.Errorf("NaN gave %v and left %d keys", err, l.Len())
	}
	l.Reset(math.NaN())
	if err := l.Adjust(math.NaN(), 1); !errors.Is(err, ErrInvalid) || l.Peek(math.NaN())[0].Allowed {
		t.Errorf("NaN gave %v to Adjust, and %+v to Peek", err, l.Peek(math.NaN()))
	}
	if !l.Allow(0) || l.Allow(math.Copysign(0, -1)) {
		t.Error("0 and -0 are not one key")
	}
}

func TestNoGoroutines(t *testing.T) {
	before := runtime.NumGoroutine()
	for range 1000 {
		testkit.Must(NewKeyed[int](0, TokenBucket(1, time.Second, 1))).Allow(0)
	}
	if after := runtime.NumGoroutine(); after > before {
		t.Errorf("%d goroutines, up from %d", after, before)
	}
}
