package redisfilter_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/marrow/marrow/bloom/redisfilter"
)

// Two crawlers share the addresses that they have seen.
func Example() {
	ctx, do := context.Background(), redisfilter.Connect() // docs/scaling.md makes one from a client
	for _, urls := range [][]string{{"/", "/about"}, {"/about", "/blog"}} {
		seen, err := redisfilter.New(do, "crawl", redisfilter.Config{Capacity: 1_000_000, ErrorRate: 0.001})
		if err != nil {
			log.Fatal(err)
		}
		if err := seen.Create(ctx); err != nil {
			log.Fatal(err)
		}
		added := make([]bool, len(urls))
		if err := seen.AddStringBatch(ctx, added, urls); err != nil {
			log.Fatal(err)
		}
		fmt.Println(urls, added)
	}
	// Output:
	// [/ /about] [true true]
	// [/about /blog] [false true]
}

// A service spares its database the lookups of names that nobody has. Until the
// filter is whole, every name counts as possibly taken.
func ExampleFilter_Rebuild() {
	ctx, do := context.Background(), redisfilter.Connect() // docs/scaling.md makes one from a client
	taken, err := redisfilter.New(do, "names", redisfilter.Config{Capacity: 100_000, ErrorRate: 0.01})
	if err != nil {
		log.Fatal(err)
	}
	maybe, err := taken.ContainsString(ctx, "newcomer")
	fmt.Println(maybe, errors.Is(err, redisfilter.ErrLost))

	err = taken.Rebuild(ctx, func(yield func(string, error) bool) {
		for _, name := range []string{"admin", "guest"} { // the rows of a query
			if !yield(name, nil) {
				return
			}
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(taken.ContainsString(ctx, "newcomer"))
	fmt.Println(taken.ContainsString(ctx, "admin"))
	// Output:
	// true true
	// false <nil>
	// true <nil>
}

// A billion keys take more than one Redis string can hold.
func ExampleFilter_Shape() {
	f, err := redisfilter.New(redisfilter.Connect(), "large", redisfilter.Config{Capacity: 1_000_000_000, ErrorRate: 0.001})
	if err != nil {
		log.Fatal(err)
	}
	s := f.Shape()
	fmt.Printf("%d MB in %d shards, %d hashes\n", s.Bits/8e6, s.Shards, s.Hashes)
	// Output: 1817 MB in 54 shards, 10 hashes
}
