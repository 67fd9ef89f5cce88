package trie_test

import (
	"fmt"

	"github.com/marrow/marrow/trie"
)

// Completing a query is a walk under its prefix.
func Example() {
	var searches trie.Tree[int]
	searches.Set("radix tree", 12)
	searches.Set("radius", 40)
	searches.Set("radix sort", 7)
	searches.Set("rate limit", 31)

	for query, count := range searches.WithPrefix("radi") {
		fmt.Println(query, count)
	}
	// Output:
	// radius 40
	// radix sort 7
	// radix tree 12
}

// A prefix is a matter of bytes, and need not end at a slash.
func ExampleTree_LongestPrefix() {
	var routes trie.Tree[string]
	routes.Set("/", "home")
	routes.Set("/api", "backend")
	routes.Set("/api/files/", "storage")

	for _, path := range []string{"/api/files/1", "/apiary", "/about"} {
		_, server, _ := routes.LongestPrefix(path)
		fmt.Println(path, server)
	}
	// Output:
	// /api/files/1 storage
	// /apiary backend
	// /about home
}

// Asking for one edit before two puts the likelier corrections first.
func ExampleTree_Fuzzy() {
	var words trie.Tree[int]
	words.Set("receive", 120)
	words.Set("recipe", 45)
	words.Set("deceive", 8)

	for edits := 1; edits <= 2; edits++ {
		for word, count := range words.Fuzzy("recieve", edits) {
			fmt.Println(edits, word, count)
		}
	}
	// Output:
	// 1 receive 120
	// 2 deceive 8
	// 2 receive 120
	// 2 recipe 45
}
