package ratelimit

import (
	"github.com/marrow/marrow/ratelimit/internal/rule"
	"github.com/marrow/marrow/ratelimit/internal/uint128"
)

// A ledger holds accounts, numbered from 0: what each client has spent under each
// rule. A Limiter has one account, and a shard of a Keyed one for each key. They
// lie in flat arrays, so a bucket or a fixed window allocates nothing for a key.
//
// Invariants:
//   - Each account has a counter for each rule, and a ring for each sliding window.
//   - A time before an account's last change counts as that time, so no age is
//     ever negative.
//   - No rule counts more than rule.MaxSpent.
type ledger struct {
	rule.Set
	records []record  // one for each account
	more    []counter // for each account, those of the second and later rules
	rings   []ring
	ringOf  []int // for each sliding window among the rules, which ring of an account is its own
	windows int   // how many of the rules are sliding windows
}

// A record is all that a request reads if there is one rule. Among a million keys a
// cache miss costs more than the rest of a decision, so it is kept in one place.
type record struct {
	owner     owner // for a shard's use
	changedAt uint64
	first     counter
}

// A counter is the state of one rule at its account's last change, and zero if
// nothing was spent. A bucket keeps its debt here. A fixed window keeps the instant
// when it opened in Hi, and what it has used in Lo. A sliding window has its ring.
type counter struct{ uint128.Int }

// debt returns what a bucket lacks to be full, some time after the last change.
func (c *counter) debt(r *rule.Rule, elapsed uint64) uint128.Int {
	return c.Minus(uint128.Mul(elapsed, r.Rate))
}

// openedAt returns when a fixed window opened.
func (c *counter) openedAt() uint64 { return c.Hi }

// used returns what a fixed window has spent.
func (c *counter) used(r *rule.Rule, now uint64) uint64 {
	if now-c.openedAt() >= r.Period {
		return 0
	}
	return c.Lo
}

func newLedger(set rule.Set) ledger {
	g := ledger{Set: set, ringOf: make([]int, len(set.Rules))}
	for j, r := range set.Rules {
		if r.Kind == rule.Sliding {
			g.ringOf[j] = g.windows
			g.windows++
		}
	}
	return g
}

// allocate replaces the accounts with n that have spent nothing.
func (g *ledger) allocate(n int) {
	g.records = make([]record, n)
	g.more = make([]counter, n*(len(g.Rules)-1))
	g.rings = make([]ring, n*g.windows)
}

// counter returns the account's counter for rule j.
func (g *ledger) counter(account, j int) *counter {
	if j == 0 {
		return &g.records[account].first
	}
	return &g.more[account*(len(g.Rules)-1)+j-1]
}

// ring returns the account's log for rule j, which is a sliding window.
func (g *ledger) ring(account, j int) *ring { return &g.rings[account*g.windows+g.ringOf[j]] }

func (g *ledger) changedAt(account int) uint64 { return g.records[account].changedAt }

// rest returns the parts of an account that lie outside its record.
func (g *ledger) rest(account int) ([]counter, []ring) {
	n := len(g.Rules) - 1
	return g.more[account*n:][:n], g.rings[account*g.windows:][:g.windows]
}

// clear makes the account as new, with no owner.
func (g *ledger) clear(account int) {
	g.records[account] = record{}
	counters, rings := g.rest(account)
	clear(counters)
	clear(rings)
}

// copyFrom overwrites an account with one of another ledger that has the same rules.
func (g *ledger) copyFrom(account int, source *ledger, from int) {
	g.records[account] = source.records[from]
	counters, rings := g.rest(account)
	sourceCounters, sourceRings := source.rest(from)
	copy(counters, sourceCounters)
	copy(rings, sourceRings)
}

// trySpend takes n, from 1 to MaxCost, from every rule of the account or from none.
func (g *ledger) trySpend(account int, now, n uint64) bool {
	changedAt := g.changedAt(account)
	now = max(now, changedAt)
	for j := range g.Rules {
		r, c := &g.Rules[j], g.counter(account, j)
		var fits bool
		switch r.Kind {
		case rule.Bucket:
			fits = !r.Capacity.Less(c.debt(r, now-changedAt).Plus(r.Units(n)))
		case rule.Fixed:
			fits = c.used(r, now) <= r.Limit-n
		case rule.Sliding:
			// If it fits with the expired stamps counted, there is no need to find them.
			log := g.ring(account, j)
			fits = log.spentSince(0) <= r.Limit-n || log.spentSince(log.expired(now, r.Period)) <= r.Limit-n
		}
		if !fits {
			return false
		}
	}
	g.spend(account, now, n)
	return true
}

// spend takes n, at least 1, from every rule of the account, even into debt.
func (g *ledger) spend(account int, now, n uint64) {
	changedAt := g.changedAt(account)
	now = max(now, changedAt)
	for j := range g.Rules {
		r, c := &g.Rules[j], g.counter(account, j)
		switch r.Kind {
		case rule.Bucket:
			c.Int = uint128.Min(c.debt(r, now-changedAt).Plus(r.Units(n)), r.Units(rule.MaxSpent))
		case rule.Fixed:
			if c.used(r, now) == 0 {
				c.Int = uint128.Int{Hi: now} // a new window opens
			}
			c.Lo = min(c.Lo+n, rule.MaxSpent)
		case rule.Sliding:
			log := g.ring(account, j)
			if !log.trySpend(now, r.Period, rule.MaxSpent-n, n) {
				log.dropExpired(now, r.Period)
				if rest := rule.MaxSpent - log.spentSince(0); rest > 0 {
					log.trySpend(now, r.Period, rule.MaxSpent, rest)
				}
			}
		}
	}
	g.records[account].changedAt = now
}

// refund gives n back to every rule of the account, or all that it has spent if
// that is less.
func (g *ledger) refund(account int, now, n uint64) {
	changedAt := g.changedAt(account)
	now = max(now, changedAt)
	for j := range g.Rules {
		r, c := &g.Rules[j], g.counter(account, j)
		switch r.Kind {
		case rule.Bucket:
			c.Int = c.debt(r, now-changedAt).Minus(r.Units(n))
		case rule.Fixed:
			used := c.used(r, now)
			c.Lo = used - min(n, used)
		case rule.Sliding:
			log := g.ring(account, j)
			log.dropExpired(now, r.Period)
			log.refund(n)
		}
	}
	g.records[account].changedAt = now
}

// take is trySpend for any n up to MaxCost, with a report of the result.
func (g *ledger) take(account int, now, n uint64) Decision {
	pending := n
	if n > 0 && g.trySpend(account, now, n) {
		pending = 0
	}
	at := max(now, g.changedAt(account))
	var all rule.Status
	for j := range g.Rules {
		all = all.Stack(g.status(account, j, at, pending))
	}
	return Decision(all.Decision(at - now))
}

// peek reports how each rule stands toward a cost of 1.
func (g *ledger) peek(account int, now uint64) []Decision {
	at := max(now, g.changedAt(account))
	decisions := make([]Decision, len(g.Rules))
	for j := range decisions {
		decisions[j] = Decision(g.status(account, j, at, 1).Decision(at - now))
	}
	return decisions
}

// status returns how rule j stands toward a pending cost, at an instant that is
// not before the account's last change.
func (g *ledger) status(account, j int, now, pending uint64) rule.Status {
	r, c := &g.Rules[j], g.counter(account, j)
	switch r.Kind {
	case rule.Bucket:
		return r.BucketStatus(c.debt(r, now-g.changedAt(account)), pending)
	case rule.Fixed:
		age := now - c.openedAt()
		return r.WindowStatus(c.used(r, now), age, age, pending)
	}
	log := g.ring(account, j)
	first := log.expired(now, r.Period)
	used := log.spentSince(first)
	var newestAge, blockingAge uint64
	if used > 0 {
		newestAge = now - log.at(log.n-1).time
	}
	if used > r.Limit-pending {
		blockingAge = now - log.blockingTime(first, r.Limit-pending)
	}
	return r.WindowStatus(used, newestAge, blockingAge, pending)
}

// drainedAt returns the instant from which rule j counts at most maxUsed as spent,
// or 0 if it did so at the account's last change.
func (g *ledger) drainedAt(account, j int, maxUsed uint64) uint64 {
	r, c := &g.Rules[j], g.counter(account, j)
	switch r.Kind {
	case rule.Bucket:
		if excess := c.Minus(r.Units(maxUsed)); excess != (uint128.Int{}) {
			return after(g.changedAt(account), r.RefillTime(excess))
		}
	case rule.Fixed:
		if c.Lo > maxUsed {
			return after(c.openedAt(), r.Period)
		}
	case rule.Sliding:
		if log := g.ring(account, j); log.spentSince(0) > maxUsed {
			return after(log.blockingTime(0, maxUsed), r.Period)
		}
	}
	return 0
}

// refilledAt returns the instant from which the account is as good as new.
// Spending never brings it forward.
func (g *ledger) refilledAt(account int) (at uint64) {
	for j := range g.Rules {
		at = max(at, g.drainedAt(account, j, 0))
	}
	return at
}

// halfRefilledAt returns the instant from which the account has spent at most half
// of each limit.
func (g *ledger) halfRefilledAt(account int) (at uint64) {
	for j := range g.Rules {
		at = max(at, g.drainedAt(account, j, g.Rules[j].Limit/2))
	}
	return at
}

// carryOver returns a ledger of the given rules that has the same accounts, with
// what they spent under rules of the same kind and period. It takes g's rings.
//
// changeAt gives the instant at which the rules change for an account: a bucket
// refills at its old rate until then.
func (g *ledger) carryOver(set rule.Set, changeAt func(account int) uint64) ledger {
	next := newLedger(set)
	next.allocate(len(g.records))
	for account, old := range g.records {
		next.records[account] = record{owner: old.owner, changedAt: max(changeAt(account), old.changedAt)}
	}

	taken := make([]bool, len(g.Rules)) // whether a new rule has this rule's rings
	for j := range set.Rules {
		from := g.Predecessor(&set.Rules[j])
		if from < 0 {
			continue
		}
		r := &g.Rules[from]
		for account := range g.records {
			switch {
			case r.Kind == rule.Bucket:
				elapsed := next.changedAt(account) - g.changedAt(account)
				next.counter(account, j).Int = g.counter(account, from).debt(r, elapsed)
			case r.Kind == rule.Fixed:
				*next.counter(account, j) = *g.counter(account, from)
			case taken[from]:
				*next.ring(account, j) = g.ring(account, from).clone()
			default:
				*next.ring(account, j) = *g.ring(account, from)
			}
		}
		taken[from] = true
	}
	return next
}
