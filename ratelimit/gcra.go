package ratelimit

import (
	"math"
	"sync/atomic"

	"github.com/marrow/marrow/ratelimit/internal/rule"
	"github.com/marrow/marrow/ratelimit/internal/uint128"
)

// A gcra lets Limiter.Allow run a lone token bucket without the lock, by the
// generic cell rate algorithm. The bucket's whole state is then one word: the time
// at which it will be full. A request adds a token's worth to that, and passes if
// the sum is no further ahead of the present than the capacity.
//
// Time is counted from the clock's origin in ticks, the largest unit in which both
// a token and a nanosecond are whole numbers.
//
// The state is in one place at a time: in fullAt, or in the limiter's ledger while
// fullAt holds inLedger. Only the holder of the limiter's lock moves it.
type gcra struct {
	unitsPerTick uint64
	rate         uint64 // ticks in a nanosecond
	token        uint64
	capacity     uint64
	lifetime     uint64 // the nanoseconds from the origin for which no sum can overflow

	fullAt atomic.Uint64
}

const (
	inLedger = math.MaxUint64
	maxTicks = 1 << 62 // of debt or capacity
)

// newGCRA returns nil unless the rules are one bucket that fits in a word.
func newGCRA(rules []rule.Rule) *gcra {
	r := &rules[0]
	if len(rules) > 1 || r.Kind != rule.Bucket {
		return nil
	}
	unit := r.CommonFactor()
	g := &gcra{unitsPerTick: unit, rate: r.Rate / unit, token: r.Period / unit, capacity: r.Capacity.DivUp(unit)}
	if g.capacity >= maxTicks {
		return nil
	}
	g.lifetime = math.MaxInt64 / g.rate
	g.fullAt.Store(inLedger)
	return g
}

// allow decides a request of cost 1, if it can.
func (g *gcra) allow(c *clock) (allowed, decided bool) {
	beforeClock := g.fullAt.Load()
	elapsed := c.now() - originInstant
	for elapsed < g.lifetime {
		fullAt := g.fullAt.Load()
		if fullAt == inLedger {
			break
		}
		now := elapsed * g.rate
		next := max(fullAt, now) + g.token
		switch {
		case next-now <= g.capacity:
			if g.fullAt.CompareAndSwap(fullAt, next) {
				return true, true
			}
		case fullAt == beforeClock:
			return false, true
		default:
			// Someone has spent since we read the clock, perhaps at a later time
			// than ours. A denial by our older time could be wrong.
			beforeClock = fullAt
			elapsed = c.now() - originInstant
		}
	}
	return false, false
}

// load moves the state out of the ledger's record, if it fits in a word.
func (g *gcra) load(rec *record, now uint64) {
	inRange := originInstant <= rec.changedAt && rec.changedAt <= now && now-originInstant < g.lifetime
	if debt := rec.first.DivUp(g.unitsPerTick); inRange && debt < maxTicks {
		g.fullAt.Store((rec.changedAt-originInstant)*g.rate + debt)
	}
}

// unload moves the state back into the ledger's record, and reports whether it was out.
func (g *gcra) unload(r *rule.Rule, rec *record, clock *clock) bool {
	if g.fullAt.Load() == inLedger {
		return false
	}
	debt := g.fullAt.Swap(inLedger) - (rec.changedAt-originInstant)*g.rate
	rec.first.Int = uint128.Mul(debt, g.unitsPerTick) // as of the record's old time
	now := max(clock.now(), rec.changedAt)            // no earlier than any request that the word has seen
	rec.first.Int = rec.first.debt(r, now-rec.changedAt)
	rec.changedAt = now
	return true
}
