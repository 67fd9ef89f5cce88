package trie

import (
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func BenchmarkGet(b *testing.B) {
	for _, n := range []int{1 << 10, testkit.Size(1<<20, 1<<13)} {
		keys := testkit.Keys(1, n)
		b.Run(fmt.Sprint("impl=trie/n=", n), func(b *testing.B) {
			tree := treeOf(keys...)
			for i := 0; b.Loop(); i++ {
				tree.Get(keys[i&(n-1)])
			}
		})
		b.Run(fmt.Sprint("impl=map/n=", n), func(b *testing.B) {
			m := map[string]int{}
			for i, key := range keys {
				m[key] = i
			}
			for i := 0; b.Loop(); i++ {
				if m[keys[i&(n-1)]] != i&(n-1) {
					b.Fatal("wrong value")
				}
			}
		})
	}
}

func BenchmarkDeleteAndSet(b *testing.B) {
	keys := testkit.Keys(1, testkit.Size(100_000, 10_000))
	tree := treeOf(keys...)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		tree.Delete(keys[i%len(keys)])
		tree.Set(keys[i%len(keys)], i)
	}
}

func BenchmarkAll(b *testing.B) {
	tree := treeOf(testkit.Keys(1, testkit.Size(100_000, 10_000))...)
	b.ReportAllocs()
	for b.Loop() {
		for range tree.All() {
			continue
		}
	}
}

func BenchmarkFuzzy(b *testing.B) {
	keys := testkit.Keys(1, testkit.Size(100_000, 10_000))
	tree := treeOf(keys...)
	for edits := 1; edits <= 2; edits++ {
		b.Run(fmt.Sprint("edits=", edits), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				for range tree.Fuzzy(keys[i%len(keys)], edits) {
					continue
				}
			}
		})
	}
}
