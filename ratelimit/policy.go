package ratelimit

import (
	"errors"
	"log/slog"
	"time"

	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

var (
	// ErrInvalid reports a limit, period or burst that is not positive, no
	// policies or more than 64, a negative cost or cap, or a NaN key.
	ErrInvalid = errors.New("ratelimit: invalid argument")

	// ErrTooLarge reports a cost above a window's limit or a bucket's burst,
	// which no amount of waiting would let pass, or an Adjust for a new key when
	// the cap leaves no place for it.
	ErrTooLarge = errors.New("ratelimit: too large")
)

var ruleErrors = &rule.Errors{Invalid: ErrInvalid, TooLarge: ErrTooLarge}

// A Policy is one rule of a limiter. It holds no state, so it may be copied and
// used for many limiters, which check its parameters. The zero Policy is invalid.
type Policy struct{ params }

type params = rule.Params

// FixedWindow allows limit in a window that opens at its first request. Up to
// twice as much can pass around the moment when one window follows another.
func FixedWindow(limit int, window time.Duration) Policy {
	return Policy{rule.NewParams(rule.Fixed, limit, window, limit)}
}

// SlidingWindow allows limit in any stretch of time as long as window: what is
// spent comes back exactly that much later. It keeps 16 bytes for each allowed
// request in the window, whatever its cost, in a ring that grows and shrinks.
func SlidingWindow(limit int, window time.Duration) Policy {
	return Policy{rule.NewParams(rule.Sliding, limit, window, limit)}
}

// TokenBucket allows burst at once, and refills evenly by limit every per. It
// starts full.
func TokenBucket(limit int, per time.Duration, burst int) Policy {
	return Policy{rule.NewParams(rule.Bucket, limit, per, burst)}
}

// String returns the call that makes p, such as "FixedWindow(100, 1m0s)".
func (p Policy) String() string { return rule.Describe(p.params) }

// LogValue gives [Policy.String] to log/slog.
func (p Policy) LogValue() slog.Value { return slog.StringValue(p.String()) }

// MarshalText fails with [errors.ErrUnsupported]: a Policy has no stored form.
func (Policy) MarshalText() ([]byte, error) { return nil, errPolicyNotStored }

// UnmarshalText fails as [Policy.MarshalText] does.
func (*Policy) UnmarshalText([]byte) error { return errPolicyNotStored }

var errPolicyNotStored = textform.Refuse("ratelimit", "Policy", "save its parameters")

// A Decision is the answer to a request. Of stacked policies, Limit, Remaining
// and ResetAfter describe the one with least left (at a tie, the one that takes
// longest to refill), and RetryAfter is the longest wait. A wait of more than
// 292 years is reported as the longest Duration.
type Decision struct {
	Allowed    bool
	Limit      int           // a window's limit, or a bucket's burst
	Remaining  int           // what could still be taken now
	RetryAfter time.Duration // until this request passes, if no other does first; 0 if Allowed
	ResetAfter time.Duration // until Remaining is back at Limit
}
