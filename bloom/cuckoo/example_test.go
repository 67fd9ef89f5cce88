package cuckoo_test

import (
	"errors"
	"fmt"
	"log"
	"strconv"

	"github.com/marrow/marrow/bloom/cuckoo"
)

// A filter of the open sessions turns away most unknown tokens without a trip to the
// database, and forgets a session when it ends.
func Example() {
	sessions, err := cuckoo.New(1_000_000)
	if err != nil {
		log.Fatal(err)
	}
	for _, token := range []string{"7f3a", "c01d"} {
		if err := sessions.AddString(token); err != nil {
			log.Fatal(err)
		}
	}
	sessions.DeleteString("7f3a")

	fmt.Println(sessions.ContainsString("7f3a"), sessions.ContainsString("c01d"))
	fmt.Println(sessions)
	// Output:
	// false true
	// cuckoo.Filter{1 of 1000000 keys, 2285728 bytes}
}

// Each add needs a delete of its own.
func ExampleFilter_Delete() {
	f, err := cuckoo.New(100)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := f.AddStringBatch([]string{"ann", "ann"}); err != nil {
		log.Fatal(err)
	}
	f.DeleteString("ann")
	fmt.Println(f.ContainsString("ann"))
	f.DeleteString("ann")
	fmt.Println(f.ContainsString("ann"))
	// Output:
	// true
	// false
}

// A filter takes its capacity and a little more. When it is full, it keeps all that it has.
func ExampleFilter_Add() {
	f, err := cuckoo.New(1000)
	if err != nil {
		log.Fatal(err)
	}
	for i := 0; err == nil; i++ {
		err = f.AddString(strconv.Itoa(i))
	}
	fmt.Println(errors.Is(err, cuckoo.ErrFull), f.Len() >= 1000, f.ContainsString("0"))
	// Output: true true true
}

// The bytes of a Scalable are what Redis's RESTORE takes and its DUMP gives.
func ExampleScalable() {
	// CF.RESERVE seen 1000 BUCKETSIZE 4 MAXITERATIONS 100 EXPANSION 2
	seen, err := cuckoo.NewScalableWith(cuckoo.Config{Capacity: 1000, BucketSize: 4, MaxIterations: 100, Expansion: 2})
	if err != nil {
		log.Fatal(err)
	}
	for i := range 2000 {
		if err := seen.AddString("order:" + strconv.Itoa(i)); err != nil {
			log.Fatal(err)
		}
	}
	payload, err := seen.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	var loaded cuckoo.Scalable
	if err := loaded.UnmarshalBinary(payload); err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.ContainsString("order:7"), &loaded)
	// Output: true cuckoo.Scalable{2000 keys, 2 layers, 3072 bytes}
}
