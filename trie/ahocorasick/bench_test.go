package ahocorasick

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

// haystack returns size bytes of keys, of which one in twenty is a pattern.
func haystack(patterns []string, size int) string {
	words := testkit.Keys(2, size/16+1)
	for i := 0; i < len(words); i += 20 {
		words[i] = patterns[i/20%len(patterns)]
	}
	return strings.Join(words, " ")[:size]
}

func BenchmarkMatches(b *testing.B) {
	for _, n := range []int{6, maxFiltered, 1000, testkit.Size(100_000, 2000)} {
		for _, opts := range []Options{{}, {true, true}} {
			patterns := testkit.Keys(1, n)
			m := testkit.Must(New(patterns, opts))
			for _, size := range []int{64, testkit.Size(1<<20, 1<<14)} {
				b.Run(fmt.Sprintf("patterns=%d/options=%t/bytes=%d", n, opts.IgnoreCase, size), func(b *testing.B) {
					text := haystack(patterns, size)
					b.SetBytes(int64(size))
					b.ReportAllocs()
					for b.Loop() {
						for range m.Matches(text) {
							continue
						}
					}
				})
			}
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for _, n := range []int{6, testkit.Size(10_000, 1000)} {
		b.Run(fmt.Sprint("patterns=", n), func(b *testing.B) {
			patterns := testkit.Keys(1, n)
			b.ReportAllocs()
			for b.Loop() {
				testkit.Must(New(patterns, Options{}))
			}
		})
	}
}

func BenchmarkKernels(b *testing.B) {
	patterns := testkit.Keys(1, 6)
	m, text := testkit.Must(New(patterns, Options{})), []byte(haystack(patterns, tile+probe))
	states, marks := new([tile]state), make([]uint64, tile/64)
	for _, k := range []struct {
		name string
		run  func(isa.Set)
	}{
		{"lanes", func(set isa.Set) { walkLanes(set, states, (*[tile]byte)(text), m.table, &m.class) }},
		{"odd", func(set isa.Set) { markOdd(set, marks, states[:]) }},
		{"filter", func(set isa.Set) { markCandidates(set, marks, text, m.filter) }},
	} {
		for _, set := range slices.Compact([]isa.Set{isa.Portable, isa.Best}) {
			b.Run(fmt.Sprintf("kernel=%s/impl=%v", k.name, set), func(b *testing.B) {
				b.SetBytes(tile)
				for b.Loop() {
					k.run(set)
				}
			})
		}
	}
}
