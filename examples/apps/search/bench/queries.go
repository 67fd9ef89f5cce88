package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/generate"
)

// A queryKind draws each of its words from a range of ranks.
type queryKind struct {
	name   string
	ranks  [][2]int
	phrase bool
}

var (
	common, middling, rare = [2]int{0, 50}, [2]int{50, 2000}, [2]int{2000, 50_000}

	threeWords = queryKind{"Three words", [][2]int{common, middling, rare}, false}
	queryKinds = []queryKind{
		{"One rare word", [][2]int{rare}, false},
		{"One common word", [][2]int{common}, false},
		threeWords,
		{"Phrase of two words", [][2]int{common, middling}, true},
	}
)

// time returns each searcher's median in milliseconds. They take turns, each
// query is timed on its second run, and all must find the same number of pages.
// Queries are made of usable words.
func (k queryKind) time(searchers []searcher, usable func(word string) bool) (medians []float64, err error) {
	const queries = 51
	random := rand.New(rand.NewPCG(3, 4))
	times := make([][]time.Duration, len(searchers))
	runtime.GC()
	for range queries {
		var words []string
		for _, r := range k.ranks {
			rank := r[0] + random.IntN(r[1]-r[0])
			for !usable(generate.Word(rank)) {
				rank++
			}
			words = append(words, generate.Word(rank))
		}
		query, want := strings.Join(words, " "), 0
		for i, s := range searchers {
			total, err := s.top(query, k.phrase)
			if err != nil {
				return nil, err
			}
			if i > 0 && total != want {
				return nil, fmt.Errorf("%s, %q: %d pages found, and by the peer %d", k.name, query, want, total)
			}
			want = total
			start := time.Now()
			if _, err := s.top(query, k.phrase); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, list := range times {
		slices.Sort(list)
		medians = append(medians, list[queries/2].Seconds()*1000)
	}
	return medians, nil
}
