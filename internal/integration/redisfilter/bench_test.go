package redisfilter

import (
	"context"
	"fmt"
	"testing"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

func BenchmarkLoopback(b *testing.B) {
	server := redistest.Programs(b)[0].Start(b)
	for _, client := range clients.All {
		f := testkit.Must(redisfilter.New(client.Open(b, server), "f", redisfilter.Config{Capacity: 1_000_000, ErrorRate: 0.001}))
		if err := f.Create(b.Context()); err != nil {
			b.Fatal(err)
		}
		for i, op := range []func(context.Context, []bool, []string) error{f.AddStringBatch, f.ContainsStringBatch} {
			for _, n := range []int{1, 1000} {
				b.Run(fmt.Sprintf("client=%s/op=%s/keys=%d", client.Name, []string{"add", "contains"}[i], n), func(b *testing.B) {
					keys, results := testkit.Keys(1, n), make([]bool, n)
					for b.Loop() {
						if err := op(b.Context(), results, keys); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/key")
				})
			}
		}
	}
}
