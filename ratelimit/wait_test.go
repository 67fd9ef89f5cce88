package ratelimit

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

type waitFunc = func(context.Context, int) error

// forWaits runs a test of Wait, in fake time, on a Limiter and on a Keyed with
// each policy at 2 a minute.
func forWaits(t *testing.T, test func(t *testing.T, wait waitFunc, start time.Time)) {
	for _, p := range each(2, time.Minute) {
		synctest.Test(t, func(t *testing.T) {
			test(t, testkit.Must(New(p)).Wait, time.Now())
			keyed := testkit.Must(NewKeyed[string](0, p))
			test(t, func(ctx context.Context, n int) error { return keyed.Wait(ctx, "k", n) }, time.Now())
			if n := len(keyed.waiters.byKey); n != 0 {
				t.Errorf("%d queues are left", n)
			}
		})
	}
}

func TestWaitersAreServedInOrderAndOnTime(t *testing.T) {
	forWaits(t, func(t *testing.T, wait waitFunc, start time.Time) {
		var wg sync.WaitGroup
		for i := range 10 {
			wg.Go(func() {
				if err := wait(t.Context(), 2); err != nil || time.Since(start) != time.Duration(i)*time.Minute {
					t.Errorf("waiter %d: %v after %v", i, err, time.Since(start))
				}
			})
			synctest.Wait()
		}
		if err := wait(t.Context(), 0); err != nil || time.Since(start) != 0 {
			t.Errorf("a cost of 0: %v after %v", err, time.Since(start))
		}
		if err := wait(t.Context(), 1); err != nil || time.Since(start) <= 9*time.Minute {
			t.Errorf("a small cost jumped the queue: %v after %v", err, time.Since(start))
		}
		wg.Wait()
	})
}

func TestWaitThatGivesUpSpendsNothing(t *testing.T) {
	forWaits(t, func(t *testing.T, wait waitFunc, start time.Time) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := wait(cancelled, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled context gave %v", err)
		}
		if err := wait(t.Context(), 2); err != nil || time.Since(start) != 0 {
			t.Errorf("the full limit: %v after %v", err, time.Since(start))
		}
		for _, patience := range []time.Duration{59 * time.Second, 10 * time.Second} { // at the head, and behind it
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if err := wait(ctx, 2); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != patience {
					t.Errorf("with %v to wait: %v after %v", patience, err, time.Since(start))
				}
			}()
			synctest.Wait()
		}
		for minute := range 2 { // neither less than the limit nor more
			if err := wait(t.Context(), 2); err != nil || time.Since(start) != time.Duration(minute+1)*time.Minute {
				t.Errorf("the next waiter: %v after %v", err, time.Since(start))
			}
		}
	})
}

func TestWaitForOneKeyDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start := testkit.Must(NewKeyed[string](2, FixedWindow(1, time.Hour))), time.Now()
		l.Allow("slow")
		go func() { _ = l.Wait(t.Context(), "slow", 1) }() // only there to be in the way
		synctest.Wait()
		if err := l.Wait(t.Context(), "quick", 1); err != nil || time.Since(start) != 0 {
			t.Errorf("another key: %v after %v", err, time.Since(start))
		}
		if err := l.Wait(t.Context(), "over the cap", 1); err != nil || time.Since(start) != time.Hour {
			t.Errorf("a key over the cap: %v after %v", err, time.Since(start))
		}
	})
}

func TestGiftsWakeTheWaiter(t *testing.T) {
	policy, wider := FixedWindow(1, time.Hour), FixedWindow(2, time.Hour)
	for _, name := range []string{"Adjust", "SetPolicies", "Reset"} {
		for maxKeys, waiter := range []string{"k", "one that needs k's place"} {
			synctest.Test(t, func(t *testing.T) {
				l, keyed, start := testkit.Must(New(policy)), testkit.Must(NewKeyed[string](maxKeys, policy)), time.Now()
				l.Allow()
				keyed.Allow("k")
				var wg sync.WaitGroup
				var errs [3]error
				wg.Go(func() { errs[0] = l.Wait(t.Context(), 1) })
				wg.Go(func() { errs[1] = keyed.Wait(t.Context(), waiter, 1) })
				time.Sleep(time.Second)
				switch name {
				case "Adjust":
					errs[2] = errors.Join(l.Adjust(-1), keyed.Adjust("k", -1))
				case "SetPolicies":
					errs[2] = errors.Join(l.SetPolicies(wider), keyed.SetPolicies(wider))
				case "Reset":
					l.Reset()
					keyed.Reset("k")
				}
				wg.Wait()
				if err := errors.Join(errs[:]...); err != nil || time.Since(start) != time.Second {
					t.Errorf("%s, waiting for %s: %v after %v", name, waiter, err, time.Since(start))
				}
			})
		}
	}
}
