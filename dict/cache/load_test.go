package cache

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

type loader = loadFunc[string, string]

type answer = outcome[string]

// ask starts a GetOrLoad of "k", and returns once that has finished or is waiting.
func ask(ctx context.Context, c *Cache[string, string], load loader) <-chan answer {
	result := make(chan answer, 1)
	go func() {
		var o answer
		defer func() {
			o.panicked = recover()
			result <- o
		}()
		o.value, o.err = c.GetOrLoad(ctx, "k", load)
	}()
	synctest.Wait()
	return result
}

// slow returns a load that takes a second, unless it is cancelled.
func slow(value string) loader {
	return func(ctx context.Context, _ string) (string, error) {
		select {
		case <-time.After(time.Second):
			return value, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// hang is a load that ends only when it is cancelled.
func hang(ctx context.Context, _ string) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

// deaf returns a load that ignores its context.
func deaf(takes time.Duration, value string) loader {
	return func(context.Context, string) (string, error) {
		time.Sleep(takes)
		return value, nil
	}
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// sleep passes time, and lets what is due at the end of it happen.
func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func withCache(t *testing.T, test func(*testing.T, *Cache[string, string])) {
	withConfig(t, Config{Capacity: 10, TTL: time.Minute}, test)
}

func withConfig(t *testing.T, config Config, test func(*testing.T, *Cache[string, string])) {
	synctest.Test(t, func(t *testing.T) {
		c := testkit.Must(New[string, string](config))
		test(t, c)
		synctest.Wait()
		if len(c.shards[0].loads) != 0 {
			t.Error("a load is still on record")
		}
	})
}

func expect(t *testing.T, result <-chan answer, want answer) {
	t.Helper()
	if got := <-result; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func expectStored(t *testing.T, c *Cache[string, string], want string) {
	t.Helper()
	if got, ok := c.Get("k"); got != want || ok != (want != "") {
		t.Errorf("the cache holds %q, %v; want %q", got, ok, want)
	}
}

func TestMissesShareOneLoad(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		results := []<-chan answer{ask(t.Context(), c, slow("first"))}
		for range 20 {
			results = append(results, ask(t.Context(), c, slow("another")))
		}
		for _, result := range results {
			expect(t, result, answer{value: "first"})
		}
		time.Sleep(time.Minute - 1) // the TTL runs from the end of the load
		expect(t, ask(t.Context(), c, slow("another")), answer{value: "first"})
		time.Sleep(time.Nanosecond)
		expect(t, ask(t.Context(), c, slow("fresh")), answer{value: "fresh"})
		if got, want := c.Stats(), (Stats{Hits: 1, Misses: 22, Expirations: 1}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestFailuresReachEveryCallerAndAreNotStored(t *testing.T) {
	for want, fail := range map[answer]func() error{
		{err: io.EOF}:      func() error { return io.EOF },
		{panicked: "boom"}: func() error { panic("boom") },
		{err: errGoexit}: func() error {
			runtime.Goexit()
			return nil
		},
	} {
		withCache(t, func(t *testing.T, c *Cache[string, string]) {
			first := ask(t.Context(), c, func(context.Context, string) (string, error) {
				time.Sleep(time.Second)
				return "", fail()
			})
			expect(t, ask(t.Context(), c, slow("another")), want)
			expect(t, first, want)
			expect(t, ask(t.Context(), c, slow("retry")), answer{value: "retry"})
		})
	}
}

func faultyLoad(_ context.Context, key string) (string, error) { return key[5:], nil }

func TestFaultKeepsTheLoadsStack(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		got := <-ask(t.Context(), c, faultyLoad)
		fault, ok := got.panicked.(runtime.Error)
		if !ok || !strings.Contains(fault.Error(), "faultyLoad") || !strings.Contains(errors.Unwrap(fault).Error(), "out of range") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestOvertakenLoadIsNeitherStoredNorShared(t *testing.T) {
	type cache = *Cache[string, string]
	for name, overtake := range map[string]func(cache){
		"Delete":  func(c cache) { c.Delete("k") },
		"Clear":   cache.Clear,
		"expired": func(c cache) { c.SetWithTTL("k", "brief", 1) },
		"SetIfAbsent": func(c cache) {
			c.SetIfAbsent("k", "brief")
			c.shards[0].evict(0)
			c.budget.release(1)
		},
		"no life": func(c cache) { c.SetWithTTL("k", "brief", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			withCache(t, func(t *testing.T, c cache) {
				early := ask(t.Context(), c, slow("old"))
				overtake(c)
				time.Sleep(time.Millisecond)
				late := ask(t.Context(), c, slow("new"))
				expect(t, early, answer{value: "old"})
				expectStored(t, c, "")
				expect(t, ask(t.Context(), c, slow("a third load")), answer{value: "new"})
				expect(t, late, answer{value: "new"})
				expectStored(t, c, "new")
			})
		})
	}
	withCache(t, func(t *testing.T, c cache) {
		early := ask(t.Context(), c, slow("old"))
		c.Set("k", "set")
		expect(t, ask(t.Context(), c, slow("another")), answer{value: "set"})
		expect(t, early, answer{value: "old"})
		expectStored(t, c, "set")
	})
}

func TestFirstCallerLeavesAndOthersWaitOn(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		type name struct{}
		ctx, cancel := context.WithTimeout(context.WithValue(t.Context(), name{}, "from the first"), time.Millisecond)
		defer cancel()
		start := time.Now()
		first := ask(ctx, c, func(ctx context.Context, key string) (string, error) {
			return slow(ctx.Value(name{}).(string))(ctx, key)
		})
		second := ask(t.Context(), c, slow("another"))
		expect(t, first, answer{err: context.DeadlineExceeded})
		if time.Since(start) != time.Millisecond {
			t.Errorf("the first caller left after %v", time.Since(start))
		}
		expect(t, second, answer{value: "from the first"})
		expect(t, ask(ctx, c, nil), answer{value: "from the first"}) // a hit needs no time
	})
}

func TestLastCallerCancelsTheLoad(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan struct{})
		only := ask(ctx, c, func(ctx context.Context, _ string) (string, error) {
			defer close(ended)
			<-ctx.Done()
			time.Sleep(2 * time.Second) // slow to notice
			return "abandoned", nil
		})
		cancel()
		expect(t, only, answer{err: context.Canceled})
		expect(t, ask(ctx, c, nil), answer{err: context.Canceled})
		expect(t, ask(t.Context(), c, slow("fresh")), answer{value: "fresh"})
		<-ended
		synctest.Wait()
		expectStored(t, c, "fresh")
	})
}

func TestLoadMayUseTheCache(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		expect(t, ask(t.Context(), c, func(ctx context.Context, _ string) (string, error) {
			return c.GetOrLoad(ctx, "inner", slow("nested"))
		}), answer{value: "nested"})
		expectStored(t, c, "nested")
	})
}

// traffic sends a caller twice a second, and returns how many of them failed.
func traffic(c *Cache[string, string], callers int, newContext func() context.Context, load loader) (failed int) {
	var results []<-chan answer
	for range callers {
		results = append(results, ask(newContext(), c, load))
		time.Sleep(time.Second / 2)
	}
	for _, result := range results {
		if (<-result).err != nil {
			failed++
		}
	}
	return failed
}

func TestHungLoadDoesNotBlockItsKey(t *testing.T) {
	kinds := map[string]func(*testing.T) context.Context{
		"deadline": func(t *testing.T) context.Context { return within(t, time.Second) },
		"cancellation": func(t *testing.T) context.Context {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			return ctx
		},
	}
	for name, patient := range kinds {
		t.Run(name, func(t *testing.T) {
			withCache(t, func(t *testing.T, c *Cache[string, string]) {
				ask(patient(t), c, hang)
				forEver := ask(t.Context(), c, slow("another"))
				if failed := traffic(c, 100, func() context.Context { return patient(t) }, deaf(0, "fresh")); failed > 2 {
					t.Errorf("%d callers failed", failed)
				}
				expect(t, forEver, answer{value: "fresh"})
			})
		})
	}
}

func TestHungLoadOfACallerWithNoDeadline(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		first := ask(t.Context(), c, hang)
		failed := traffic(c, 100, func() context.Context { return within(t, time.Second) }, deaf(0, "fresh"))
		if failed < 18 || failed > 20 {
			t.Errorf("%d callers failed, want those of the first ten seconds", failed)
		}
		expect(t, first, answer{value: "fresh"})
	})
}

func TestImpatientCallersDoNotRepeatALoad(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		first := ask(within(t, time.Hour), c, deaf(40*time.Second, "first"))
		if failed := traffic(c, 60, func() context.Context { return within(t, time.Second) }, deaf(0, "another")); failed != 60 {
			t.Errorf("%d callers of 60 waited for the first load", failed)
		}
		expect(t, first, answer{value: "first"})
	})
}

func TestLoadSlowerThanAnyCallerStillFinishes(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		failed := traffic(c, 100, func() context.Context { return within(t, time.Second) }, func(ctx context.Context, _ string) (string, error) {
			select {
			case <-time.After(5 * time.Second):
				return "slow", nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		})
		if failed > 11 {
			t.Errorf("%d callers failed", failed)
		}
	})
}

func TestHungLoadsDoNotPileUp(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		var running atomic.Int32
		traffic(c, 700, func() context.Context { return within(t, time.Second) }, func(ctx context.Context, key string) (string, error) {
			began := time.Now()
			n := running.Add(1)
			defer running.Add(-1)
			<-ctx.Done()
			if took := time.Since(began); n > 4 || took > maxUnattended+time.Second {
				t.Errorf("%d loads at once, and one ran for %v", n, took)
			}
			return hang(ctx, key)
		})
	})
}

func TestLateSuccessIsStoredUnlessOvertaken(t *testing.T) {
	type cache = *Cache[string, string]
	for _, test := range []struct {
		meanwhile func(context.Context, cache)
		want      string
	}{
		{func(context.Context, cache) {}, "late"},
		{func(_ context.Context, c cache) { c.Delete("k") }, ""},
		{func(_ context.Context, c cache) { c.Clear() }, ""},
		{func(_ context.Context, c cache) { c.Set("k", "set") }, "set"},
		{func(ctx context.Context, c cache) { ask(ctx, c, deaf(0, "newer")) }, "newer"},
		{func(ctx context.Context, c cache) { ask(ctx, c, deaf(5*time.Second, "newer")) }, "newer"},
		{func(ctx context.Context, c cache) { ask(ctx, c, hang) }, "late"},
	} {
		withCache(t, func(t *testing.T, c cache) {
			expect(t, ask(within(t, time.Second), c, deaf(3*time.Second, "late")), answer{err: context.DeadlineExceeded})
			test.meanwhile(within(t, 8*time.Second), c)
			sleep(10 * time.Second)
			expectStored(t, c, test.want)
		})
	}
}

func TestOvertakenLoadIsCancelledWhenItsCallersLeave(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		only := ask(within(t, time.Second), c, hang) // synctest fails if that never returns
		c.Delete("k")
		expect(t, only, answer{err: context.DeadlineExceeded})
	})
}

func TestPanicOfAHookReachesTheLoadsCallers(t *testing.T) {
	for _, hooks := range []Hooks[string, string]{
		{Cost: func(key, _ string) int { return len(key[3:]) }},
		{OnEvict: func(string, string) { panic("boom") }},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := testkit.Must(NewWith(Config{Capacity: 1}, hooks))
			c.Set("old", "")
			if got := <-ask(t.Context(), c, slow("v")); got.panicked == nil || len(c.shards[0].loads) != 0 || c.check() != nil {
				t.Errorf("got %+v, and left %v", got, c)
			}
		})
	}
}

// Such a panic ends the program, so each case runs in a process of its own.
func TestPanicThatNobodyWaitsForIsNotSwallowed(t *testing.T) {
	explode := func(context.Context, string) (string, error) {
		time.Sleep(5 * time.Second)
		panic("boom")
	}
	const variable = "MARROW_CACHE_PANIC"
	if name := os.Getenv(variable); name != "" {
		withConfig(t, Config{Capacity: 1, RefreshAfter: time.Second}, func(t *testing.T, c *Cache[string, string]) {
			if name == "refresh" {
				c.Set("k", "old")
				time.Sleep(time.Second)
			}
			ask(within(t, time.Second), c, explode)
			if name == "superseded" {
				ask(t.Context(), c, nil)
				time.Sleep(time.Second)
				ask(t.Context(), c, slow("fresh"))
			}
			time.Sleep(time.Minute)
		})
		return
	}
	for _, name := range []string{"abandoned", "refresh", "superseded"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+name)
		output, err := cmd.CombinedOutput()
		var exit *exec.ExitError
		if err != nil && !errors.As(err, &exit) {
			t.Skipf("the test binary cannot run itself, as under an emulator: %v", err)
		}
		if err == nil || !strings.Contains(string(output), "panic: boom") {
			t.Errorf("%s: %v: %s", name, err, output)
		}
	}
}

// These play out races that are too narrow to hit by chance.

func TestCallerThatJustMissedAStoreDoesNotLoad(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		s, hash := c.locate("k")
		c.Set("k", "set")
		if value, err := c.loadMissing(t.Context(), s, "k", hash, slow("older")); value != "set" || err != nil {
			t.Errorf("got %q, %v", value, err)
		}
	})
}

func TestCallerCannotLeaveAPanicBehind(t *testing.T) {
	withCache(t, func(t *testing.T, c *Cache[string, string]) {
		only := ask(t.Context(), c, func(context.Context, string) (string, error) {
			time.Sleep(time.Second)
			panic("boom")
		})
		s := &c.shards[0]
		s.mu.Lock()
		f := s.newestLoad("k")
		s.mu.Unlock()
		expect(t, only, answer{panicked: "boom"})
		if s.leave(f, true) {
			t.Error("a caller whose context ended at that moment would have dropped the panic")
		}
	})
}
