package redisfilter

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// BenchmarkClientSide times the package's own work, against a server that takes
// no time. internal/integration/redisfilter has a benchmark with a real one.
func BenchmarkClientSide(b *testing.B) {
	c := Config{Capacity: 1_000_000, ErrorRate: 0.001, Shards: 1}
	head := marker{testkit.Must(c.shape()), 0, 1 << 32, whole}.encode()
	tail := trailer{count: 1}.encode()
	f := testkit.Must(New(func(_ context.Context, _ string, args []string) (any, error) {
		return []any{head, tail, int64(1), strings.Repeat("\x01", max(0, len(args)-10))}, nil
	}, "f", c))
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint("op=add/keys=", n), func(b *testing.B) {
			keys := testkit.Keys(1, n)
			b.ReportAllocs()
			for b.Loop() {
				if err := f.AddStringBatch(b.Context(), nil, keys); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
