package redislimit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/ratelimit/internal/rule"
)

// Version 1 of the layout kept a key's state in the hash prefix:v1:digest:key, where
// the digest stands for the whole set of policies. Its field "s" holds the time of
// the last request allowed, then four numbers for each policy in sorted order:
//
//	token bucket     debt (span, its fraction in lowest terms of period and rate)
//	fixed window     used (pair), when it opened, 0
//	sliding window   total ever spent (pair), first stamp kept, next stamp
//
// A stamp is in the field "position:number", and is the same as in version 2.
//
// That key is read, and never written, so old processes go on as they were. It may
// be on another node than the new one, so the import is two commands.

const (
	// maxImportedStamps is the length to which a longer log is thinned.
	maxImportedStamps = 10_000

	// maxGuessedPolicies is the largest stack of which each policy is tried as the
	// one that was added. On a cluster each guess costs a new key a round trip.
	maxGuessedPolicies = 4

	// maxV1Layouts keeps repeated calls of SetPolicies from adding guesses forever.
	maxV1Layouts = 2 * (1 + maxGuessedPolicies)
)

// A v1Layout is a set of policies under which version 1 may have stored state.
type v1Layout struct {
	infix string      // ":v1:digest:"
	rules []rule.Rule // in the order of the state; equal ones are together, and share a position
	until time.Time   // when the last key that was written before the upgrade has expired
}

// v1Layouts adds the guesses that follow from rules to the earlier ones. A digest
// cannot be turned back into policies, so the guesses are the set itself and the
// set without any one policy.
func v1Layouts(earlier []v1Layout, rules []rule.Rule, now time.Time) []v1Layout {
	guesses := [][]rule.Rule{rules}
	if len(rules) > 1 && len(rules) <= maxGuessedPolicies {
		for i := range rules {
			guesses = append(guesses, slices.Concat(rules[:i], rules[i+1:]))
		}
	}
	layouts := slices.Clone(earlier)
	for _, guess := range guesses {
		layout := newV1Layout(guess, now)
		known := slices.ContainsFunc(layouts, func(other v1Layout) bool { return other.infix == layout.infix })
		if !known && len(layouts) < maxV1Layouts {
			layouts = append(layouts, layout)
		}
	}
	return layouts
}

// v1Params returns what version 1 knew of a rule, in the order in which it sorted them:
// kind, limit, a window's length, and a bucket's period and rate in lowest terms.
func v1Params(r rule.Rule) [5]uint64 {
	if r.Kind != rule.Bucket {
		return [5]uint64{uint64(r.Kind), r.Limit, r.Period, 0, 0}
	}
	common := r.CommonFactor()
	return [5]uint64{uint64(r.Kind), r.Limit, 0, r.Period / common, r.Rate / common}
}

func newV1Layout(rules []rule.Rule, now time.Time) v1Layout {
	rules = slices.Clone(rules)
	slices.SortFunc(rules, func(a, b rule.Rule) int {
		x, y := v1Params(a), v1Params(b)
		return slices.Compare(x[:], y[:])
	})
	var described []byte
	var lifetime uint64
	for i, r := range rules {
		if p := v1Params(r); i == 0 || p != v1Params(rules[i-1]) {
			described = fmt.Appendf(described, "%c %d %d %d %d\n", r.Kind, p[1], p[2], p[3], p[4])
		}
		if r.Kind == rule.Bucket {
			lifetime = max(lifetime, r.RefillTime(r.Capacity))
		} else {
			lifetime = max(lifetime, r.Period)
		}
	}
	digest := sha256.Sum256(described)
	until := now.Add(time.Duration(min(lifetime, math.MaxInt64)))
	return v1Layout{fmt.Sprintf(":v1:%x:", digest[:8]), rules, until}
}

// v1Candidates returns the layouts that can still hold state, and key's name in each.
func (l *Limiter) v1Candidates(c *config, key string, now time.Time) (layouts []*v1Layout, names []string) {
	if c.notInV1.contains(key) {
		return nil, nil
	}
	for i := range c.v1 {
		if layout := &c.v1[i]; now.Before(layout.until) {
			layouts = append(layouts, layout)
			names = append(names, l.prefix+layout.infix+key)
		}
	}
	return layouts, names
}

// A keyCache remembers recent keys by their 64-bit hashes. Each hash has one slot,
// where it replaces any other. It spares a cluster from being searched again each
// time that a key's state has expired, which under a large bucket can be before every
// request. The zero value is empty, and takes no memory until a key is added.
type keyCache struct {
	slots atomic.Pointer[keySlots]
}

type keySlots [1 << 16]atomic.Uint64

var keySeed = maphash.MakeSeed()

func (c *keyCache) add(key string) {
	if c.slots.Load() == nil {
		c.slots.CompareAndSwap(nil, new(keySlots))
	}
	slots, hash := c.slots.Load(), maphash.String(keySeed, key)
	slots[hash%uint64(len(slots))].Store(hash)
}

func (c *keyCache) contains(key string) bool {
	slots := c.slots.Load()
	if slots == nil {
		return false
	}
	hash := maphash.String(keySeed, key)
	return slots[hash%uint64(len(slots))].Load() == hash
}

// positions returns the position of each rule in the state, from 1.
func (v *v1Layout) positions() []int {
	positions := make([]int, len(v.rules))
	position := 0
	for i, r := range v.rules {
		if i == 0 || v1Params(r) != v1Params(v.rules[i-1]) {
			position++
		}
		positions[i] = position
	}
	return positions
}

// importV1 copies the records of the key from, if it exists, to the key to. Any
// number of callers may do so at once, since a record that is there stays.
func (l *Limiter) importV1(ctx context.Context, layout *v1Layout, from, to string) (found bool, err error) {
	args := []string{strconv.Itoa(maxImportedStamps)}
	for i, position := range layout.positions() {
		if layout.rules[i].Kind == rule.Sliding {
			args = append(args, strconv.Itoa(position))
		}
	}
	reply, err := exportScript.run(ctx, l.do, from, args, nil, nil)
	if err != nil {
		return false, err
	}
	exported, isList := reply.([]any)
	if isList && len(exported) == 0 {
		return false, nil
	}
	if len(exported) != 1+len(args) {
		return false, badReply(from, reply)
	}
	records, ok := layout.convert(exported)
	if !ok {
		return false, badReply(from, reply)
	}
	_, err = importScript.run(ctx, l.do, to, records, nil, nil)
	return true, err
}

// convert turns the reply of export_v1.lua into the arguments of import_v1.lua.
func (v *v1Layout) convert(exported []any) (args []string, ok bool) {
	text, _ := asText(exported[0])
	millis, ok := exported[1].(int64)
	logs := exported[2:]
	positions := v.positions()
	state := parseNumbers(text)
	if !ok || len(state) != 1+4*positions[len(positions)-1] {
		return nil, false
	}
	if millis < 0 { // somebody has removed the key's expiry
		millis = time.Until(v.until).Milliseconds()
	}

	args = []string{strconv.FormatInt(millis, 10)}
	changedAt := state[0]
	for i, r := range v.rules {
		old := state[4*positions[i]-3:][:4]
		var record, stamps string
		switch r.Kind {
		case rule.Bucket:
			fraction := fromPair(old[2], old[3]).Times(r.CommonFactor())
			if !fraction.Less(denominator(&r)) {
				return nil, false
			}
			rest := strings.Join(appendPairs(nil, fraction, denominator(&r)), " ")
			record = fmt.Sprintf("%d %d %d %s", changedAt, old[0], old[1], rest)
		case rule.Fixed:
			record = fmt.Sprint(changedAt, old[0], old[1], old[2], 0, 0, 0)
		case rule.Sliding:
			stamps, ok = asText(logs[0])
			if !ok {
				return nil, false
			}
			logs = logs[1:]
			record = fmt.Sprint(changedAt, old[0], old[1], 0, strings.Count(stamps, "\n"), changedAt, 0)
		}
		args = append(args, recordName(&r), record, stamps)
	}
	return args, true
}

func asText(reply any) (text string, ok bool) {
	if bytes, ok := reply.([]byte); ok {
		return string(bytes), true
	}
	text, ok = reply.(string)
	return text, ok
}

// parseNumbers returns nil unless text is decimal numbers with spaces between them.
func parseNumbers(text string) (numbers []uint64) {
	for field := range strings.FieldsSeq(text) {
		n, err := strconv.ParseUint(field, 10, 53)
		if err != nil {
			return nil
		}
		numbers = append(numbers, n)
	}
	return numbers
}
