package hll_test

import (
	"fmt"
	"log"
	"strconv"

	"github.com/marrow/marrow/hll"
)

// One sketch a day counts that day's visitors, and those of any span of days.
func Example() {
	var monday, tuesday hll.Sketch
	for i := range 60_000 {
		monday.AddString("visitor " + strconv.Itoa(i))
		tuesday.AddString("visitor " + strconv.Itoa(i+40_000))
	}
	fmt.Println("Monday:", monday.Estimate())
	fmt.Println("either day:", hll.EstimateUnion(&monday, &tuesday))
	// Output:
	// Monday: 59700
	// either day: 99740
}

// A finer sketch merges into a coarser one, but not the other way round.
func ExampleSketch_Merge() {
	coarse, err := hll.New(10)
	if err != nil {
		log.Fatal(err)
	}
	var fine hll.Sketch
	fine.AddStringBatch([]string{"a", "b", "c"})
	if err := coarse.Merge(&fine); err != nil {
		log.Fatal(err)
	}
	fmt.Println(coarse.Estimate())
	fmt.Println(fine.Merge(coarse))
	// Output:
	// 3
	// hll: precisions differ: cannot merge precision 10 into 14
}

// SET these bytes in Redis, and PFCOUNT and PFADD go on from them.
func ExampleSketch_MarshalBinary() {
	var s hll.Sketch
	s.AddString("hello")
	value, err := s.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %x\n", value[:4], value[4:])
	// Output: HYLL 01000000000000000000008063ff805bfe
}

// The standard error tells whether an overlap is real.
func ExampleEstimateIntersection() {
	var app, site hll.Sketch
	for i := range 60_000 {
		app.AddString("visitor " + strconv.Itoa(i))
		site.AddString("visitor " + strconv.Itoa(i+40_000))
	}
	n, stderr := hll.EstimateIntersection(&app, &site)
	fmt.Printf("both: %d ± %.0f\n", n, stderr)
	// Output: both: 20082 ± 342
}
