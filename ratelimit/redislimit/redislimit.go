package redislimit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

// ErrCorrupt reports a key that holds something other than a limiter's state, or
// a reply that is not the script's.
var ErrCorrupt = errors.New("redislimit: corrupt state or reply")

var ruleErrors = &rule.Errors{Invalid: ratelimit.ErrInvalid, TooLarge: ratelimit.ErrTooLarge}

// Do sends args as one command to the node that owns key, and must return by the
// deadline of ctx. It gives integers as int64, strings as string or []byte, arrays
// as []any, and an error reply as an error that has the server's text.
type Do = func(ctx context.Context, key string, args []string) (any, error)

// A Limiter applies its policies to each key separately. It holds no counts of its
// own and is safe for concurrent use. Make one with [New], and do not copy it.
type Limiter struct {
	notStored
	do     Do
	prefix string

	config   atomic.Pointer[config]
	configMu sync.Mutex // held to replace config
}

// A config is a limiter's policies with what follows from them. Only notInV1 changes.
type config struct {
	rule.Set
	since   time.Time
	takeOne []string   // the script's arguments for the usual request
	v1      []v1Layout // where version 1 may have left state, the likeliest first
	notInV1 keyCache   // keys that were looked for there in vain
}

// New returns a limiter that sends nothing to the server until it is used.
//
// Limiters of one prefix share what a key has spent under a policy of the same kind
// and period, whatever its limit and whatever their other policies. So a deploy can
// change one policy and keep the counts of all. Give limits that must count
// separately a prefix each.
//
// New fails with [ratelimit.ErrInvalid] for a nil do or bad policies, and with
// [ratelimit.ErrTooLarge] for a bucket that takes over 10^16 years to fill.
func New(do Do, prefix string, policies ...ratelimit.Policy) (*Limiter, error) {
	if do == nil {
		return nil, fmt.Errorf("redislimit: %w: nil function", ratelimit.ErrInvalid)
	}
	l := &Limiter{do: do, prefix: prefix}
	l.config.Store(&config{})
	if err := l.SetPolicies(policies...); err != nil {
		return nil, err
	}
	return l, nil
}

// SetPolicies is [ratelimit.Limiter.SetPolicies] for this Limiter, and not for
// others of its prefix. It sends nothing: each key takes on the policies when it is
// next used. Until then it expires when it would have refilled under the old ones.
// SetPolicies fails as [New] does, and then changes nothing.
func (l *Limiter) SetPolicies(policies ...ratelimit.Policy) error {
	set, err := rule.NewSet(policies, ruleErrors)
	if err != nil {
		return fmt.Errorf("redislimit: %w", err)
	}
	for _, r := range set.Rules {
		if r.Kind != rule.Bucket {
			continue
		}
		if whole, _ := span(&r, r.Capacity); whole == maxSpan {
			return fmt.Errorf("redislimit: %w: a burst of %d takes over 10^16 years to fill", ratelimit.ErrTooLarge, r.Limit)
		}
	}
	l.configMu.Lock()
	defer l.configMu.Unlock()
	now := time.Now()
	l.config.Store(&config{
		Set:     set,
		since:   now,
		takeOne: arguments(set.Rules, opTake, 1),
		v1:      v1Layouts(l.config.Load().v1, set.Rules, now),
	})
	return nil
}

// Take spends n for key if every policy has that much left. Take with 0 only looks.
//
// A denial is not an error. Take fails as [ratelimit.Limiter.Take] does for a bad
// n, with [ErrCorrupt], or with the error of ctx or of the client, wrapped.
func (l *Limiter) Take(ctx context.Context, key string, n int) (ratelimit.Decision, error) {
	c := l.config.Load()
	if err := c.CheckCost(n, ruleErrors); err != nil {
		return ratelimit.Decision{}, fmt.Errorf("redislimit: %w", err)
	}
	op := opTake
	if n == 0 {
		op = opLook
	}
	rep, err := l.call(ctx, c, key, op, uint64(n))
	if err != nil {
		return ratelimit.Decision{}, err
	}
	return ratelimit.Decision(rep.decision()), nil
}

// Adjust is [ratelimit.Limiter.Adjust] for one key: a positive n is spent even into
// debt, and a negative one is given back, but never above a limit. It fails with
// [ErrCorrupt], or with the error of ctx or of the client, wrapped.
func (l *Limiter) Adjust(ctx context.Context, key string, n int) error {
	if n == 0 {
		return nil
	}
	op := opSpend
	if n < 0 {
		op = opRefund
	}
	_, err := l.call(ctx, l.config.Load(), key, op, rule.Magnitude(n))
	return err
}

// Reset forgets all that key has spent under this limiter's policies, and any debt.
// It fails as [Limiter.Adjust] does.
func (l *Limiter) Reset(ctx context.Context, key string) error {
	_, err := l.call(ctx, l.config.Load(), key, opRefund, rule.MaxSpent)
	return err
}

// Peek is [ratelimit.Limiter.Peek] for one key: for each policy, in the order given,
// whether a cost of 1 would pass and what remains. It fails as [Limiter.Adjust] does.
func (l *Limiter) Peek(ctx context.Context, key string) ([]ratelimit.Decision, error) {
	rep, err := l.call(ctx, l.config.Load(), key, opLook, 1)
	if err != nil {
		return nil, err
	}
	decisions := make([]ratelimit.Decision, len(rep.statuses))
	for i, s := range rep.statuses {
		decisions[i] = ratelimit.Decision(s.Decision(rep.lag))
	}
	return decisions, nil
}

// call runs take.lua, after importing the key's version 1 state if it asks for that.
func (l *Limiter) call(ctx context.Context, c *config, key string, op operation, n uint64) (report, error) {
	if err := ctx.Err(); err != nil {
		return report{}, fmt.Errorf("redislimit: %w", err)
	}
	name := l.prefix + ":v2:" + key
	args := c.takeOne
	if op != opTake || n != 1 {
		args = arguments(c.Rules, op, n)
	}
	age := time.Since(c.since)
	run := func(v1Names []string) (any, error) {
		head := []string{string(op), strconv.FormatInt(age.Microseconds(), 10), strconv.Itoa(len(v1Names))}
		return takeScript.run(ctx, l.do, name, head, args, v1Names)
	}

	layouts, v1Names := l.v1Candidates(c, key, c.since.Add(age))
	reply, err := run(v1Names)
	if err != nil {
		return report{}, err
	}
	numbers := integers(reply)
	if numbers != nil && numbers[0] == replyNeedsImport {
		foundAny := false
		for _, i := range numbers[1:] {
			if i == 0 || i > uint64(len(layouts)) {
				return report{}, badReply(name, reply)
			}
			found, err := l.importV1(ctx, layouts[i-1], v1Names[i-1], name)
			if err != nil {
				return report{}, err
			}
			foundAny = foundAny || found
		}
		if !foundAny && op != opLook { // a look must not change what later calls find
			c.notInV1.add(key)
		}
		reply, err = run(nil)
		if err != nil {
			return report{}, err
		}
		numbers = integers(reply)
	}
	rep, ok := readReport(c.Rules, op, n, numbers)
	if !ok {
		return report{}, badReply(name, reply)
	}
	return rep, nil
}

// String returns a short summary.
func (l *Limiter) String() string { return fmt.Sprintf("redislimit.Limiter{prefix %q}", l.prefix) }

// LogValue gives [Limiter.String] to log/slog.
func (l *Limiter) LogValue() slog.Value { return slog.StringValue(l.String()) }

// notStored makes encoders fail, where they would otherwise write {}.
type notStored struct{}

var errNotStored = textform.Refuse("redislimit", "Limiter", "its counts are on the server")

// MarshalText fails with [errors.ErrUnsupported]: a Limiter has no stored form.
func (notStored) MarshalText() ([]byte, error) { return nil, errNotStored }

// UnmarshalText fails as MarshalText does.
func (notStored) UnmarshalText([]byte) error { return errNotStored }
