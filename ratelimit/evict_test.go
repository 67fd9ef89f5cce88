package ratelimit

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

// A cap of 1,000 keys meets 5,000 new ones a second.
func TestFloodSparesTheModestAndHoldsTheGreedy(t *testing.T) {
	for _, p := range each(10, time.Second) {
		synctest.Test(t, func(t *testing.T) {
			l, alone := testkit.Must(NewKeyed[int](1000, p)), testkit.Must(New(p))
			const modest, greedy = -1, -2
			for i := range 15_000 {
				if !l.Allow(i) || i%5000 == 4999 && !l.Allow(modest) {
					t.Fatalf("%v: at step %d a key that had spent nothing was denied", p, i)
				}
				if i%50 == 0 && l.Allow(greedy) != alone.Allow() {
					t.Fatalf("%v: at step %d the flood changed the greedy key's allowance", p, i)
				}
				time.Sleep(200 * time.Microsecond)
			}
			l.check(t)
		})
	}
}

func TestLeastSpentAndOldestMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := testkit.Must(NewKeyed[int](100, FixedWindow(1000, 24*time.Hour)))
		testkit.Must(l.Take(-1, 2))
		for key := range 1000 {
			if !l.Allow(key) {
				t.Fatalf("newcomer %d was denied", key)
			}
		}
		for key := -1; key < 1000; key++ {
			if held := l.Peek(key)[0].Remaining < 1000; held != (key < 0 || key > 900) {
				t.Errorf("key %d held: %v", key, held)
			}
		}
	})
}

func TestDeniedKeyKeepsItsPlace(t *testing.T) {
	for _, p := range each(100, time.Hour) {
		synctest.Test(t, func(t *testing.T) {
			l := testkit.Must(NewKeyed[string](1, p))
			testkit.Must(l.Take("k", 10))
			denial := testkit.Must(l.Take("k", 95))
			newcomer := testkit.Must(l.Take("new", 1))
			if denial.Allowed || newcomer.Allowed || newcomer.RetryAfter != denial.ResetAfter {
				t.Errorf("%v: after %+v a newcomer got %+v", p, denial, newcomer)
			}
			if err := l.Adjust("new", 1); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%v: a charge that could not be recorded gave %v", p, err)
			}
		})
	}
}

// Under a burst of 2, a key that retries all the time has spent only half whenever it may pass.
func TestKeyDeniedByAllowKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := testkit.Must(NewKeyed[string](1, TokenBucket(1, time.Second, 2)))
		for l.Allow("k") {
			continue
		}
		time.Sleep(time.Second)
		if l.Allow("new") || !l.Allow("k") || l.Allow("k") {
			t.Error("the key was freed")
		}
	})
}

func TestFloodAtTheCapFreesNobody(t *testing.T) {
	for _, p := range append(each(1, year), each(1, math.MaxInt64)...) {
		l := testkit.Must(NewKeyed[int](100, p))
		l.Allow(-1)
		var passed atomic.Int32
		var wg sync.WaitGroup
		for g := range 4 {
			wg.Go(func() {
				for i := range 300 {
					if l.Allow(g*1000 + i) {
						passed.Add(1)
					}
				}
			})
		}
		wg.Wait()
		l.check(t)
		if passed.Load() != 99 || l.Allow(-1) {
			t.Errorf("%v: %d new keys passed, want 99, and the first must stay exhausted", p, passed.Load())
		}
	}
}

func TestConcurrentChurnAtTheCap(t *testing.T) {
	l := testkit.Must(NewKeyed[int](50, TokenBucket(1, time.Second, 1)))
	var ticks atomic.Int64
	var wg sync.WaitGroup
	for g := range 4 {
		wg.Go(func() {
			r := testkit.Rand(uint64(g))
			for range 3000 {
				testkit.Must(l.TakeAt(r.IntN(200), l.origin.Add(time.Duration(ticks.Add(1))*10*time.Millisecond), 1))
				if n := l.Len(); n > 50 {
					t.Errorf("%d keys held", n)
				}
			}
		})
	}
	wg.Wait()
	l.check(t)
}
