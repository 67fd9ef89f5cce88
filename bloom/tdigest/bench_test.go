package tdigest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// A shape gives the value at place i of a stream.
type shape struct {
	name  string
	value func(r *rand.Rand, i int) float64
}

var (
	lognormal = shape{"lognormal", func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()) }}
	shapes    = []shape{
		lognormal,
		{"normal", func(r *rand.Rand, _ int) float64 { return r.NormFloat64() }},
		{"uniform", func(r *rand.Rand, _ int) float64 { return r.Float64() }},
		{"rising", func(_ *rand.Rand, i int) float64 { return float64(i) }},
		{"falling", func(_ *rand.Rand, i int) float64 { return -float64(i) }},
		{"whole", func(r *rand.Rand, _ int) float64 { return math.Floor(20 * math.Exp(r.NormFloat64())) }},
		{"equal", func(*rand.Rand, int) float64 { return 4.49 }},
	}
)

func (s shape) values(seed uint64, n int) []float64 {
	random := testkit.Rand(seed)
	values := make([]float64, n)
	for i := range values {
		values[i] = s.value(random, i)
	}
	return values
}

// sketchOf adds values one by one.
func sketchOf(compression int, values ...float64) *Sketch {
	s := testkit.Must(New(compression))
	for _, x := range values {
		if err := s.Add(x); err != nil {
			panic(err)
		}
	}
	return s
}

func BenchmarkAdd(b *testing.B) {
	for _, shape := range shapes {
		values := shape.values(1, testkit.Size(1_000_000, 10_000))
		for _, compression := range []int{100, 500} {
			b.Run(fmt.Sprintf("values=%s/compression=%d", shape.name, compression), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					sketchOf(compression, values...)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(values)), "ns/value")
			})
		}
	}
}

// BenchmarkOperations works on a sketch that has values pending.
func BenchmarkOperations(b *testing.B) {
	values := lognormal.values(1, testkit.Size(1_000_000, 10_000))
	full := sketchOf(defaultCompression, values...)
	payload := testkit.Must(full.MarshalBinary())
	run := func(name string, op func(s *Sketch, i int) error) {
		b.Run("op="+name, func(b *testing.B) {
			s := full.Clone()
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := op(s, i%len(values)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("quantile", func(s *Sketch, i int) error {
		s.Quantile(float64(i%1000) / 1000)
		return nil
	})
	run("cdf", func(s *Sketch, i int) error {
		s.CDF(values[i])
		return nil
	})
	run("add-then-quantile", func(s *Sketch, i int) error {
		err := s.Add(values[i])
		s.Quantile(0.99)
		return err
	})
	run("merge", func(s *Sketch, _ int) error { return s.Merge(full) })
	run("marshal", func(s *Sketch, _ int) error {
		_, err := s.MarshalBinary()
		return err
	})
	run("unmarshal", func(s *Sketch, _ int) error { return s.UnmarshalBinary(payload) })
}
