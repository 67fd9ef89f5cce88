package trie

import (
	"slices"
	"strings"

	"github.com/gammazero/radixtree"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie"
)

const query = "?page=2" // what follows a key in a search for the longest prefix

func buildTree(keys []string) *trie.Tree[int] {
	t := new(trie.Tree[int])
	for i, key := range keys {
		t.Set(key, i)
	}
	return t
}

func buildRadix(keys []string) *radixtree.Tree[int] {
	t := radixtree.New[int]()
	for i, key := range keys {
		t.Put(key, i)
	}
	return t
}

// probes returns each key with a suffix, in another order and in memory of its own,
// so that no comparison can stop at equal pointers.
func probes(keys []string, suffix string) []string {
	all := testkit.Shuffled(slices.Clone(keys))
	for i, key := range all {
		all[i] = strings.Clone(key + suffix)
	}
	return all
}

func lookups[T any](n int, build func([]string) T, suffix string, find func(T, string) int) measure.Round {
	keys := urls(n)
	t, all := build(keys), probes(keys, suffix)
	return measure.Timed(n, func() (sum int) {
		for _, s := range all {
			sum += find(t, s)
		}
		return sum
	})
}

func get(n int) measure.Round {
	return lookups(n, buildTree, "", func(t *trie.Tree[int], s string) int {
		v, _ := t.Get(s)
		return v
	})
}

func radixGet(n int) measure.Round {
	return lookups(n, buildRadix, "", func(t *radixtree.Tree[int], s string) int {
		v, _ := t.Get(s)
		return v
	})
}

func longestPrefix(n int) measure.Round {
	return lookups(n, buildTree, query, func(t *trie.Tree[int], s string) int {
		_, v, _ := t.LongestPrefix(s)
		return v
	})
}

func radixLongestPrefix(n int) measure.Round { return lookups(n, buildRadix, query, radixLongest) }

func radixLongest(t *radixtree.Tree[int], s string) (last int) {
	for _, v := range t.IterPath(s) {
		last = v
	}
	return last
}

// treesAgree compares the two trees' sizes, and their answers to both kinds of lookup.
func treesAgree(n int) error {
	keys := urls(n)
	ourTree, theirTree := buildTree(keys), buildRadix(keys)
	ours, theirs := []int{ourTree.Len()}, []int{theirTree.Len()}
	for _, key := range keys {
		exact, _ := ourTree.Get(key)
		_, longest, _ := ourTree.LongestPrefix(key + query)
		ours = append(ours, exact, longest)
		exact, _ = theirTree.Get(key)
		theirs = append(theirs, exact, radixLongest(theirTree, key+query))
	}
	return measure.Same(ours, theirs)
}

func timeBuild[T interface{ Len() int }](build func([]string) T) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := urls(n)
		return measure.TimedFresh(n, func() func() int {
			return func() int { return build(keys).Len() }
		})
	}
}

func weigh[T any](build func([]string) T) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := urls(n)
		return func() float64 { return testkit.Retained(func() T { return build(keys) }) / float64(n) }
	}
}
