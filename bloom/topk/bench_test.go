package topk

import (
	"fmt"
	"math"
	"sort"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// zipf returns n draws from keys, where the one at index i has a probability in
// proportion to 1 / (i+1)^exponent.
func zipf(seed uint64, keys []string, exponent float64, n int) []string {
	cumulative, sum := make([]float64, len(keys)), 0.0
	for i := range keys {
		sum += math.Pow(float64(i+1), -exponent)
		cumulative[i] = sum
	}
	random := testkit.Rand(seed)
	stream := make([]string, n)
	for i := range stream {
		stream[i] = keys[sort.SearchFloat64s(cumulative, random.Float64()*sum)]
	}
	return stream
}

// addAll adds each key once, and returns s.
func addAll(s *Sketch, keys ...string) *Sketch {
	for _, key := range keys {
		s.AddString(key, 1)
	}
	return s
}

func BenchmarkStream(b *testing.B) {
	n := testkit.Size(1_000_000, 10_000)
	for _, stream := range []struct {
		name string
		keys []string
	}{
		{"zipf", zipf(1, testkit.Keys(1, n/10), 1.1, n)},
		{"zipf-mixed", zipf(1, testkit.MixedKeys(1, n/10), 1.1, n)},
		{"distinct", testkit.Keys(1, n)},
	} {
		for _, k := range []int{100, n / 10} {
			run := func(name string, op func(s *Sketch, key string)) {
				b.Run(fmt.Sprintf("op=%s/keys=%s/k=%d", name, stream.name, k), func(b *testing.B) {
					s := addAll(testkit.Must(New(k)), stream.keys...)
					b.ReportAllocs()
					for i := 0; b.Loop(); i++ {
						if i == n {
							i = 0
						}
						op(s, stream.keys[i])
					}
				})
			}
			run("add", func(s *Sketch, key string) { s.AddString(key, 1) })
			run("add-10", func(s *Sketch, key string) { s.AddString(key, 10) })
			run("estimate", func(s *Sketch, key string) { s.EstimateString(key) })
		}
	}
}

// BenchmarkLargestIncrement takes a cell from a key with as high a count as can be worn down.
func BenchmarkLargestIncrement(b *testing.B) {
	for _, base := range []float64{0.9, 0.99, 0.999, 1 - 1e-6, 1 - 1e-9, 1} {
		b.Run(fmt.Sprintf("decay=%v", base), func(b *testing.B) {
			s := testkit.Must(NewFixed(1, 1, 1, base))
			for b.Loop() {
				s.cells[0] = cell{count: s.decay.immune / 3}
				s.AddString("newcomer", math.MaxUint32)
			}
		})
	}
}

func BenchmarkList(b *testing.B) {
	s := addAll(testkit.Must(New(100)), zipf(1, testkit.Keys(1, 1000), 1.1, 10_000)...)
	payload := testkit.Must(s.MarshalBinary())
	run := func(name string, op func() error) {
		b.Run("op="+name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := op(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("all", func() error {
		s.All()(func(string, uint32) bool { return true })
		return nil
	})
	run("marshal", func() error {
		_, err := s.MarshalBinary()
		return err
	})
	run("unmarshal", func() error { return s.UnmarshalBinary(payload) })
}
