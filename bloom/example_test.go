package bloom_test

import (
	"bytes"
	"fmt"
	"log"
	"strconv"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/bloom"
)

// A crawler fetches each address once, in two bytes an address.
func Example() {
	seen, err := bloom.New(1_000_000, 0.001)
	if err != nil {
		log.Fatal(err)
	}
	for _, url := range []string{"/", "/about", "/", "/blog", "/about"} {
		if seen.AddString(url) {
			fmt.Println("fetch", url)
		}
	}
	fmt.Println(seen.Size(), "bytes")
	// Output:
	// fetch /
	// fetch /about
	// fetch /blog
	// 2001088 bytes
}

// A batch gives the answers of single calls, also for a key that it holds twice.
func ExampleFilter_AddStringBatch() {
	f, err := bloom.New(1000, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	keys := []string{"a", "b", "a"}
	added := make([]bool, len(keys))
	f.AddStringBatch(added, keys)
	fmt.Println(added)
	// Output: [true true false]
}

// Filters made with the same arguments merge, whichever machine made them.
func ExampleFilter_Merge() {
	var stream bytes.Buffer
	for _, key := range []string{"east", "west"} {
		part, err := bloom.New(1000, 0.01)
		if err != nil {
			log.Fatal(err)
		}
		part.AddString(key)
		if _, err := part.WriteTo(&stream); err != nil {
			log.Fatal(err)
		}
	}

	var all, other bloom.Filter
	for _, f := range []*bloom.Filter{&all, &other} {
		if _, err := f.ReadFrom(&stream); err != nil {
			log.Fatal(err)
		}
	}
	if err := all.Merge(&other); err != nil {
		log.Fatal(err)
	}
	fmt.Println(all.ContainsString("west"), all.Estimate())
	// Output: true 2
}

// Past its capacity a filter still takes keys, and tells what that costs.
func ExampleFilter_ErrorRate() {
	f, err := bloom.New(10_000, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	for i := 1; i <= 20_000; i++ {
		f.AddString(strconv.Itoa(i))
		if i%10_000 == 0 {
			fmt.Printf("%d keys: %.1f%%\n", i, 100*f.ErrorRate())
		}
	}
	// Output:
	// 10000 keys: 0.7%
	// 20000 keys: 13.8%
}

func ExampleConcurrent() {
	seen, err := bloom.NewConcurrent(1000, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	var wg sync.WaitGroup
	for _, key := range []string{"a", "b", "c"} {
		wg.Go(func() { seen.AddString(key) })
	}
	wg.Wait()
	fmt.Println(seen.ContainsString("b"), seen.ContainsString("z"))
	// Output: true false
}

// A store with a filter for each file hashes a key once, however many files it has.
func ExampleFilter_ContainsHash() {
	var files []*bloom.Filter
	for _, key := range []string{"ant", "bee", "cat"} {
		f, err := bloom.New(1000, 0.01)
		if err != nil {
			log.Fatal(err)
		}
		f.AddString(key)
		files = append(files, f)
	}
	h := xxhash.Sum64String("bee")
	for i, f := range files {
		if f.ContainsHash(h) {
			fmt.Println("read file", i)
		}
	}
	// Output: read file 1
}

// A queue that may deliver an event again within a day is made to deliver it once.
func ExampleWindow() {
	seen, err := bloom.NewWindow(1_000_000, 0.001, 24*time.Hour)
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range []string{"order 1", "order 2", "order 1"} {
		if seen.AddString(id) {
			fmt.Println("handle", id)
		}
	}
	fmt.Println(seen)
	// Output:
	// handle order 1
	// handle order 2
	// bloom.Window{span 24h0m0s, 4299392 bytes}
}
