package keyindex

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func TestModel(t *testing.T) {
	// Runs that collide, adjoin, and wrap around the end of the table.
	hashes := []uint32{0, 1, 2, 8, 16, 17, 1 << 31, math.MaxUint32 - 1, math.MaxUint32}
	testkit.Check(t, func(t *rapid.T) {
		var x Index
		model := map[int]uint32{}
		for range 100 {
			entry := rapid.IntRange(0, 40).Draw(t, "entry")
			if hash, ok := model[entry]; ok {
				x.Delete(hash, entry)
				delete(model, entry)
			} else {
				model[entry] = rapid.SampledFrom(hashes).Draw(t, "hash")
				x.Add(model[entry], entry)
			}
			var found []int
			for _, hash := range hashes {
				for i, from := x.Next(hash, hash); i >= 0; i, from = x.Next(hash, from) {
					if want, ok := model[i]; !ok || want != hash || slices.Contains(found, i) {
						t.Fatalf("hash %d gave entry %d", hash, i)
					}
					found = append(found, i)
				}
			}
			if len(found) != len(model) || x.Len() != len(model) {
				t.Fatalf("found %d entries and Len is %d, want %d", len(found), x.Len(), len(model))
			}
		}
	})
}
