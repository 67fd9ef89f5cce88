package recommend

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

// BenchmarkScale loads ratings in random order, refreshes and recommends, and
// reports each step and the memory held at the end.
func BenchmarkScale(b *testing.B) {
	large := testkit.Size(10_000_000, 20_000)
	for _, n := range []int{large / 10, large} {
		b.Run(fmt.Sprint("ratings=", n), func(b *testing.B) {
			ratings := testkit.Shuffled(testkit.Ratings(n))
			for b.Loop() {
				bytes := testkit.Retained(func() *Model[int, int] { return exercise(b, ratings) })
				b.ReportMetric(bytes/float64(n), "B/rating")
			}
		})
	}
}

func exercise(b *testing.B, ratings []testkit.Rating) *Model[int, int] {
	start := time.Now()
	m := load(ratings)
	b.ReportMetric(time.Since(start).Seconds(), "load-s")

	start = time.Now()
	if err := m.Refresh(b.Context()); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(time.Since(start).Seconds(), "refresh-s")

	times := make([]float64, testkit.Size(300, 10))
	for user := range times {
		start = time.Now()
		if len(m.Recommend(user, 10, nil)) != 10 {
			b.Fatalf("user %d got too few picks", user)
		}
		times[user] = time.Since(start).Seconds() * 1000
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)*99/100], "p99-ms")
	return m
}

// BenchmarkOutlier reports what one account with a fifth as many ratings as the rest
// does to the times of Refresh and of the others' Recommend.
func BenchmarkOutlier(b *testing.B) {
	n := testkit.Size(1_000_000, 20_000)
	models := [2]*Model[int, int]{load(testkit.Ratings(n))}
	models[1] = models[0].Clone()
	for song := range n / 5 {
		testkit.Must(models[1].Rate(-1, song, Score(1+song%5)))
	}
	var refresh, recommend [2]time.Duration
	for b.Loop() {
		for i, m := range models {
			m.store().DropCaches()
			start := time.Now()
			if err := m.Refresh(b.Context()); err != nil {
				b.Fatal(err)
			}
			refresh[i] += time.Since(start)
			start = time.Now()
			for user := range testkit.Size(100, 5) {
				m.Recommend(user, 10, nil)
			}
			recommend[i] += time.Since(start)
		}
	}
	b.ReportMetric(refresh[1].Seconds()/refresh[0].Seconds(), "refresh-ratio")
	b.ReportMetric(recommend[1].Seconds()/recommend[0].Seconds(), "recommend-ratio")
}
