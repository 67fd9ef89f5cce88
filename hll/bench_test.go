package hll

import (
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

// BenchmarkAdd fills an empty sketch.
func BenchmarkAdd(b *testing.B) {
	for _, n := range []int{10, 2000, 100_000} {
		keys := testkit.MixedKeys(1, n)
		run := func(op string, fill func(s *Sketch)) {
			b.Run(fmt.Sprintf("op=%s/n=%d", op, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					fill(new(Sketch))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(n), "ns/key")
			})
		}
		run("batch", func(s *Sketch) { s.AddStringBatch(keys) })
		run("single", func(s *Sketch) {
			for _, key := range keys {
				s.AddString(key)
			}
		})
	}
}

func BenchmarkSketch(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		s, other := sketchOf(14, testkit.Keys(1, n)), sketchOf(14, testkit.Keys(2, n))
		data := stored(s)
		ops := []func(){
			func() { s.Estimate() },
			func() { data, _ = s.AppendBinary(data[:0]) },
			func() { testkit.Must(0, s.UnmarshalBinary(data)) },
			func() { testkit.Must(0, other.Merge(s)) },
		}
		for i, name := range []string{"estimate", "store", "load", "merge"} {
			b.Run(fmt.Sprintf("op=%s/n=%d", name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					ops[i]()
				}
			})
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	x, y := randomize(1, make([]byte, 1<<14), 20), randomize(2, make([]byte, 1<<14), 20)
	for _, set := range isa.Variants() {
		b.Run("op=maximum/isa="+set.String(), func(b *testing.B) {
			for b.Loop() {
				maximum(set, x, y)
			}
		})
		b.Run("op=weigh/isa="+set.String(), func(b *testing.B) {
			for b.Loop() {
				weigh(set, x)
			}
		})
	}
}

// BenchmarkStandardError reports the error in percent at each power of ten up to
// ten million keys, over 200 streams, and fails if one is above the theory's.
func BenchmarkStandardError(b *testing.B) {
	seeds, counts := testkit.Size(200, 5), []int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7}[:testkit.Size(8, 5)]
	for b.Loop() {
		for i, got := range standardErrors(redisPrecision, seeds, counts) {
			b.ReportMetric(100*got, fmt.Sprint("%@1e", i))
			if bound := errorBound(redisPrecision, seeds); got > bound {
				b.Errorf("%d keys: standard error %.4f, want at most %.4f", counts[i], got, bound)
			}
		}
	}
}
