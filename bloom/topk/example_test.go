package topk_test

import (
	"fmt"
	"log"
	"strconv"

	"github.com/marrow/marrow/bloom/topk"
)

// The three most visited pages, among thousands that are visited once.
func Example() {
	pages, err := topk.New(3)
	if err != nil {
		log.Fatal(err)
	}
	for i := range 3000 {
		pages.AddString([]string{"/", "/docs", "/", "/pricing", "/docs", "/"}[i%6], 1)
		pages.AddString("/post/"+strconv.Itoa(i), 1)
	}
	for page, visits := range pages.All() {
		fmt.Println(page, visits)
	}
	// Output:
	// / 1500
	// /docs 1000
	// /pricing 500
}

// Add tells when the list changes, so that a copy kept elsewhere can follow.
func ExampleSketch_Add() {
	clients, err := topk.New(2)
	if err != nil {
		log.Fatal(err)
	}
	clients.Add([]byte("ada"), 50)
	clients.Add([]byte("bo"), 20)
	if evicted, ok := clients.Add([]byte("cy"), 30); ok {
		fmt.Println(evicted, "has left the list, with", clients.EstimateString(evicted))
	}
	// Output: bo has left the list, with 20
}

// The stored form is the payload of Redis's DUMP and RESTORE.
func ExampleSketch_MarshalBinary() {
	songs, err := topk.New(10)
	if err != nil {
		log.Fatal(err)
	}
	songs.AddString("neon", 7)
	payload, err := songs.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	var loaded topk.Sketch
	if err := loaded.UnmarshalBinary(payload); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d %+v\n", loaded.EstimateString("neon"), loaded.Info())
	// Output: 7 {K:10 Width:512 Depth:4 Decay:0.9}
}
