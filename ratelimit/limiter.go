package ratelimit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/ratelimit/internal/rule"
)

// A Limiter applies its policies to one stream of requests. Make one with
// [New], and do not copy it.
type Limiter struct {
	notStored
	clock
	waiters waitQueue
	gcra    atomic.Pointer[gcra] // nil unless the one policy is a token bucket

	mu        sync.Mutex
	ledger    ledger // of one account
	givenTime bool   // whether the time of the last change came from TakeAt
}

// New returns a limiter that has spent nothing. It fails with [ErrInvalid].
func New(policies ...Policy) (*Limiter, error) {
	set, err := rule.NewSet(policies, ruleErrors)
	if err != nil {
		return nil, err
	}
	l := &Limiter{clock: clock{time.Now()}, waiters: newWaitQueue(), ledger: newLedger(set)}
	l.ledger.allocate(1)
	l.gcra.Store(newGCRA(set.Rules))
	return l, nil
}

// Allow reports whether a request of cost 1 may go ahead, and if so spends it.
func (l *Limiter) Allow() bool {
	if g := l.gcra.Load(); g != nil {
		if allowed, decided := g.allow(&l.clock); decided {
			return allowed
		}
	}

	now := l.now()
	l.mu.Lock()
	var allowed bool
	if rules := l.ledger.Rules; len(rules) == 1 && rules[0].Kind == rule.Sliding {
		// With no other rule to consult, one pass both checks and spends.
		rec := &l.ledger.records[0]
		now = max(now, rec.changedAt)
		allowed = l.ledger.rings[0].trySpend(now, rules[0].Period, rules[0].Limit-1, 1)
		if allowed {
			rec.changedAt = now
		}
	} else {
		l.unloadGCRA()
		allowed = l.ledger.trySpend(0, now, 1)
		if g := l.gcra.Load(); g != nil {
			g.load(&l.ledger.records[0], now)
		}
	}
	if allowed {
		l.givenTime = false
	}
	l.mu.Unlock()
	return allowed
}

// lock takes the lock and makes the ledger current.
func (l *Limiter) lock() {
	l.mu.Lock()
	l.unloadGCRA()
}

func (l *Limiter) unloadGCRA() {
	g := l.gcra.Load()
	if g == nil {
		return
	}
	moved := g.unload(&l.ledger.Rules[0], &l.ledger.records[0], &l.clock)
	if moved {
		l.givenTime = false
	}
}

// Take spends n if every policy has that much left. Take(0) only looks.
//
// A denial is not an error. Take fails, spending nothing, with [ErrInvalid] if n
// is negative and with [ErrTooLarge] if n can never pass.
func (l *Limiter) Take(n int) (Decision, error) { return l.take(l.now(), false, n) }

// TakeAt is [Limiter.Take] at a given time, as when replaying a log. It tells
// times apart within 146 years of the present, or of the zero Time onward.
func (l *Limiter) TakeAt(now time.Time, n int) (Decision, error) {
	return l.take(l.instant(now), true, n)
}

func (l *Limiter) take(now uint64, givenTime bool, n int) (Decision, error) {
	l.lock()
	defer l.mu.Unlock()
	if err := l.ledger.CheckCost(n, ruleErrors); err != nil {
		return Decision{}, err
	}
	d := l.ledger.take(0, now, uint64(n))
	if d.Allowed && n > 0 {
		l.givenTime = givenTime
	}
	return d, nil
}

// Wait blocks until it has taken n, or returns the error of ctx once that is
// done. It also fails as [Limiter.Take] does. It spends only as it returns nil,
// so a Wait that gives up leaves everything to others.
//
// Waiters are served in order of arrival. Allow and Take do not queue, and may
// get ahead of them. Timers fire up to a millisecond late, so to pace thousands
// of requests a second, give a bucket a few milliseconds' worth of burst.
func (l *Limiter) Wait(ctx context.Context, n int) error {
	l.mu.Lock()
	set := l.ledger.Set
	l.mu.Unlock()
	if err := set.CheckCost(n, ruleErrors); err != nil {
		return err
	}
	return l.waiters.wait(ctx, n, l.Take)
}

// Adjust corrects what has been spent, when a request's cost is known only
// afterwards. It is never denied, and on a Limiter it never fails.
//
// A positive n is spent even into debt, and requests are denied until the debt has
// gone: a bucket pays it off at its rate, and in a window it lapses as any other
// spending does. A negative n is given back, but no policy rises above its limit.
// A sliding window gives back what was spent last.
func (l *Limiter) Adjust(n int) error {
	if n == 0 {
		return nil
	}
	l.lock()
	defer l.mu.Unlock()
	l.givenTime = false
	if n > 0 {
		l.ledger.spend(0, l.now(), rule.Magnitude(n))
		return nil
	}
	l.ledger.refund(0, l.now(), rule.Magnitude(n))
	l.waiters.wake()
	return nil
}

// Reset forgets all that has been spent, and any debt.
func (l *Limiter) Reset() {
	l.lock()
	defer l.mu.Unlock()
	l.ledger.clear(0)
	l.waiters.wake()
}

// Peek returns a decision for each policy, in the order given, and spends nothing.
// Allowed and RetryAfter say whether and when that policy would pass a cost of 1,
// and Remaining is what it has left now.
func (l *Limiter) Peek() []Decision {
	l.lock()
	defer l.mu.Unlock()
	return l.ledger.peek(0, l.now())
}

// SetPolicies replaces the policies. What was spent carries over to a policy of
// the same kind and period, as debt if it is above the new limit. Any other policy
// starts full. Of several buckets with one period, the slowest succeeds the
// slowest, and so on. It fails with [ErrInvalid], and then changes nothing.
//
// A bucket refills at its new rate from now on or, where the times come from
// TakeAt, from the last request allowed.
func (l *Limiter) SetPolicies(policies ...Policy) error {
	set, err := rule.NewSet(policies, ruleErrors)
	if err != nil {
		return err
	}
	l.lock()
	defer l.mu.Unlock()
	var changeAt uint64
	if !l.givenTime && l.ledger.changedAt(0) != 0 {
		changeAt = l.now()
	}
	l.ledger = l.ledger.carryOver(set, func(int) uint64 { return changeAt })
	l.gcra.Store(newGCRA(set.Rules)) // the old one stays unloaded, and so decides nothing more
	l.waiters.wake()
	return nil
}
