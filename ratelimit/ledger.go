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
//   - Each account has a cell for each rule, and a ring for each sliding window.
//   - All the cells of an account have the same time of last change. An earlier
//     time counts as that one, so no age is ever negative.
//   - No rule counts more than rule.MaxSpent.
type ledger struct {
	rule.Set
	ringOf  []int // for each sliding window among the rules, which ring of an account is its own
	windows int   // how many of the rules are sliding windows
	cells   []cell
	rings   []ring
}

// A cell is the state of one rule. The zero cell has spent nothing.
type cell struct {
	changedAt uint64

	// A bucket keeps here its debt at that time. A fixed window keeps the instant
	// when it opened in Hi, and what it has used in Lo. A sliding window has a ring.
	value uint128.Int
}

// debt returns what a bucket lacks to be full.
func (c *cell) debt(r *rule.Rule, now uint64) uint128.Int {
	return c.value.Minus(uint128.Mul(now-c.changedAt, r.Rate))
}

// openedAt returns when a fixed window opened.
func (c *cell) openedAt() uint64 { return c.value.Hi }

// used returns what a fixed window has spent.
func (c *cell) used(r *rule.Rule, now uint64) uint64 {
	if now-c.openedAt() >= r.Period {
		return 0
	}
	return c.value.Lo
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

// addAccount appends an account that has spent nothing.
func (g *ledger) addAccount() {
	g.cells = append(g.cells, make([]cell, len(g.Rules))...)
	g.rings = append(g.rings, make([]ring, g.windows)...)
}

func (g *ledger) cellsOf(account int) []cell {
	return g.cells[account*len(g.Rules):][:len(g.Rules)]
}

func (g *ledger) ringsOf(account int) []ring {
	return g.rings[account*g.windows:][:g.windows]
}

// ring returns the account's log for rule j, which is a sliding window.
func (g *ledger) ring(account, j int) *ring { return &g.rings[account*g.windows+g.ringOf[j]] }

func (g *ledger) changedAt(account int) uint64 { return g.cells[account*len(g.Rules)].changedAt }

// clear makes the account as new.
func (g *ledger) clear(account int) {
	clear(g.cellsOf(account))
	clear(g.ringsOf(account))
}

// startAt sets the time of last change of an account that has spent nothing.
func (g *ledger) startAt(account int, now uint64) {
	cells := g.cellsOf(account)
	for j := range cells {
		cells[j].changedAt = now
	}
}

// trySpend takes n, from 1 to MaxCost, from every rule of the account or from none.
func (g *ledger) trySpend(account int, now, n uint64) bool {
	cells := g.cellsOf(account)
	now = max(now, cells[0].changedAt)
	for j := range cells {
		r, c := &g.Rules[j], &cells[j]
		var fits bool
		switch r.Kind {
		case rule.Bucket:
			fits = !r.Capacity.Less(c.debt(r, now).Plus(r.Units(n)))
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
	cells := g.cellsOf(account)
	now = max(now, cells[0].changedAt)
	for j := range cells {
		r, c := &g.Rules[j], &cells[j]
		switch r.Kind {
		case rule.Bucket:
			c.value = uint128.Min(c.debt(r, now).Plus(r.Units(n)), r.Units(rule.MaxSpent))
		case rule.Fixed:
			if c.used(r, now) == 0 {
				c.value = uint128.Int{Hi: now} // a new window opens
			}
			c.value.Lo = min(c.value.Lo+n, rule.MaxSpent)
		case rule.Sliding:
			log := g.ring(account, j)
			if !log.trySpend(now, r.Period, rule.MaxSpent-n, n) {
				log.dropExpired(now, r.Period)
				if rest := rule.MaxSpent - log.spentSince(0); rest > 0 {
					log.trySpend(now, r.Period, rule.MaxSpent, rest)
				}
			}
		}
		c.changedAt = now
	}
}

// refund gives n back to every rule of the account, or all that it has spent if
// that is less.
func (g *ledger) refund(account int, now, n uint64) {
	cells := g.cellsOf(account)
	now = max(now, cells[0].changedAt)
	for j := range cells {
		r, c := &g.Rules[j], &cells[j]
		switch r.Kind {
		case rule.Bucket:
			c.value = c.debt(r, now).Minus(r.Units(n))
		case rule.Fixed:
			used := c.used(r, now)
			c.value.Lo = used - min(n, used)
		case rule.Sliding:
			log := g.ring(account, j)
			log.dropExpired(now, r.Period)
			log.refund(n)
		}
		c.changedAt = now
	}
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
	r, c := &g.Rules[j], &g.cellsOf(account)[j]
	switch r.Kind {
	case rule.Bucket:
		return r.BucketStatus(c.debt(r, now), pending)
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
	r, c := &g.Rules[j], &g.cellsOf(account)[j]
	switch r.Kind {
	case rule.Bucket:
		if excess := c.value.Minus(r.Units(maxUsed)); excess != (uint128.Int{}) {
			return after(c.changedAt, r.RefillTime(excess))
		}
	case rule.Fixed:
		if c.value.Lo > maxUsed {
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

// carryOver returns a ledger of the given rules that has the same accounts, with
// what they spent under rules of the same kind and period. It takes g's rings.
//
// changeAt gives the instant at which the rules change for an account: a bucket
// refills at its old rate until then.
func (g *ledger) carryOver(set rule.Set, changeAt func(account int) uint64) ledger {
	accounts := len(g.cells) / len(g.Rules)
	next := newLedger(set)
	next.cells = make([]cell, accounts*len(set.Rules))
	next.rings = make([]ring, accounts*next.windows)
	taken := make([]bool, len(g.Rules)) // whether a new rule has this rule's rings

	for j := range set.Rules {
		old := g.Predecessor(&set.Rules[j])
		for account := range accounts {
			c := &next.cellsOf(account)[j]
			c.changedAt = max(changeAt(account), g.changedAt(account))
			switch {
			case old < 0:
			case g.Rules[old].Kind == rule.Bucket:
				c.value = g.cellsOf(account)[old].debt(&g.Rules[old], c.changedAt)
			case g.Rules[old].Kind == rule.Fixed:
				c.value = g.cellsOf(account)[old].value
			case taken[old]:
				*next.ring(account, j) = g.ring(account, old).clone()
			default:
				*next.ring(account, j) = *g.ring(account, old)
			}
		}
		if old >= 0 {
			taken[old] = true
		}
	}
	return next
}
