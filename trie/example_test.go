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
	words.Set("planet", 120)
	words.Set("plant", 45)
	words.Set("piano", 8)

	for edits := 1; edits <= 2; edits++ {
		for word, count := range words.Fuzzy("palnet", edits) {
			fmt.Println(edits, word, count)
		}
	}
	// Output:
	// 1 planet 120
	// 2 planet 120
	// 2 plant 45
}
