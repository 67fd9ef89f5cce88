package cache

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

func BenchmarkCache(b *testing.B) {
	for _, n := range []int{1000, testkit.Size(100_000, 5000)} {
		keys := testkit.Keys(1, 4*n)
		for policy, name := range []string{s3FIFO: "default", LFU: "lfu", LRU: "lru"} {
			c := testkit.Must(New[string, int](Config{Capacity: n, TTL: time.Hour, Policy: Policy(policy)}))
			for i, key := range keys[:n] {
				c.Set(key, i)
			}
			run := func(op string, among int, do func(key string)) {
				b.Run(fmt.Sprintf("op=%s/policy=%s/n=%d", op, name, n), func(b *testing.B) {
					var seed atomic.Uint64
					b.ReportAllocs()
					b.RunParallel(func(pb *testing.PB) { // -cpu sets the contention
						for r := testkit.Rand(seed.Add(1)); pb.Next(); {
							do(keys[r.IntN(among)])
						}
					})
				})
			}
			run("get", n, func(key string) { c.Get(key) })
			run("set", n, func(key string) { c.Set(key, 0) })
			run("evict", 4*n, func(key string) { c.Set(key, 0) })
		}
	}
}
