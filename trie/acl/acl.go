package acl

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/marrow/marrow/internal/textform"
)

// ErrInvalid is the error for a malformed pattern.
var ErrInvalid = errors.New("acl: invalid pattern")

// A Rule allows or denies the requests that match its pattern.
type Rule struct {
	Pattern string
	Allow   bool
}

// Rules is a fixed set of rules, made by [New]. The zero value and a nil pointer
// deny everything. Rules may be copied.
//
// Rules has no stored form, so encoding/json gives an error for it. Store the []Rule.
type Rules struct {
	rules       []Rule
	exact       tree  // every rule, as it is written
	denials     *tree // the deny rules again, in canonical spelling; nil if there are none
	leastDenial shape // the shape of the most specific deny rule
}

// New compiles rules. A malformed pattern, or one of more than 8,192 bytes, gives
// [ErrInvalid] with the pattern and what is wrong with it.
func New(rules ...Rule) (*Rules, error) {
	rules = slices.Clone(rules)
	exact, denials := newBuilder(rules), newBuilder(rules)
	var leastDenial shape
	for i, rule := range rules {
		p, err := parsePattern(rule.Pattern)
		if err != nil {
			return nil, fmt.Errorf("%w %.200q: %w", ErrInvalid, rule.Pattern, err)
		}
		exact.add(p, i)
		if !rule.Allow {
			denials.add(p.canonical(), i)
			leastDenial = min(cmp.Or(leastDenial, p.shape), p.shape)
		}
	}
	r := &Rules{rules: rules, exact: exact.finish(), leastDenial: leastDenial}
	if leastDenial != "" {
		t := denials.finish()
		t.canonical = true
		r.denials = &t
	}
	return r, nil
}

// Allows reports whether the rules allow a request. The target is as on the request
// line: a path that is still escaped, with or without a query, or a whole URL. Do
// not pass a URL's Path field, which has been decoded once already.
func (r *Rules) Allows(method, target string) bool {
	return r.decide(method, target).allows()
}

// Match returns the rule that decides a request, as for a log. If there is none,
// the request is denied.
func (r *Rules) Match(method, target string) (rule Rule, ok bool) {
	if v := r.decide(method, target); v != nil {
		return r.rules[v.rule], true
	}
	return Rule{}, false
}

// String returns a summary, without the patterns.
func (r Rules) String() string { return fmt.Sprintf("acl.Rules{%d rules}", len(r.rules)) }

// LogValue gives log/slog the same summary.
func (r Rules) LogValue() slog.Value { return slog.StringValue(r.String()) }

// MarshalText gives an error that matches [errors.ErrUnsupported].
func (Rules) MarshalText() ([]byte, error) { return nil, errNotStored }

// UnmarshalText gives an error that matches [errors.ErrUnsupported].
func (*Rules) UnmarshalText([]byte) error { return errNotStored }

var errNotStored = textform.Refuse("acl", "Rules", "store the []Rule, and pass it to New")
