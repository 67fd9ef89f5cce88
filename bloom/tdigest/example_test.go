package tdigest_test

import (
	"fmt"
	"log"

	"github.com/marrow/marrow/bloom/tdigest"
)

// The percentiles of 100,000 latencies, one in fifty of them slow.
func Example() {
	var latencies tdigest.Sketch
	for i := range 100_000 {
		ms := 20 + float64(i%997)/100
		if i%50 == 0 {
			ms += 400
		}
		if err := latencies.Add(ms); err != nil {
			log.Fatal(err)
		}
	}
	median, _ := latencies.Quantile(0.5)
	p99, _ := latencies.Quantile(0.99)
	fast, _ := latencies.CDF(28)
	fmt.Printf("median %.0f ms, p99 %.0f ms, %.0f%% under 28 ms\n", median, p99, 100*fast)
	// Output: median 25 ms, p99 425 ms, 79% under 28 ms
}

// Percentiles cannot be averaged, but sketches can be merged. Here each server sends its
// own, in bytes that Redis's RESTORE would take too.
func ExampleSketch_Merge() {
	var all tdigest.Sketch
	for _, latencies := range [][]float64{{10, 11, 12, 13, 14}, {90, 95}} {
		var server tdigest.Sketch
		for _, ms := range latencies {
			if err := server.Add(ms); err != nil {
				log.Fatal(err)
			}
		}
		payload, err := server.MarshalBinary()
		if err != nil {
			log.Fatal(err)
		}

		var received tdigest.Sketch
		if err := received.UnmarshalBinary(payload); err != nil {
			log.Fatal(err)
		}
		if err := all.Merge(&received); err != nil {
			log.Fatal(err)
		}
	}
	median, _ := all.Quantile(0.5)
	fmt.Println(all.Count(), "requests, median", median)
	// Output: 7 requests, median 13
}

// A trimmed mean leaves out the outliers at both ends.
func ExampleSketch_TrimmedMean() {
	var prices tdigest.Sketch
	for _, price := range []float64{0, 8, 9, 9, 10, 10, 11, 11, 12, 9920} {
		if err := prices.Add(price); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(prices.TrimmedMean(0, 1))
	fmt.Println(prices.TrimmedMean(0.1, 0.9))
	// Output:
	// 1000 true
	// 10 true
}
