package factors

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

// BenchmarkScale trains and recommends, and reports the memory held besides the model's.
func BenchmarkScale(b *testing.B) {
	large := testkit.Size(10_000_000, 20_000)
	for _, n := range []int{large / 10, large} {
		b.Run(fmt.Sprint("ratings=", n), func(b *testing.B) {
			m := load(testkit.Ratings(n))
			for b.Loop() {
				held := testkit.Retained(func() *Recommender[int, int] { return exercise(b, m) })
				b.ReportMetric(held/1e6, "held-MB")
			}
		})
	}
}

func exercise(b *testing.B, m *model) (r *Recommender[int, int]) {
	start := time.Now()
	allocated := testkit.Allocated(func() { r = train(b, m, Config{Rounds: testkit.Size(0, 1)}) })
	b.ReportMetric(time.Since(start).Seconds(), "train-s")
	b.ReportMetric(float64(allocated)/1e6, "allocated-MB")
	b.ReportMetric(float64(testkit.Must(r.WriteTo(io.Discard)))/1e6, "saved-MB")

	times := make([]float64, testkit.Size(300, 10))
	for user := range times {
		start = time.Now()
		if len(r.Recommend(user, 10, nil)) != 10 {
			b.Fatalf("user %d got too few picks", user)
		}
		times[user] = time.Since(start).Seconds() * 1000
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)*99/100], "p99-ms")
	return r
}
