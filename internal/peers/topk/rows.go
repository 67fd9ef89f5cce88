// Package topk compares marrow's topk with the TopK of tylertreat/BoomFilters, which
// is a count-min sketch and a heap.
package topk

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	boom "github.com/tylertreat/BoomFilters"

	"github.com/marrow/marrow/bloom/topk"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

const (
	peerName = "tylertreat/BoomFilters"
	k        = 100
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	addRow("add; k = 100, 200k Zipf keys", testkit.Keys),
	addRow("add; k = 100, 200k mixed Zipf keys", testkit.MixedKeys),
}

func ours(stream [][]byte) *topk.Sketch {
	s := testkit.Must(topk.New(k))
	for _, key := range stream {
		s.Add(key, 1)
	}
	return s
}

// theirs gives the peer our shape, and so our memory. It takes its width as e/epsilon and
// its depth as ln(1/delta), each rounded up.
func theirs(stream [][]byte) *boom.TopK {
	shape := testkit.Must(topk.New(k)).Info()
	s := boom.NewTopK(math.E/(float64(shape.Width)-0.5), math.Exp(0.5-float64(shape.Depth)), k)
	for _, key := range stream {
		s.Add(key)
	}
	return s
}

func addRow(work string, generate func(seed uint64, n int) []string) measure.Row {
	// The stream's keys lie in order in memory, as do those just read from a file or a socket.
	stream := func(n int) [][]byte {
		keys := generate(1, n/10)
		zipf := rand.NewZipf(testkit.Rand(2), 1.1, 1, uint64(len(keys)-1))
		text := make([]byte, 0, 32*n)
		all := make([][]byte, n)
		for i := range all {
			start := len(text)
			text = append(text, keys[zipf.Uint64()]...)
			all[i] = text[start:]
		}
		return all
	}
	return measure.Row{
		Package: "topk", Work: work, Peer: peerName, Size: 200_000, Other: 2_000_000, Vector: true,
		Ours: func(n int) measure.Round {
			keys := stream(n)
			return measure.Timed(n, func() int { return ours(keys).Len() })
		},
		Theirs: func(n int) measure.Round {
			keys := stream(n)
			return measure.Timed(n, func() int { return len(theirs(keys).Elements()) })
		},
		Agree: func(n int) error { return agree(stream(n)) },
	}
}

// agree is an error unless each side lists 90 of the true top 100.
func agree(stream [][]byte) error {
	counts := map[string]int{}
	for _, key := range stream {
		counts[view.String(key)]++
	}
	sorted := slices.Sorted(maps.Values(counts))
	threshold := sorted[len(sorted)-k]

	lists := map[string][]string{"marrow": nil, peerName: nil}
	for key := range ours(stream).All() {
		lists["marrow"] = append(lists["marrow"], key)
	}
	for _, element := range theirs(stream).Elements() {
		lists[peerName] = append(lists[peerName], string(element.Data))
	}
	for side, list := range lists {
		right := slices.DeleteFunc(list, func(key string) bool { return counts[key] < threshold })
		if len(right) < 90 {
			return fmt.Errorf("%s finds %d of the top %d", side, len(right), k)
		}
	}
	return nil
}
