package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

var policies = []Policy{s3FIFO, LRU, LFU}

func TestBadConfig(t *testing.T) {
	for _, c := range []Config{
		{}, {Capacity: -1}, {Capacity: 1, TTL: -1}, {Capacity: 1, Policy: 3}, {Capacity: 1, Policy: -1},
		{Capacity: 1, RefreshAfter: -1}, {Capacity: 1, TTL: time.Hour, RefreshAfter: time.Hour},
	} {
		if _, err := New[int, int](c); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestHugeConfigCostsLittle(t *testing.T) {
	for _, policy := range policies {
		synctest.Test(t, func(t *testing.T) {
			var c *Cache[int, int]
			config := Config{Capacity: math.MaxInt, TTL: never - 1, Policy: policy, RefreshAfter: never - 2}
			if n := testkit.Allocated(func() { c = testkit.Must(New[int, int](config)) }); n > 1<<20 {
				t.Errorf("an empty cache took %d bytes", n)
			}
			time.Sleep(time.Hour)
			c.Set(1, 1)
			time.Sleep(100 * 365 * 24 * time.Hour)
			if value, err := c.GetOrLoad(t.Context(), 1, nil); value != 1 || err != nil {
				t.Errorf("got %d, %v", value, err)
			}
		})
	}
}

func TestWholeCapacityIsUsable(t *testing.T) {
	for _, policy := range policies {
		for _, n := range []int{1, maxUnsharded, maxUnsharded + 1, testkit.Size(40_001, 9001)} {
			c := testkit.Must(New[int, int](Config{Capacity: n, Policy: policy}))
			hits(c, 0, n)
			if c.Len() != n || c.Stats().Evictions != 0 {
				t.Errorf("capacity %d holds %d", n, c.Len())
			}
			hits(c, n, n+n/2)
			if err := c.check(); err != nil || c.Len() != n || c.Stats().Evictions != uint64(n/2) {
				t.Errorf("capacity %d holds %d after %+v: %v", n, c.Len(), c.Stats(), err)
			}
			misplaced := 0
			for key := range c.All() {
				if key < n/2 {
					misplaced++
				}
			}
			if n <= maxUnsharded && misplaced > 0 || misplaced > n/8 {
				t.Errorf("capacity %d kept %d of the oldest half", n, misplaced)
			}
		}
	}
}

func TestExpiredEntriesAreFreedByLaterCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := testkit.Must(New[int, int](Config{Capacity: 4000, TTL: time.Second}))
		for key := range 3000 {
			c.Set(key, key)
			time.Sleep(100 * time.Millisecond)
		}
		c.Get(2990)
		if slots, stats := len(c.shards[0].slots), c.Stats(); slots > 11 || stats.Expirations != 2991 {
			t.Errorf("%d slots in use after %+v", slots, stats)
		}
	})
}

func TestCostsNearTheTopDoNotOverflow(t *testing.T) {
	for _, policy := range policies {
		c := testkit.Must(NewWith(Config{Capacity: math.MaxInt, Policy: policy}, Hooks[int, int]{Cost: func(_, cost int) int { return cost }}))
		for key, cost := range []int{1, math.MaxInt - 1, math.MaxInt, math.MaxInt/2 + 1, math.MaxInt/2 + 1} {
			c.Set(key, cost)
		}
		if _, ok := c.Get(4); !ok || c.Len() != 1 || c.check() != nil {
			t.Errorf("policy %d: %v: %v", policy, c, c.check())
		}
	}
}

func TestNaNIsNotStored(t *testing.T) {
	c := testkit.Must(New[float64, int](Config{Capacity: 1}))
	c.Set(0, 1)
	c.Set(math.NaN(), 2)
	c.SetIfAbsent(math.NaN(), 2)
	loaded, err := c.GetOrLoad(t.Context(), math.NaN(), func(context.Context, float64) (int, error) { return 3, nil })
	if v, _ := c.Get(math.Copysign(0, -1)); v != 1 || loaded != 3 || err != nil || len(c.shards[0].loads) != 0 {
		t.Errorf("0 has %d; loading NaN gave %d, %v", v, loaded, err)
	}
}

func TestWritesInsideAll(t *testing.T) {
	c := testkit.Must(New[int, int](Config{Capacity: 50_000}))
	hits(c, 0, 100)
	for range c.All() {
		break
	}
	seen := 0
	for key := range c.All() {
		seen++
		if !c.Delete(key) || key >= 100 {
			t.Errorf("key %d came twice, or is new", key)
		}
		hits(c, 100*seen, 100*seen+10)
	}
	if seen != 100 || c.Len() != 1000 {
		t.Errorf("saw %d keys and left %d", seen, c.Len())
	}
}

func TestHooksMayUseTheCache(t *testing.T) {
	for _, policy := range policies {
		synctest.Test(t, func(t *testing.T) {
			var c *Cache[int, int]
			told := 0
			load := func(context.Context, int) (int, error) { return 0, nil }
			c = testkit.Must(NewWith(Config{Capacity: 3, TTL: time.Second, Policy: policy}, Hooks[int, int]{
				Cost: func(key, _ int) int {
					c.TTL(key)
					return 1
				},
				OnEvict: func(key, _ int) {
					told++
					if _, ok := c.Get(key); ok || c.Delete(key) || c.Clone().budget.used.Load() > 3 {
						t.Errorf("key %d is still there", key)
					}
				},
			}))
			hits(c, 0, 5)
			c.SetIfAbsent(5, 5)
			testkit.Must(c.GetOrLoad(t.Context(), 6, load))
			time.Sleep(time.Second)
			c.Get(6)
			c.Delete(5)
			if c.Len() != 0 || told != 7 {
				t.Errorf("policy %d: told of %d entries in 7", policy, told)
			}
		})
	}
}

func TestPanickingHookLeavesTheCacheWhole(t *testing.T) {
	c := testkit.Must(NewWith(Config{Capacity: 1}, Hooks[int, int]{OnEvict: func(int, int) { panic("boom") }}))
	c.Set(1, 1)
	defer func() {
		if got := recover(); got != "boom" || !c.Delete(2) || c.check() != nil {
			t.Errorf("recovered %v, and left %v", got, c)
		}
	}()
	c.Set(2, 2)
}

func TestReadsTakeNoLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, ttl := range []time.Duration{0, time.Hour} {
			c := testkit.Must(New[string, int](Config{Capacity: 10, TTL: ttl, RefreshAfter: time.Minute}))
			c.Set("live", 1)
			c.SetWithTTL("expired", 2, 1)
			time.Sleep(time.Second)
			c.shards[0].mu.Lock()
			_, live := c.Get("live")
			_, expired := c.Get("expired")
			_, absent := c.Get("absent")
			if value, err := c.GetOrLoad(t.Context(), "live", nil); !live || expired || absent || value != 1 || err != nil {
				t.Errorf("got %v, %v, %v, %d, %v", live, expired, absent, value, err)
			}
		}
	})
}

// With more shards than capacity, writers keep evicting from each other's.
func TestConcurrentUse(t *testing.T) {
	const capacity = 5
	for _, policy := range policies {
		for shards, cost := range map[int]func(int, string) int{8: nil, 1: func(key int, _ string) int { return key % 7 }} {
			var told, lookups atomic.Uint64
			hooks := Hooks[int, string]{Cost: cost, OnEvict: func(int, string) { told.Add(1) }}
			c := newSharded(Config{Capacity: capacity, TTL: 50 * time.Microsecond, Policy: policy}, hooks, shards)
			load := func(_ context.Context, key int) (string, error) { return strconv.Itoa(key), nil }
			var wg sync.WaitGroup
			for g := range 4 {
				wg.Go(func() {
					r := testkit.Rand(uint64(g))
					for range testkit.Size(5000, 1000) {
						key := r.IntN(20)
						want := strconv.Itoa(key)
						var value string
						var ok bool
						var n int
						switch op := r.IntN(100); {
						case op == 0:
							c.Clear()
						case op == 1:
							n = c.Clone().held()
						case op < 10:
							n = c.Len()
						case op < 20:
							c.Delete(key)
						case op < 30:
							value, ok = testkit.Must(c.GetOrLoad(t.Context(), key, load)), true
							lookups.Add(1)
						case op < 60:
							value, ok = c.Get(key)
							lookups.Add(1)
						case op < 70:
							value, ok = c.SetIfAbsent(key, want)
						default:
							c.Set(key, want)
						}
						if ok && value != want || n > capacity {
							t.Errorf("key %d has %q; Len is %d", key, value, n)
						}
					}
				})
			}
			wg.Wait()
			stats := c.Stats()
			if err := c.check(); err != nil || stats.Hits+stats.Misses != lookups.Load() || stats.Evictions+stats.Expirations != told.Load() {
				t.Errorf("%+v after %d lookups and %d calls of OnEvict: %v", stats, lookups.Load(), told.Load(), err)
			}
		}
	}
}

func TestReadersNeverMissAKeyThatStays(t *testing.T) {
	t.Run("pointers", func(t *testing.T) {
		readWhileWriting(t, func(n int) *[2]int { return &[2]int{n, -n} }, func(v *[2]int) [2]int { return *v })
	})
	t.Run("arrays", func(t *testing.T) {
		readWhileWriting(t, func(n int) [2]int { return [2]int{n, -n} }, func(v [2]int) [2]int { return v })
	})
}

// readWhileWriting reads a key whose value is replaced all the time, in a table that
// grows. Each value must be whole, and no older than the one before.
func readWhileWriting[V any](t *testing.T, wrap func(int) V, unwrap func(V) [2]int) {
	c := newSharded(Config{Capacity: 1 << 20, TTL: time.Hour}, Hooks[int, V]{}, 1)
	c.Set(0, wrap(0))
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for last := 0; !done.Load(); {
			value, ok := c.Get(0)
			if !ok || unwrap(value)[0] < last || unwrap(value)[0] != -unwrap(value)[1] {
				t.Errorf("got %v, %v after %d", value, ok, last)
				return
			}
			last = unwrap(value)[0]
		}
	})
	for n := 1; n < testkit.Size(50_000, 10_000); n++ {
		c.Set(0, wrap(n))
		c.Set(n, wrap(n))
	}
	done.Store(true)
	wg.Wait()
}

func TestAllocations(t *testing.T) {
	keys := testkit.Keys(1, 300)
	load := func(context.Context, string) (int, error) { return 0, nil }
	for _, policy := range policies {
		c := testkit.Must(NewWith(Config{Capacity: 100, TTL: time.Hour, Policy: policy}, Hooks[string, int]{}))
		n := testing.AllocsPerRun(10, func() {
			for _, key := range keys {
				c.Delete(key)
				c.Get(key)
				c.Set(key, 1) // the only one
				c.Set(key, 2)
				c.Get(key)
				testkit.Must(c.GetOrLoad(t.Context(), key, load))
			}
		})
		if int(n) != len(keys) {
			t.Errorf("policy %d: %v allocations for %d new keys", policy, n, len(keys))
		}
	}
}

// cutKey returns a key of the given length, cut from a string of 256 KiB.
func cutKey(n, length int) string {
	return (fmt.Sprintf("%08d", n) + strings.Repeat("x", 256<<10))[:length]
}

func TestKeysDoNotKeepTheirSourceAlive(t *testing.T) {
	t.Run("short", func(t *testing.T) { testKeyRetention(t, func(n int) string { return cutKey(n, 8) }) })
	t.Run("long", func(t *testing.T) { testKeyRetention(t, func(n int) string { return cutKey(n, 100) }) })
	t.Run("interface", func(t *testing.T) {
		testKeyRetention(t, func(n int) any { return struct{ path string }{cutKey(n, 8)} })
	})
}

func testKeyRetention[K comparable](t *testing.T, key func(int) K) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		quick := func(context.Context, K) (string, error) { return "", nil }
		hung := func(context.Context, K) (string, error) {
			<-release
			return "", context.Canceled
		}
		retained := testkit.Retained(func() *Cache[K, string] {
			c := testkit.Must(New[K, string](Config{Capacity: 30, RefreshAfter: time.Second}))
			for n := range 10 {
				c.Set(key(n), "new")
				c.Set(key(n), "replaced")
				c.SetIfAbsent(key(100+n), "")
				testkit.Must(c.GetOrLoad(t.Context(), key(200+n), quick))
				for range 2 {
					ctx, cancel := context.WithTimeout(t.Context(), time.Second)
					if _, err := c.GetOrLoad(ctx, key(300+n), hung); err == nil {
						t.Error("a hung load ended")
					}
					cancel()
				}
				testkit.Must(c.GetOrLoad(t.Context(), key(n), hung)) // a refresh
			}
			for n := range 10 {
				c.Set(key(400+n), "leaves a ghost")
			}
			synctest.Wait()
			return c
		})
		if retained > 1<<20 {
			t.Errorf("30 entries and 30 loads hold %.0f bytes", retained)
		}
	})
}

func TestValuesThatLeftAreNotKeptAlive(t *testing.T) {
	var keys []string
	retained := testkit.Retained(func() *Cache[string, []byte] {
		c := testkit.Must(NewWith(Config{Capacity: 4, TTL: time.Hour}, Hooks[string, []byte]{
			OnEvict: func(key string, _ []byte) { keys = append(keys, key) },
		}))
		for n := range 8 {
			c.Set(strconv.Itoa(n), make([]byte, 1<<20))
		}
		for key := range c.All() {
			keys = append(keys, key)
			c.Set(key, nil)
		}
		return c
	})
	runtime.KeepAlive(keys)
	if retained > 1<<19 || len(keys) != 8 {
		t.Errorf("four empty values and %d keys hold %.0f bytes", len(keys), retained)
	}
}

func TestTextForms(t *testing.T) {
	c := testkit.Must(New[string, int](Config{Capacity: 10}))
	c.Set("secret", 1)
	weighted := testkit.Must(NewWith(Config{Capacity: 10}, Hooks[string, int]{Cost: func(_ string, n int) int { return n }}))
	weighted.Set("secret", 7)
	byValue := map[string]Cache[string, int]{"zero": {}}
	got := fmt.Sprintf("%v %+v %v %v", c, weighted, byValue, slog.AnyValue(c).Resolve())
	if want := "cache.Cache{1 of 10 entries} cache.Cache{1 entries, cost 7 of 10} map[zero:cache.Cache{}] cache.Cache{1 of 10 entries}"; got != want {
		t.Errorf("printed %s", got)
	}
	for _, v := range []any{c, byValue} {
		if data, err := json.Marshal(v); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("marshalled to %s, %v", data, err)
		}
	}
	for _, text := range []string{`""`, `{}`} {
		if err := json.Unmarshal([]byte(text), c); err == nil || c.Len() != 1 {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestValueThatCannotFitEvictsOnlyItself(t *testing.T) {
	var evicted []int
	c := testkit.Must(NewWith(Config{Capacity: 10}, Hooks[string, int]{
		Cost:    func(_ string, cost int) int { return cost },
		OnEvict: func(_ string, value int) { evicted = append(evicted, value) },
	}))
	c.Set("other", 3)
	c.Set("k", 4)
	c.Set("k", 11)
	loaded, err := c.GetOrLoad(t.Context(), "k", func(context.Context, string) (int, error) { return 12, nil })
	if _, ok := c.Get("other"); !ok || c.Len() != 1 || loaded != 12 || err != nil || !slices.Equal(evicted, []int{11, 12}) {
		t.Errorf("loaded %d, %v; evicted %v, and left %v", loaded, err, evicted, c)
	}
}

func TestShorterAndShorterTTLsDoNotPileUpTimers(t *testing.T) {
	c := testkit.Must(New[int, int](Config{Capacity: 10}))
	for hours := time.Duration(100); hours > 0; hours-- {
		c.SetWithTTL(1, 1, hours*time.Hour)
	}
	if err := c.check(); err != nil {
		t.Error(err)
	}
}

func TestCloneEvictsAsTheOriginalWould(t *testing.T) {
	requests := zipf(2000, 10_000)
	for _, policy := range policies {
		c := testkit.Must(New[int, int](Config{Capacity: 100, Policy: policy}))
		hitRate(c, requests)
		clone := c.Clone()
		if want, got := hitRate(c, requests), hitRate(clone, requests); got != want || c.Stats() != clone.Stats() {
			t.Errorf("policy %d: the original hit %v%%, and the clone %v%%", policy, want, got)
		}
	}
}
