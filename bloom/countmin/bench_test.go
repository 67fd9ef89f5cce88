package countmin

import (
	"fmt"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

const benchKeys = 1 << 18

// eachSetting runs a benchmark in Go and with the kernels, inside and beyond the cache.
func eachSetting(b *testing.B, run func(b *testing.B, s *Sketch, keys []string)) {
	best, keys := isa.Best, testkit.Keys(1, benchKeys)
	defer func() { isa.Best = best }()
	for _, set := range slices.Compact([]isa.Set{isa.Portable, best & (isa.AVX2 | isa.NEON)}) {
		isa.Best = set
		for _, width := range []int{2000, testkit.Size(4_000_000, 4000)} {
			for _, depth := range []int{5, 7, 10} {
				b.Run(fmt.Sprintf("impl=%s/width=%d/depth=%d", set, width, depth), func(b *testing.B) {
					s := testkit.Must(NewFixed(width, depth))
					for _, key := range keys {
						s.AddString(key, 1)
					}
					b.ReportAllocs()
					run(b, s, keys)
				})
			}
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	eachSetting(b, func(b *testing.B, s *Sketch, keys []string) {
		for i := 0; b.Loop(); i++ {
			s.AddString(keys[i%benchKeys], 1)
		}
	})
}

func BenchmarkEstimate(b *testing.B) {
	eachSetting(b, func(b *testing.B, s *Sketch, keys []string) {
		for i := 0; b.Loop(); i++ {
			s.EstimateString(keys[i%benchKeys])
		}
	})
}

func BenchmarkMerge(b *testing.B) {
	s, other := testkit.Must(New(0.001, 0.01)), testkit.Must(New(0.001, 0.01))
	b.SetBytes(int64(s.Size()))
	for b.Loop() {
		testkit.Must(0, s.Merge(other))
	}
}

func BenchmarkAddBatch(b *testing.B) {
	eachSetting(b, func(b *testing.B, s *Sketch, keys []string) {
		for b.Loop() {
			s.AddStringBatch(nil, keys, 1)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchKeys, "ns/key")
	})
}

func BenchmarkEstimateBatch(b *testing.B) {
	eachSetting(b, func(b *testing.B, s *Sketch, keys []string) {
		estimates := make([]uint32, len(keys))
		for b.Loop() {
			s.EstimateStringBatch(estimates, keys)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchKeys, "ns/key")
	})
}
