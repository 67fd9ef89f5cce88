package acl

import (
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func BenchmarkAllows(b *testing.B) {
	for _, n := range []int{100, testkit.Size(100_000, 1000)} {
		b.Run(fmt.Sprint("rules=", n), func(b *testing.B) {
			rules, targets := manyRules(n)
			r := testkit.Must(New(rules...))
			targets = testkit.Shuffled(targets)[:min(n, 1000)]
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				r.Allows("GET", targets[i%len(targets)])
			}
		})
	}
}

// Under a catch-all, each request is looked for among the deny rules as well.
func BenchmarkAllowsAllBut(b *testing.B) {
	rules, _ := manyRules(100)
	r := testkit.Must(New(append(rules, Rule{"/*", true})...))
	for name, target := range map[string]string{
		"plain":     "/api/v0/app0/77/photo",
		"escaped":   "/api/v0/app0/caf%C3%A9/photo",
		"ambiguous": "/api/v0/app0/C%23/photo",
	} {
		b.Run("path="+name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				r.Allows("GET", target)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	rules, _ := manyRules(testkit.Size(100_000, 1000))
	b.ReportAllocs()
	for b.Loop() {
		testkit.Must(New(rules...))
	}
}
