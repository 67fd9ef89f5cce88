// Package rule is what the local and the Redis rate limiter share, so that they
// decide alike: checked policies, and the way from a policy's state to a
// decision. Lengths of time are nanoseconds in a uint64.
package rule

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/marrow/marrow/ratelimit/internal/uint128"
)

const (
	// MaxPolicies is the most that one limiter stacks.
	MaxPolicies = 64

	// MaxSpent is the most that a rule counts as spent, debt included.
	MaxSpent = math.MaxInt64
)

// A Kind is an algorithm. Its value is stored in Redis.
type Kind byte

// The algorithms.
const (
	Fixed   Kind = 'f'
	Sliding Kind = 's'
	Bucket  Kind = 'b'
)

// Params are a policy's parameters as given. ratelimit.Policy embeds them, which
// lets this package read a Policy and adds nothing to its exported methods.
type Params struct {
	kind         Kind
	limit, burst int
	period       time.Duration
}

// NewParams records the parameters. A window's burst is its limit.
func NewParams(kind Kind, limit int, period time.Duration, burst int) Params {
	return Params{kind, limit, burst, period}
}

func (p Params) params() Params { return p }

// Describe returns the call that makes the policy.
func Describe(p Params) string {
	switch p.kind {
	case Fixed:
		return fmt.Sprintf("FixedWindow(%d, %v)", p.limit, p.period)
	case Sliding:
		return fmt.Sprintf("SlidingWindow(%d, %v)", p.limit, p.period)
	case Bucket:
		return fmt.Sprintf("TokenBucket(%d, %v, %d)", p.limit, p.period, p.burst)
	}
	return "Policy{}"
}

// A Rule is a checked policy.
//
// A bucket counts its debt, which is what it lacks to be full, in units of
// 1/Period of a token. So a token is Period units and a nanosecond refills Rate
// units, both whole numbers, and buckets of one period have the same unit.
type Rule struct {
	Kind   Kind
	Period uint64
	Limit  uint64 // the most that can be spent at once: a window's limit, a bucket's burst

	// For buckets only.
	Rate     uint64      // tokens in a period
	Capacity uint128.Int // Limit tokens, in units

	// Rank tells apart the buckets of one period in a set, as each rate has a debt
	// of its own. It is the number of lower rates among them, and 0 for a window.
	Rank int
}

// Units returns n tokens in a bucket's units.
func (r *Rule) Units(n uint64) uint128.Int { return uint128.Mul(n, r.Period) }

// RefillTime returns how long a bucket takes to make up for debt.
func (r *Rule) RefillTime(debt uint128.Int) uint64 { return debt.DivUp(r.Rate) }

// CommonFactor returns the greatest common divisor of a bucket's period and rate.
func (r *Rule) CommonFactor() uint64 {
	a, b := r.Period, r.Rate
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// A Set is the rules of one limiter. It is never changed once made.
type Set struct {
	Rules   []Rule // in the order given
	MaxCost int    // the largest cost that can pass
}

// Errors are the errors of package ratelimit, which this package cannot import.
type Errors struct{ Invalid, TooLarge error }

// NewSet checks the policies.
func NewSet[P interface{ params() Params }](policies []P, errs *Errors) (Set, error) {
	if len(policies) == 0 || len(policies) > MaxPolicies {
		return Set{}, fmt.Errorf("%w: %d policies, want 1 to %d", errs.Invalid, len(policies), MaxPolicies)
	}
	set := Set{MaxCost: math.MaxInt}
	for _, policy := range policies {
		p := policy.params()
		switch {
		case p.limit <= 0:
			return Set{}, fmt.Errorf("%w: limit %d is not positive", errs.Invalid, p.limit)
		case p.period <= 0:
			return Set{}, fmt.Errorf("%w: period %v is not positive", errs.Invalid, p.period)
		case p.burst <= 0:
			return Set{}, fmt.Errorf("%w: burst %d is not positive", errs.Invalid, p.burst)
		}
		r := Rule{Kind: p.kind, Period: uint64(p.period), Limit: uint64(p.burst)}
		if p.kind == Bucket {
			r.Rate = uint64(p.limit)
			r.Capacity = r.Units(r.Limit)
		}
		set.Rules = append(set.Rules, r)
		set.MaxCost = min(set.MaxCost, p.burst)
	}
	for i := range set.Rules {
		set.Rules[i].Rank = set.lowerRates(&set.Rules[i])
	}
	return set, nil
}

func (s *Set) lowerRates(r *Rule) int {
	var rates []uint64
	for _, other := range s.Rules {
		if other.Kind == r.Kind && other.Period == r.Period && other.Rate < r.Rate && !slices.Contains(rates, other.Rate) {
			rates = append(rates, other.Rate)
		}
	}
	return len(rates)
}

// Predecessor returns the index of the rule in s whose state carries over to r,
// or -1. It has r's kind and period, and r's rank or the nearest below.
func (s *Set) Predecessor(r *Rule) int {
	best := -1
	for i, old := range s.Rules {
		matches := old.Kind == r.Kind && old.Period == r.Period && old.Rank <= r.Rank
		if matches && (best < 0 || old.Rank > s.Rules[best].Rank) {
			best = i
		}
	}
	return best
}

// CheckCost refuses a cost that is negative or can never pass.
func (s *Set) CheckCost(n int, errs *Errors) error {
	switch {
	case n < 0:
		return fmt.Errorf("%w: cost %d is negative", errs.Invalid, n)
	case n > s.MaxCost:
		return fmt.Errorf("%w: cost %d can never pass a limit of %d", errs.TooLarge, n, s.MaxCost)
	}
	return nil
}

// Magnitude returns the absolute value of n, up to [MaxSpent].
func Magnitude(n int) uint64 {
	if n < 0 {
		return min(-uint64(n), MaxSpent)
	}
	return uint64(n)
}
