package intset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// check names the first broken invariant of s.
func check(s *Set) error {
	if inUse := []int{len(s.v16), len(s.v32), len(s.v64)}[s.width]; inUse != s.Len() {
		return fmt.Errorf("%d of %d members are in the array of width %d", inUse, s.Len(), s.width.bytes())
	}
	for i := 1; i < s.Len(); i++ {
		a, _ := s.At(i - 1)
		if b, _ := s.At(i); a >= b {
			return fmt.Errorf("%d follows %d", b, a)
		}
	}
	return nil
}

type model map[int64]bool

func (m model) compare(t *rapid.T, what string, s *Set) {
	if err := check(s); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	if want, got := slices.Sorted(maps.Keys(m)), slices.Collect(s.All()); !slices.Equal(want, got) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

// nearLimits draws values on both sides of each width's range.
var nearLimits = rapid.Custom(func(t *rapid.T) int64 {
	limits := []int64{0, math.MaxInt16, math.MinInt16, 1 << 16, math.MaxInt32, math.MinInt32, 1 << 32, math.MaxInt64}
	return rapid.SampledFrom(limits).Draw(t, "limit") + rapid.Int64Range(-3, 3).Draw(t, "offset")
})

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		s, m := new(Set), model{}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				v := nearLimits.Draw(t, "v")
				if s.Add(v) == m[v] {
					t.Fatalf("Add(%d) = %t", v, m[v])
				}
				m[v] = true
			},
			"add batch": func(t *rapid.T) {
				values := rapid.SliceOf(nearLimits).Draw(t, "values")
				given, before := slices.Clone(values), len(m)
				for _, v := range values {
					m[v] = true
				}
				if added := s.AddBatch(given); added != len(m)-before || !slices.Equal(given, values) {
					t.Fatalf("AddBatch(%v) = %d, want %d, and left %v", values, added, len(m)-before, given)
				}
			},
			"delete": func(t *rapid.T) {
				v := nearLimits.Draw(t, "v")
				if s.Delete(v) != m[v] {
					t.Fatalf("Delete(%d) = %t", v, !m[v])
				}
				delete(m, v)
			},
			"find": func(t *rapid.T) {
				v := nearLimits.Draw(t, "v")
				want, _ := slices.BinarySearch(slices.Sorted(maps.Keys(m)), v)
				if rank, present := s.Rank(v); rank != want || present != m[v] || s.Contains(v) != m[v] {
					t.Fatalf("Rank(%d) = %d, %t; want %d, %t", v, rank, present, want, m[v])
				}
			},
			"clone": func(*rapid.T) {
				old := s
				s = s.Clone()
				old.Delete(0)
				old.Clear()
			},
			"store": func(t *rapid.T) {
				data := testkit.Must(s.MarshalBinary())
				s = Of(1, 1<<40)
				if err := s.UnmarshalBinary(data); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) { m.compare(t, "set", s) },
		})
	})
}

// drawSet reaches every width, and sizes on both sides of the filter's window.
func drawSet(t *rapid.T) (*Set, model) {
	r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
	span := rapid.SampledFrom([]int64{20, 3000, 100_000}).Draw(t, "span")
	values := rapid.SliceOfN(nearLimits, 0, 2).Draw(t, "outliers")
	for range rapid.SampledFrom([]int{0, 1, 8, 9, 100, 1024, 2500}).Draw(t, "n") {
		values = append(values, r.Int64N(span)-span/2)
	}
	m := model{}
	for _, v := range values {
		m[v] = true
	}
	return Of(values...), m
}

func TestAlgebra(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		a, ma := drawSet(t)
		b, mb := a, ma
		if rapid.IntRange(0, 9).Draw(t, "distinct") != 5 {
			b, mb = drawSet(t)
		}
		either, both, only := maps.Clone(mb), model{}, model{}
		for v := range ma {
			either[v] = true
			if mb[v] {
				both[v] = true
			} else {
				only[v] = true
			}
		}
		either.compare(t, "union", a.Union(b))
		both.compare(t, "intersection", a.Intersection(b))
		only.compare(t, "difference", a.Difference(b))
		ma.compare(t, "receiver", a)
		if got := a.IntersectionLen(b); got != len(both) {
			t.Fatalf("IntersectionLen = %d, want %d", got, len(both))
		}
		if got := a.Equal(b); got != maps.Equal(ma, mb) {
			t.Fatalf("Equal = %t", got)
		}
	})
}
