package cuckoo

import (
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// eachSetting runs a benchmark for both filters, inside and beyond the cache. One operation
// goes through all the keys, and the time is reported for each.
func eachSetting(b *testing.B, run func(b *testing.B, s set, keys []string, batch bool)) {
	for _, kind := range kinds {
		for _, n := range []int{testkit.Size(90_000, 900), testkit.Size(6_000_000, 6000)} {
			for _, batch := range []bool{false, true} {
				b.Run(fmt.Sprintf("impl=%s/n=%d/batch=%v", kind.name, n, batch), func(b *testing.B) {
					b.ReportAllocs()
					run(b, kind.make(n), testkit.Keys(1, n), batch)
					b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/key")
				})
			}
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	eachSetting(b, func(b *testing.B, s set, keys []string, batch bool) {
		for b.Loop() {
			s.Clear()
			if batch {
				mustAdd(b, s, keys...)
				continue
			}
			for _, key := range keys {
				testkit.Must(0, s.AddString(key))
			}
		}
	})
}

func BenchmarkContains(b *testing.B) {
	eachSetting(b, func(b *testing.B, s set, keys []string, batch bool) {
		mustAdd(b, s, keys...)
		found := make([]bool, len(keys))
		for b.Loop() {
			if batch {
				s.ContainsStringBatch(found, keys)
				continue
			}
			for i, key := range keys {
				found[i] = s.ContainsString(key)
			}
		}
	})
}

func BenchmarkDelete(b *testing.B) {
	eachSetting(b, func(b *testing.B, s set, keys []string, batch bool) {
		for b.Loop() {
			b.StopTimer()
			mustAdd(b, s, keys...)
			b.StartTimer()
			if batch {
				s.DeleteStringBatch(keys)
				continue
			}
			for _, key := range keys {
				s.DeleteString(key)
			}
		}
	})
}
