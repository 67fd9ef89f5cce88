package trie

import (
	"errors"
	"fmt"
	"slices"

	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie/acl"
)

const hotTargets = 1000

func resource(i int) string { return fmt.Sprintf("/api/v%d/service%d/items", i%3, i) }

// rulePath makes every other rule a prefix, which keyMatch writes in the same way.
func rulePath(i int) string { return resource(i) + []string{"/*", "/list"}[i%2] }

// targets returns a request for each of count rules out of n. One in four is denied.
func targets(n, count int) []string {
	all := make([]string, min(n, count))
	for j, i := range testkit.Rand(1).Perm(n)[:len(all)] {
		all[j] = resource(i) + []string{"/list", "/list", "/list", "s/list"}[j%4]
	}
	return all
}

func compileRules(n int) *acl.Rules {
	rules := make([]acl.Rule, n)
	for i := range rules {
		rules[i] = acl.Rule{Pattern: "GET " + rulePath(i), Allow: true}
	}
	return testkit.Must(acl.New(rules...))
}

func check(inUse int) func(int) measure.Round {
	return func(n int) measure.Round {
		rules, all := compileRules(n), targets(n, inUse)
		return measure.Timed(len(all), func() (allowed int) {
			for _, target := range all {
				if rules.Allows("GET", target) {
					allowed++
				}
			}
			return allowed
		})
	}
}

// casbinModel has no deny rules, so that casbin can stop at the first match.
const casbinModel = `
[request_definition]
r = method, path
[policy_definition]
p = method, path
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.method == p.method && keyMatch(r.path, p.path)
`

func policies(n int) [][]string {
	all := make([][]string, n)
	for i := range all {
		all[i] = []string{"GET", rulePath(i)}
	}
	return all
}

type enforcer interface {
	Enforce(request ...any) (bool, error)
}

func casbinRules(n int) enforcer {
	e := testkit.Must(casbin.NewEnforcer(testkit.Must(model.NewModelFromString(casbinModel))))
	testkit.Must(e.AddPolicies(policies(n)))
	return e
}

// casbinCached remembers the answer for each path, which suits paths that hold no ids.
func casbinCached(n int) enforcer {
	e := testkit.Must(casbin.NewCachedEnforcer(testkit.Must(model.NewModelFromString(casbinModel))))
	testkit.Must(e.AddPolicies(policies(n)))
	for _, target := range targets(n, hotTargets) {
		testkit.Must(e.Enforce("GET", target))
	}
	return e
}

// casbinTargets returns as many of our targets as casbin can judge in a moment: it tries
// the rules one by one. They keep the share of one denial in four.
func casbinTargets(n int) []string { return targets(n, min(hotTargets, max(4, 400_000/n))) }

func casbinCheck(build func(int) enforcer) func(int) measure.Round {
	return func(n int) measure.Round {
		e, all := build(n), casbinTargets(n)
		return measure.Timed(len(all), func() (allowed int) {
			for _, target := range all {
				if testkit.Must(e.Enforce("GET", target)) {
					allowed++
				}
			}
			return allowed
		})
	}
}

func rulesAgree(build func(int) enforcer) func(int) error {
	return func(n int) error {
		rules, e := compileRules(n), build(n)
		var ours, theirs []bool
		for _, target := range casbinTargets(n) {
			ours = append(ours, rules.Allows("GET", target))
			theirs = append(theirs, testkit.Must(e.Enforce("GET", target)))
		}
		if !slices.Contains(ours, true) || !slices.Contains(ours, false) {
			return errors.New("the targets all get one answer")
		}
		return measure.Same(ours, theirs)
	}
}
