package rank

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func TestTop(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var all []Candidate
		for id, key := range rapid.SliceOfN(rapid.IntRange(-9, 9), 1, 300).Draw(t, "keys") {
			all = append(all, Candidate{float64(key), uint32(id)})
		}
		k := rapid.IntRange(1, len(all)).Draw(t, "k")
		var top Top
		top.Reset(k)
		for _, c := range testkit.Shuffled(slices.Clone(all)) {
			if key := c.Key * (1 - 1e-15*float64(c.ID%3)); key >= top.Floor { // as if summed in another order
				top.Offer(key, c.ID)
			}
		}
		got := top.Best()
		Sort(got)
		slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(b.Key, a.Key) })
		if !slices.Equal(got, all[:k]) {
			t.Fatalf("got %v, want %v", got, all[:k])
		}
	})
}
