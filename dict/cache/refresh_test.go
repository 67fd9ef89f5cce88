package cache

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

// withStale runs a test on a cache whose entry of "k" has just become due for a refresh.
func withStale(t *testing.T, ttl time.Duration, test func(*testing.T, *Cache[string, string])) {
	for _, policy := range policies {
		withConfig(t, Config{Capacity: 10, TTL: ttl, Policy: policy, RefreshAfter: time.Minute}, func(t *testing.T, c *Cache[string, string]) {
			time.Sleep(time.Hour)
			c.Set("k", "old")
			time.Sleep(time.Minute - 1)
			expect(t, ask(t.Context(), c, nil), answer{value: "old"})
			time.Sleep(time.Nanosecond)
			test(t, c)
		})
	}
}

func TestRefreshRunsOnceBehindItsCallers(t *testing.T) {
	for _, ttl := range []time.Duration{0, time.Hour} {
		withStale(t, ttl, func(t *testing.T, c *Cache[string, string]) {
			expectStored(t, c, "old")
			start := time.Now()
			ctx, cancel := context.WithCancel(t.Context())
			expect(t, ask(ctx, c, slow("new")), answer{value: "old"})
			cancel()
			expect(t, ask(t.Context(), c, nil), answer{value: "old"})
			c.SetIfAbsent("k", "not stored, so it overtakes nothing")
			if time.Since(start) != 0 {
				t.Error("a caller waited")
			}
			sleep(time.Second)
			if left, _ := c.TTL("k"); left != c.ttl {
				t.Errorf("the new value has %v to live", left)
			}
			time.Sleep(time.Minute - 1)
			expect(t, ask(t.Context(), c, nil), answer{value: "new"})
			if got, want := c.Stats(), (Stats{Hits: 5}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestFailedRefreshIsTriedAgainUntilTheDeadline(t *testing.T) {
	for _, fail := range []func(){func() {}, runtime.Goexit} {
		withStale(t, 5*time.Minute, func(t *testing.T, c *Cache[string, string]) {
			var tries atomic.Int32
			load := func(context.Context, string) (string, error) {
				tries.Add(1)
				fail()
				return "partial", io.EOF
			}
			for second := range 4 * 60 {
				expect(t, ask(t.Context(), c, load), answer{value: "old"})
				if n := int(tries.Load()); n != second/60+1 {
					t.Fatalf("%d tries after %d seconds", n, second)
				}
				time.Sleep(time.Second)
			}
			expectStored(t, c, "")
		})
	}
}

func TestWritesWinOverARefresh(t *testing.T) {
	type cache = *Cache[string, string]
	for _, test := range []struct {
		write func(cache)
		want  string
	}{
		{func(c cache) { c.Delete("k") }, ""},
		{cache.Clear, ""},
		{func(c cache) { c.Set("k", "set") }, "set"},
	} {
		for _, load := range []loader{deaf(time.Second, "stale"), hang} {
			withStale(t, time.Hour, func(t *testing.T, c cache) {
				expect(t, ask(t.Context(), c, load), answer{value: "old"})
				test.write(c)
				sleep(2 * time.Second)
				expectStored(t, c, test.want)
			})
		}
	}
}

func TestRefreshDoesNotReviveAKeyDeletedAsItStarts(t *testing.T) {
	withStale(t, time.Hour, func(t *testing.T, c *Cache[string, string]) {
		s, hash := c.locate("k")
		e, _ := s.lookup("k", hash)
		c.Delete("k")
		c.refresh(t.Context(), s, e, hash, deaf(0, "revived"))
		sleep(time.Second)
		expectStored(t, c, "")
	})
}

func TestHungRefreshBlocksNothing(t *testing.T) {
	withStale(t, time.Hour, func(t *testing.T, c *Cache[string, string]) {
		ask(t.Context(), c, hang)
		time.Sleep(time.Minute)
		ask(t.Context(), c, deaf(0, "second try"))
		expectStored(t, c, "second try")
	})
	withStale(t, time.Minute+time.Second, func(t *testing.T, c *Cache[string, string]) {
		ask(t.Context(), c, hang)
		time.Sleep(time.Second)
		expect(t, ask(t.Context(), c, slow("after expiry")), answer{value: "after expiry"})
	})
	withStale(t, 0, func(t *testing.T, c *Cache[string, string]) {
		ask(t.Context(), c, hang)
		time.Sleep(maxUnattended) // it must end, though nobody asks again
	})
}

func TestSlowRefreshesDoNotPileUp(t *testing.T) {
	withConfig(t, Config{Capacity: 1, RefreshAfter: time.Millisecond}, func(t *testing.T, c *Cache[string, string]) {
		c.Set("k", "old")
		var started atomic.Int32
		load := func(context.Context, string) (string, error) {
			started.Add(1)
			time.Sleep(time.Minute)
			return "new", nil
		}
		traffic(c, 18, t.Context, load)
		if n := started.Load(); n != 1 {
			t.Errorf("%d refreshes began in 9 seconds", n)
		}
		traffic(c, 100, t.Context, load)
		if n := started.Load(); n != 3 {
			t.Errorf("%d refreshes began in 59 seconds, want one at once, at 10 and at 30", n)
		}
		sleep(2 * time.Second)
		expectStored(t, c, "new")
		time.Sleep(time.Minute)
	})
}

func TestCloneKeepsAnEntrysAge(t *testing.T) {
	withConfig(t, Config{Capacity: 1, RefreshAfter: time.Minute}, func(t *testing.T, c *Cache[string, string]) {
		c.Set("k", "old")
		time.Sleep(time.Minute - 1)
		clone := c.Clone()
		ask(t.Context(), clone, deaf(0, "early"))
		time.Sleep(time.Nanosecond)
		ask(t.Context(), clone, deaf(0, "new"))
		expectStored(t, clone, "new")
		expectStored(t, c, "old")
	})
}
