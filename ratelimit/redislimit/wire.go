package redislimit

import (
	"strconv"
	"strings"

	"github.com/marrow/marrow/ratelimit/internal/rule"
	"github.com/marrow/marrow/ratelimit/internal/uint128"
)

// This file writes the arguments of take.lua and reads its reply. The head of that
// script defines pairs, spans and bounds.

const (
	pairBase = 1_000_000_000_000_000
	micro    = 1000 // nanoseconds in a tick of the server's clock
)

// maxSpan is the longest span, in whole microseconds: some 10^16 years.
var maxSpan = uint128.Mul(pairBase, pairBase)

// An operation is what the script is asked to do.
type operation string

const (
	opTake   operation = "take"
	opLook   operation = "look"
	opSpend  operation = "spend"
	opRefund operation = "refund"
)

// The first number of a reply.
const (
	replyTook        = 1
	replyNeedsImport = 2
)

// recordName is what limiters must have in common to share a record.
func recordName(r *rule.Rule) string {
	return string(r.Kind) + strconv.FormatUint(r.Period, 10) + strings.Repeat("+", r.Rank)
}

// denominator returns the units that a bucket refills in a microsecond.
func denominator(r *rule.Rule) uint128.Int { return uint128.Mul(micro, r.Rate) }

// span turns a bucket's units into whole microseconds and the units left over.
func span(r *rule.Rule, units uint128.Int) (whole, fraction uint128.Int) {
	nanos, restUnits := units.Div(r.Rate)
	whole, restNanos := nanos.Div(micro)
	if !whole.Less(maxSpan) {
		return maxSpan, uint128.Int{}
	}
	return whole, uint128.Mul(restNanos, r.Rate).Plus(uint128.From(restUnits))
}

func appendPairs(args []string, values ...uint128.Int) []string {
	for _, v := range values {
		high, low := v.Div(pairBase)
		args = append(args, strconv.FormatUint(high.Lo, 10), strconv.FormatUint(low, 10))
	}
	return args
}

func fromPair(high, low uint64) uint128.Int {
	return uint128.Mul(high, pairBase).Plus(uint128.From(low))
}

// arguments returns the script's arguments from the cost to the last policy.
func arguments(rules []rule.Rule, op operation, n uint64) []string {
	args := appendPairs(make([]string, 0, 2+11*len(rules)), uint128.From(n))
	for i := range rules {
		r := &rules[i]
		bound := uint64(rule.MaxSpent)
		if op == opTake || op == opLook {
			bound = r.Limit - n
		}
		args = append(args, recordName(r))
		if r.Kind == rule.Bucket {
			boundWhole, boundFraction := span(r, r.Units(bound))
			costWhole, costFraction := span(r, r.Units(n))
			args = appendPairs(args, boundWhole, boundFraction, costWhole, costFraction, denominator(r))
		} else {
			// An age in whole microseconds reaches the window when it reaches this.
			args = append(args, strconv.FormatUint((r.Period+micro-1)/micro, 10))
			args = appendPairs(args, uint128.From(bound))
		}
	}
	return args
}

// integers returns the numbers of a reply, or nil unless it is a list of numbers
// that Lua can hold exactly.
func integers(reply any) []uint64 {
	list, _ := reply.([]any)
	if len(list) < 2 {
		return nil
	}
	numbers := make([]uint64, len(list))
	for i, item := range list {
		v, ok := item.(int64)
		if !ok || v < 0 || v > 1<<53 {
			return nil
		}
		numbers[i] = uint64(v)
	}
	return numbers
}

// A report is the script's reply for a set of rules.
type report struct {
	took     bool
	lag      uint64 // how far the server's clock is behind the last change
	statuses []rule.Status
}

// readReport reads the reply about a cost of n, if it is one.
func readReport(rules []rule.Rule, op operation, n uint64, numbers []uint64) (rep report, ok bool) {
	if len(numbers) != 2+4*len(rules) || numbers[0] > replyTook {
		return report{}, false
	}
	rep = report{took: numbers[0] == replyTook, lag: numbers[1] * micro, statuses: make([]rule.Status, len(rules))}
	pending := n
	if rep.took || op == opSpend || op == opRefund {
		pending = 0
	}
	for i := range rules {
		rep.statuses[i], ok = readStatus(&rules[i], [4]uint64(numbers[2+4*i:]), pending)
		if !ok {
			return report{}, false
		}
	}
	return rep, op != opTake || rep.decision().Allowed == rep.took
}

func readStatus(r *rule.Rule, v [4]uint64, pending uint64) (s rule.Status, ok bool) {
	if r.Kind == rule.Bucket {
		whole, fraction := fromPair(v[0], v[1]), fromPair(v[2], v[3])
		maxWhole, _ := span(r, r.Units(rule.MaxSpent))
		if maxWhole.Less(whole) || !fraction.Less(denominator(r)) {
			return s, false
		}
		return r.BucketStatus(whole.Times(micro).Times(r.Rate).Plus(fraction), pending), true
	}
	used, newestAge, blockingAge := fromPair(v[0], v[1]), v[2]*micro, v[3]*micro
	if uint128.From(rule.MaxSpent).Less(used) || used.Lo > 0 && max(newestAge, blockingAge) >= r.Period {
		return s, false
	}
	return r.WindowStatus(used.Lo, newestAge, blockingAge, pending), true
}

// decision describes the stack of rules as a whole.
func (rep report) decision() rule.Decision {
	var all rule.Status
	for _, s := range rep.statuses {
		all = all.Stack(s)
	}
	return all.Decision(rep.lag)
}
