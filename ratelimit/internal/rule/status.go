package rule

import (
	"cmp"
	"math"
	"time"

	"github.com/marrow/marrow/ratelimit/internal/uint128"
)

// A Status is how a rule, or a stack of them, stands at some moment.
type Status struct {
	Limit, Left uint64
	Wait        uint64 // until the pending cost would pass; 0 if it would now
	Reset       uint64 // until Left is back at Limit
}

// Decision converts to ratelimit.Decision.
type Decision struct {
	Allowed                bool
	Limit, Remaining       int
	RetryAfter, ResetAfter time.Duration
}

// BucketStatus returns the status of a bucket. pending is a cost that has not
// been spent, such as that of a denied request, or 0.
func (r *Rule) BucketStatus(debt uint128.Int, pending uint64) Status {
	spent := min(debt.DivUp(r.Period), r.Limit)
	s := Status{Limit: r.Limit, Left: r.Limit - spent, Reset: r.RefillTime(debt)}
	if pending > s.Left {
		s.Wait = r.RefillTime(debt.Minus(r.Units(r.Limit - pending)))
	}
	return s
}

// WindowStatus returns the status of a window that holds used. newestAge is the
// age of the last request in it, and blockingAge that of the last one that must
// leave before pending fits. In a fixed window both are the window's own age.
func (r *Rule) WindowStatus(used, newestAge, blockingAge, pending uint64) Status {
	s := Status{Limit: r.Limit, Left: r.Limit - min(used, r.Limit)}
	if used > 0 {
		s.Reset = r.Period - newestAge
	}
	if pending > s.Left {
		s.Wait = r.Period - blockingAge
	}
	return s
}

// Stack returns the tighter of two statuses, with the longer wait. Their order
// does not matter, and a zero s is neutral.
func (s Status) Stack(other Status) Status {
	wait := max(s.Wait, other.Wait)
	if s.Limit == 0 || other.tighterThan(s) {
		s = other
	}
	s.Wait = wait
	return s
}

func (s Status) tighterThan(other Status) bool {
	return cmp.Or(
		cmp.Compare(s.Left, other.Left),
		cmp.Compare(other.Reset, s.Reset),
		cmp.Compare(s.Limit, other.Limit),
	) < 0
}

// Decision reports s to a caller whose clock is lag behind the moment of s.
func (s Status) Decision(lag uint64) Decision {
	return Decision{
		Allowed:    s.Wait == 0,
		Limit:      int(s.Limit),
		Remaining:  int(s.Left),
		RetryAfter: duration(s.Wait, lag),
		ResetAfter: duration(s.Reset, lag),
	}
}

func duration(d, lag uint64) time.Duration {
	if d == 0 {
		return 0
	}
	return time.Duration(min(uint128.SaturatingAdd(d, lag), math.MaxInt64))
}
