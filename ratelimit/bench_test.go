package ratelimit

import (
	"fmt"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

var policyNames = []string{"fixed", "sliding", "bucket"}

func BenchmarkLimiter(b *testing.B) {
	for i, name := range policyNames {
		for _, n := range []int{1, 1e6} {
			l, name := testkit.Must(New(each(n, time.Millisecond)[i])), fmt.Sprintf("policy=%s/allowed=%v", name, n > 1)
			b.Run("op=allow/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					l.Allow()
				}
			})
			b.Run("op=take/"+name, func(b *testing.B) {
				for b.Loop() {
					testkit.Must(l.Take(1))
				}
			})
			b.Run("op=contend/"+name, func(b *testing.B) {
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						l.Allow()
					}
				})
			})
		}
	}
}

func BenchmarkKeyed(b *testing.B) {
	for i, name := range policyNames {
		for _, n := range []int{1000, testkit.Size(1_000_000, 10_000)} {
			b.Run(fmt.Sprintf("policy=%s/keys=%d", name, n), func(b *testing.B) {
				keys, l := testkit.Keys(1, n), testkit.Must(NewKeyed[string](0, each(100, time.Minute)[i]))
				for _, key := range keys {
					l.Allow(key)
				}
				r := testkit.Rand(2)
				b.ReportAllocs()
				for b.Loop() {
					l.Allow(keys[r.IntN(n)])
				}
			})
		}
	}
}

// Every key is new. Under a limit of 1 none can be evicted, and under 100 any can.
func BenchmarkFloodAtTheCap(b *testing.B) {
	for _, limit := range []int{1, 100} {
		b.Run(fmt.Sprintf("admitted=%v", limit > 1), func(b *testing.B) {
			n := testkit.Size(100_000, 1000)
			l := testkit.Must(NewKeyed[int](n, FixedWindow(limit, time.Hour)))
			for key := range n + 1 {
				l.Allow(-1 - key)
			}
			for key := 0; b.Loop(); key++ {
				l.Allow(key)
			}
		})
	}
}
