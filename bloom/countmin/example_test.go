package countmin_test

import (
	"fmt"
	"log"
	"strconv"

	"github.com/marrow/marrow/bloom/countmin"
)

// 56 KB count the requests of any number of clients, closely enough to spot the heavy ones.
func Example() {
	// Too high by over 0.1% of all requests at most 1 time in 100.
	requests, err := countmin.New(0.001, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	for i := range 100_000 {
		requests.AddString("client:"+strconv.Itoa(i), 1)
	}
	requests.AddString("crawler", 25_000)

	fmt.Println(requests.EstimateString("crawler"), "of", requests.Total())
	// Output: 25042 of 125000
}

// Sketches of one shape add up, so each server can count by itself.
func ExampleSketch_Merge() {
	east, err := countmin.New(0.001, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	west := east.Clone()
	east.AddString("/pricing", 30)
	west.AddString("/pricing", 12)

	if err := east.Merge(west); err != nil {
		log.Fatal(err)
	}
	fmt.Println(east.EstimateString("/pricing"))
	// Output: 42
}
