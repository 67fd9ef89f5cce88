package matrix

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func TestVectorAcrossBlocks(t *testing.T) {
	r, v, want := testkit.Rand(1), Vector{}, map[uint32]int8{}
	for step := range 40_000 {
		id, score := r.Uint32N(3000), int8(r.IntN(7)-1)
		if step > 10_000 {
			score = 0
		}
		if v.Get(id) != want[id] {
			t.Fatalf("step %d: Get(%d) = %d, want %d", step, id, v.Get(id), want[id])
		}
		if score != want[id] {
			v.set(id, score)
			want[id] = score
		}
		if step == 10_000 && (len(v.blocks) < 5 || !slices.IsSorted(slices.Collect(v.All()))) {
			t.Fatalf("blocks: %v", v.blocks)
		}
	}
}

func TestAccumulator(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var a Accumulator
		want := map[uint32]float64{}
		for n := 1; n < 30; n += 7 {
			a.Grow(n)
			id := rapid.Uint32Range(0, uint32(n-1))
			term := Term{Factor: 2}
			for _, id := range rapid.SliceOfN(id, 0, 2*n).Draw(t, "ids") {
				e := NewEntry(id, rapid.SampledFrom([]int8{-1, 1}).Draw(t, "score"))
				term.Entries = append(term.Entries, e)
				want[id] += 2 * e.Value()
			}
			a.AddTerms([]Term{term})
			single := id.Draw(t, "id")
			a.Add(single, -2)
			want[single] -= 2

			got := map[uint32]float64{}
			for _, id := range a.IDs() {
				got[id] = a.Sum(id)
			}
			if !maps.Equal(got, want) || len(a.IDs()) != len(want) {
				t.Fatalf("got %v from %v, want %v", got, a.IDs(), want)
			}
			if rapid.Bool().Draw(t, "clear") {
				a.Clear()
				clear(want)
			}
		}
	})
}
