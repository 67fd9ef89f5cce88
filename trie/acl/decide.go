package acl

import (
	"strings"

	"github.com/marrow/marrow/internal/view"
)

// decide returns the verdict on a request, or nil if no rule covers it.
func (r *Rules) decide(method, target string) *verdict {
	if r == nil || len(r.rules) == 0 {
		return nil
	}
	p, ok := parseTarget(method, target)
	if !ok {
		return nil
	}
	v := r.decidePath(method, p)
	if !v.allows() || r.denials == nil {
		return v
	}
	// Django, Flask and others put the method in capitals.
	if upper := strings.ToUpper(method); upper != method {
		if other := r.decidePath(upper, p); other.denies() {
			return other
		}
	}
	return v
}

// decidePath judges a path as net/http reads it, and then as other servers might.
func (r *Rules) decidePath(method string, p requestPath) *verdict {
	v := r.judge(method, p.decoded)
	if !p.unusual || !v.allows() || !wildcardChangesShape(v.shape, p.decoded) {
		return v
	}
	all, ok := readings(p.escaped)
	if !ok {
		return nil
	}
	overridden := r.denial(method, p.decoded)
	for _, reading := range all[1:] {
		other := r.judge(method, reading.path)
		switch {
		case other.allows():
		case reading.odds == likely:
			return other
		case other == nil:
		case reading.odds == possible, overridden == nil, other.rule != overridden.rule:
			return other
		}
	}
	return v
}

// judge returns the verdict on a decoded path: that of the most specific rule that
// matches it exactly, unless a yet more specific rule denies another spelling of it.
func (r *Rules) judge(method, decoded string) *verdict {
	v := r.exact.match(root, method, decoded)
	if r.denials == nil || v.denies() || v != nil && v.shape <= r.leastDenial {
		return v
	}
	if denial := r.denial(method, decoded); denial != nil && (v == nil || denial.shape < v.shape) {
		return denial
	}
	return v
}

// denial returns the most specific rule that denies some spelling of a path, or nil.
func (r *Rules) denial(method, decoded string) *verdict {
	if r.denials == nil {
		return nil
	}
	var buffer [256]byte // keeps most paths off the heap
	canonical := buffer[:0]
	for rest := strings.TrimSuffix(decoded, "/"); rest != ""; {
		var segment string
		segment, rest = cutSegment(rest)
		canonical = appendCanonical(append(canonical, '/'), segment)
	}
	return r.denials.match(root, method, view.String(canonical))
}

// wildcardChangesShape reports whether servers may disagree on the segments of a path
// that matches a pattern of the given shape. What the pattern spells out does not count.
func wildcardChangesShape(s shape, decoded string) bool {
	for i := 0; decoded != ""; i++ {
		var segment string
		segment, decoded = cutSegment(decoded)
		if !s.isText(i) && changesShape(segment) {
			return true
		}
	}
	return false
}
