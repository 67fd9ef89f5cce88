package ratelimit

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

// A meter is one policy of the plain model, which has every operation. Where the
// limiter is lazy and bounded, it is eager and counts in big numbers.
type meter struct {
	spec
	debt *big.Int // a bucket's, in tokens times nanoseconds of its period
	log  []charge
}

type charge struct {
	left time.Duration // until it leaves the window
	n    int64
}

func product(a, b int64) *big.Int { return new(big.Int).Mul(big.NewInt(a), big.NewInt(b)) }

// aged returns the meter as it will be after d.
func (m meter) aged(d time.Duration) meter {
	next := meter{spec: m.spec, debt: new(big.Int).Sub(m.debt, product(int64(d), int64(m.Limit)))}
	if next.debt.Sign() < 0 {
		next.debt.SetInt64(0)
	}
	for _, e := range m.log {
		if e.left > d {
			next.log = append(next.log, charge{e.left - d, e.n})
		}
	}
	return next
}

func (m meter) spent() (n int64) {
	for _, e := range m.log {
		n += e.n
	}
	tokens := new(big.Int).Add(m.debt, big.NewInt(int64(m.Period-1)))
	return n + tokens.Div(tokens, big.NewInt(int64(m.Period))).Int64()
}

func (m meter) remaining() int { return int(max(0, int64(m.Burst)-m.spent())) }

func (m *meter) adjust(n int64) {
	if m.Kind == bucket {
		m.debt = new(big.Int).Add(m.debt, product(n, int64(m.Period)))
		if most := product(rule.MaxSpent, int64(m.Period)); m.debt.Cmp(most) > 0 {
			m.debt = most
		}
		*m = m.aged(0)
		return
	}
	n = min(n, rule.MaxSpent-m.spent())
	if n > 0 {
		left := m.Period
		if m.Kind == fixed && len(m.log) > 0 {
			left = m.log[0].left
		}
		m.log = append(m.log, charge{left, n})
	}
	for n < 0 && len(m.log) > 0 {
		last := &m.log[len(m.log)-1]
		n += last.n
		last.n = n
		if n <= 0 {
			m.log = m.log[:len(m.log)-1]
		}
	}
}

// waitFor finds by bisection how long it takes until n is left.
func (m meter) waitFor(n int) time.Duration {
	if m.remaining() >= n {
		return 0
	}
	early, late := time.Duration(0), time.Duration(math.MaxInt64)
	for late-early > 1 {
		if middle := early + (late-early)/2; m.aged(middle).remaining() >= n {
			late = middle
		} else {
			early = middle
		}
	}
	return late
}

func (m meter) decision(n int) Decision {
	return Decision{m.remaining() >= n, m.Burst, m.remaining(), m.waitFor(n), m.waitFor(m.Burst)}
}

// A client is the model of one key.
type client []meter

func (c client) age(d time.Duration) {
	for i := range c {
		c[i] = c[i].aged(d)
	}
}

func (c client) adjust(n int) {
	for i := range c {
		c[i].adjust(max(int64(n), -rule.MaxSpent))
	}
}

func (c client) take(n int) bool {
	fits := !slices.ContainsFunc(c, func(m meter) bool { return m.remaining() < n })
	if fits {
		c.adjust(n)
	}
	return fits
}

func (c client) refilled() bool {
	return !slices.ContainsFunc(c, func(m meter) bool { return m.spent() > 0 })
}

func (c client) peek() (decisions []Decision) {
	for _, m := range c {
		decisions = append(decisions, m.decision(1))
	}
	return decisions
}

// under returns the client under other policies.
func (c client) under(specs []spec) (next client) {
	rates := func(specs []spec, of spec) (rates []int) {
		for _, s := range specs {
			if s.Kind == of.Kind && s.Period == of.Period {
				rates = append(rates, s.Limit)
			}
		}
		slices.Sort(rates)
		return slices.Compact(rates)
	}
	var oldSpecs []spec
	for _, m := range c {
		oldSpecs = append(oldSpecs, m.spec)
	}
	for _, s := range specs {
		m := meter{debt: new(big.Int)}
		if old := rates(oldSpecs, s); len(old) > 0 {
			rate := old[min(slices.Index(rates(specs, s), s.Limit), len(old)-1)]
			m = c[slices.IndexFunc(oldSpecs, func(o spec) bool { return o.Kind == s.Kind && o.Period == s.Period && o.Limit == rate })].aged(0)
		}
		m.spec = s
		next = append(next, m)
	}
	return next
}

// relatedStack has few periods, so that policies often succeed one another.
var relatedStack = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) spec {
	s := anySpec.Draw(t, "policy")
	s.Period = rapid.SampledFrom([]time.Duration{time.Minute, time.Minute, time.Minute, 7, time.Hour + 1}).Draw(t, "period")
	return s
}), 1, 3)

var (
	adjustments = rapid.OneOf(rapid.IntRange(-6, 6), rapid.IntRange(-40, 40), rapid.SampledFrom([]int{math.MinInt, math.MaxInt}))
	pauses      = rapid.SampledFrom([]time.Duration{1, 6, time.Second, 25 * time.Second, time.Minute - 1, time.Minute, time.Hour})
)

func maxCostOf(specs []spec) int {
	return slices.MinFunc(specs, func(a, b spec) int { return a.Burst - b.Burst }).Burst
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func samePeek(t *rapid.T, got []Decision, c client) {
	if want := c.peek(); !slices.Equal(got, want) {
		t.Fatalf("Peek = %+v, want %+v", got, want)
	}
}

func TestLimiterOperations(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			specs := relatedStack.Draw(t, "policies")
			l, c := testkit.Must(New(policiesOf(specs)...)), client{}.under(specs)
			for range testkit.Size(30, 10) {
				switch rapid.IntRange(0, 11).Draw(t, "operation") {
				case 0, 1, 2:
					if l.Allow() != c.take(1) {
						t.Fatal("Allow differs")
					}
				case 3, 4:
					n := drawCost(t, maxCostOf(specs))
					if testkit.Must(l.Take(n)).Allowed != c.take(n) {
						t.Fatal("Take differs")
					}
				case 5, 6:
					n := adjustments.Draw(t, "n")
					must(t, l.Adjust(n))
					c.adjust(n)
				case 7, 8:
					d := pauses.Draw(t, "pause")
					time.Sleep(d)
					c.age(d)
				case 9:
					specs = relatedStack.Draw(t, "policies")
					must(t, l.SetPolicies(policiesOf(specs)...))
					c = c.under(specs)
				case 10:
					samePeek(t, l.Peek(), c)
				case 11:
					l.Reset()
					c = client{}.under(specs)
				}
			}
			samePeek(t, l.Peek(), c)
		})
	})
}

// A keyedModel follows a Keyed, and judges each key that it drops.
type keyedModel struct {
	*Keyed[int]
	specs   []spec
	clients [5]client
	pinned  [5]time.Time // until the policies that denied it have refilled
}

func (m *keyedModel) holds(key int) bool {
	s, id := m.locate(key)
	return s.find(key, id) >= 0
}

func (m *keyedModel) evictable(key int) bool {
	heavy := slices.ContainsFunc(m.clients[key], func(m meter) bool { return m.spent() > int64(m.Burst/2) })
	return m.clients[key].refilled() || !heavy && !time.Now().Before(m.pinned[key])
}

// withPlace runs a call that needs a place for key, and reports whether it had one.
func (m *keyedModel) withPlace(t *rapid.T, key int, call func()) bool {
	busy, evictable := 0, 0
	for other, c := range m.clients {
		if other != key && !c.refilled() {
			busy++
			if m.evictable(other) {
				evictable++
			}
		}
	}
	needsVictim := int64(busy) >= m.maxKeys
	call()
	dropped := 0
	for other, c := range m.clients {
		if other != key && !c.refilled() && !m.holds(other) {
			if !needsVictim || !m.evictable(other) {
				t.Fatalf("key %d was dropped with %+v", other, c.peek())
			}
			dropped++
			m.forget(other)
		}
	}
	if needsVictim && dropped != min(evictable, 1) {
		t.Fatalf("%d keys were dropped, and %d could be", dropped, evictable)
	}
	return !needsVictim || dropped > 0
}

func (m *keyedModel) forget(key int) {
	m.clients[key] = client{}.under(m.specs)
	m.pinned[key] = time.Time{}
}

func (m *keyedModel) take(t *rapid.T, key, n int) {
	var allowed bool
	hadPlace := m.withPlace(t, key, func() {
		if n == 1 && rapid.Bool().Draw(t, "allow") {
			allowed = m.Allow(key)
		} else {
			allowed = testkit.Must(m.Take(key, n)).Allowed
		}
	})
	if want := hadPlace && m.clients[key].take(n); allowed != want {
		t.Fatalf("a cost of %d for key %d: allowed %v", n, key, allowed)
	}
	for _, meter := range m.clients[key] {
		if allowed || meter.remaining() >= n {
			continue
		}
		if until := time.Now().Add(meter.waitFor(meter.Burst)); until.After(m.pinned[key]) {
			m.pinned[key] = until
		}
	}
}

func (m *keyedModel) adjust(t *rapid.T, key, n int) {
	var err error
	call := func() { err = m.Adjust(key, n) }
	if n <= 0 {
		call()
	} else if !m.withPlace(t, key, call) {
		if !errors.Is(err, ErrTooLarge) {
			t.Fatalf("with no place Adjust gave %v", err)
		}
		return
	}
	must(t, err)
	m.clients[key].adjust(n)
	if n < 0 {
		m.shortenPin(key)
	}
}

func (m *keyedModel) shortenPin(key int) {
	var refill time.Duration
	for _, meter := range m.clients[key] {
		refill = max(refill, meter.waitFor(meter.Burst))
	}
	if at := time.Now().Add(refill); at.Before(m.pinned[key]) {
		m.pinned[key] = at
	}
}

func TestKeyedOperations(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &keyedModel{specs: relatedStack.Draw(t, "policies")}
			m.Keyed = testkit.Must(NewKeyed[int](rapid.IntRange(0, 3).Draw(t, "cap"), policiesOf(m.specs)...))
			for key := range m.clients {
				m.forget(key)
			}
			for range testkit.Size(50, 15) {
				key := rapid.IntRange(0, len(m.clients)-1).Draw(t, "key")
				switch rapid.IntRange(0, 11).Draw(t, "operation") {
				case 0, 1, 2, 3, 4:
					m.take(t, key, max(1, drawCost(t, maxCostOf(m.specs))))
				case 5, 6:
					m.adjust(t, key, adjustments.Draw(t, "n"))
				case 7, 8:
					d := pauses.Draw(t, "pause")
					time.Sleep(d)
					for _, c := range m.clients {
						c.age(d)
					}
				case 9:
					m.specs = relatedStack.Draw(t, "policies")
					must(t, m.SetPolicies(policiesOf(m.specs)...))
					for key, c := range m.clients {
						m.clients[key] = c.under(m.specs)
						m.shortenPin(key)
					}
				case 10:
					samePeek(t, m.Peek(key), m.clients[key])
				case 11:
					m.Reset(key)
					m.forget(key)
				}
				m.check(t)
			}
		})
	})
}

// check recomputes what a Keyed keeps track of.
func (l *Keyed[K]) check(t rapid.TB) {
	total := 0
	for i := range l.shards {
		s, held, tombstones := &l.shards[i], 0, 0
		for account := range s.slots() {
			e := s.owner(account)
			if e.state == tombstone {
				tombstones++
			}
			if e.state != owned {
				if s.ledger.refilledAt(account) != 0 {
					t.Fatalf("an account without a key has spent")
				}
				continue
			}
			for slot := home(e.hash, s.slots()); slot != account; slot = s.next(slot) {
				if s.owner(slot).state == empty {
					t.Fatalf("a search would stop short of a key")
				}
			}
			held++
			if s.ledger.refilledAt(account) < s.refillBound.Load() {
				t.Fatalf("a key refills before its shard's bound")
			}
		}
		if held != s.count || tombstones != s.tombstones || (held+tombstones)*100 > s.slots()*maxLoad {
			t.Fatalf("%d keys and %d tombstones in %d slots, counted as %d and %d", held, tombstones, s.slots(), s.count, s.tombstones)
		}
		if q := s.queues; q != nil {
			if min(len(q.byRefill), len(q.byPriority)) < held || max(len(q.byRefill), len(q.byPriority)) > 2*s.slots()+1 {
				t.Fatalf("%d keys in queues of %d and %d", held, len(q.byRefill), len(q.byPriority))
			}
		}
		total += held
	}
	if total != l.Len() || int64(total) > l.maxKeys {
		t.Fatalf("%d keys held, Len %d, cap %d", total, l.Len(), l.maxKeys)
	}
}
