package geoset

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// eachLayout runs a benchmark on towns, and on one point that every key shares.
func eachLayout(b *testing.B, run func(b *testing.B, x *Index[int], points []point)) {
	n := testkit.Size(1_000_000, 5000)
	for _, layout := range []string{"towns", "point"} {
		b.Run(fmt.Sprintf("layout=%s/n=%d", layout, n), func(b *testing.B) {
			points := clustered(n)
			if layout == "point" {
				points = slices.Repeat(points[:1], n)
			}
			b.ReportAllocs()
			run(b, indexOf(points...), points)
		})
	}
}

func BenchmarkSearch(b *testing.B) {
	points := clustered(testkit.Size(1_000_000, 5000))
	x := indexOf(points...)
	for _, metres := range []float64{1e3, 1e4, 1e6} {
		for _, shape := range []string{"circle", "box"} {
			b.Run(fmt.Sprintf("shape=%s/km=%v", shape, metres/1000), func(b *testing.B) {
				b.ReportAllocs()
				hits := 0
				for i := 0; b.Loop(); i++ {
					center := points[i%len(points)]
					found, err := x.Within(center, metres)
					if shape == "box" {
						found, err = x.WithinBox(center, 2*metres, 2*metres)
					}
					for range testkit.Must(found, err) {
						hits++
					}
				}
				b.ReportMetric(float64(hits)/float64(b.N), "hits/op")
			})
		}
	}
}

func BenchmarkNearestTen(b *testing.B) {
	eachLayout(b, func(b *testing.B, x *Index[int], points []point) {
		for i := 0; b.Loop(); i++ {
			found := 0
			for range testkit.Must(x.Nearest(points[i%len(points)], math.Inf(1))) {
				found++
				if found == 10 {
					break
				}
			}
		}
	})
}

func BenchmarkDeleteAndSet(b *testing.B) {
	eachLayout(b, func(b *testing.B, x *Index[int], points []point) {
		for r := testkit.Rand(2); b.Loop(); {
			key := r.IntN(len(points))
			x.Delete(key)
			if _, _, err := x.Set(key, points[r.IntN(len(points))]); err != nil {
				b.Fatal(err)
			}
		}
	})
}
