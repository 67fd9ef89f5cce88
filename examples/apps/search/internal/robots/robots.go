// Package robots reads what a site tells crawlers: robots.txt, by RFC 9309, and
// the directives of a single page.
package robots

import (
	"cmp"
	"slices"
	"strings"
)

// Agent is the crawler's name in its requests, and in what sites tell it.
const Agent = "marrow-search"

// MaxSize is how many bytes of a file count. The RFC asks for 500 KiB or more.
const MaxSize = 512 << 10

// Rules are what one robots.txt tells one crawler. The zero value allows all.
type Rules struct {
	Sitemaps []string // as they are written
	rules    []rule   // the first that matches decides
}

type rule struct {
	Pattern
	allow bool
}

// Parse returns the rules of every group that names agent or, if none does, of
// every group for "*". It skips lines that it does not understand.
func Parse(text, agent string) Rules {
	if len(text) > MaxSize {
		text = text[:strings.LastIndexAny(text[:MaxSize], "\r\n")+1]
	}
	var (
		sitemaps         []string
		own, common      []rule
		named            bool // some group names agent
		forAgent, forAll bool // whom the present group is for
		inRules          bool
	)
	isBreak := func(r rune) bool { return r == '\r' || r == '\n' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), isBreak) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		key = strings.ToLower(strings.TrimSpace(key))
		switch key {
		case "sitemap":
			sitemaps = append(sitemaps, value)
		case "user-agent":
			if inRules {
				forAgent, forAll, inRules = false, false, false
			}
			forAll = forAll || value == "*"
			forAgent = forAgent || strings.EqualFold(productToken(value), agent)
			named = named || forAgent
		case "allow", "disallow":
			inRules = true
			switch {
			case value == "":
			case forAgent:
				own = append(own, rule{NewPattern(value), key == "allow"})
			case forAll:
				common = append(common, rule{NewPattern(value), key == "allow"})
			}
		}
	}
	if !named {
		own = common
	}
	slices.SortFunc(own, func(a, b rule) int { return cmp.Compare(b.precedence(), a.precedence()) })
	return Rules{sitemaps, own}
}

// productToken returns "name" for "name/1.0".
func productToken(value string) string {
	if end := strings.IndexAny(value, "/ \t;("); end >= 0 {
		return value[:end]
	}
	return value
}

// precedence lets the longest pattern win, and Allow win a tie.
func (r rule) precedence() int {
	if r.allow {
		return 2*r.length + 1
	}
	return 2 * r.length
}

// Allows reports whether target, a path with its query, may be fetched.
func (r Rules) Allows(target string) bool {
	if target == "/robots.txt" {
		return true
	}
	targets := targetSpellings(target)
	for _, rule := range r.rules {
		if rule.matchesEither(targets) {
			return rule.allow
		}
	}
	return true
}
