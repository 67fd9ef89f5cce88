package zset

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func drawSets(t *rapid.T) (sets []*Set) {
	for range rapid.IntRange(0, 4).Draw(t, "sets") {
		if len(sets) > 0 && rapid.IntRange(0, 4).Draw(t, "again") == 4 {
			sets = append(sets, sets[0])
			continue
		}
		s, r := new(Set), testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		for range rapid.SampledFrom([]int{400, 100, 5, 0}).Draw(t, "n") {
			testkit.Must(s.Add(strconv.Itoa(r.IntN(200)), float64(r.IntN(20)-10)/4))
		}
		sets = append(sets, s)
	}
	return sets
}

// Scores and weights are quarters here, so that sums are exact in any order.
func TestAlgebraModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		sets, how := drawSets(t), rapid.SampledFrom([]Aggregate{Sum, Min, Max}).Draw(t, "how")
		var weights []float64
		if rapid.Bool().Draw(t, "weighted") {
			weights = rapid.SliceOfN(rapid.SampledFrom([]float64{2, -1, 0, 0.25}), len(sets), len(sets)).Draw(t, "weights")
		}
		var union, intersection, difference []item
		for i := range 200 {
			var products []float64
			it := item{Member: strconv.Itoa(i)}
			for j, s := range sets {
				if score, present := s.Score(it.Member); present {
					if weights != nil {
						score *= weights[j]
					}
					products, it.Score = append(products, score), it.Score+score
				}
			}
			if len(products) == 0 {
				continue
			}
			it.Score = [...]float64{Sum: it.Score, Min: slices.Min(products), Max: slices.Max(products)}[how]
			union = append(union, it)
			if len(products) == len(sets) {
				intersection = append(intersection, it)
			}
			if score, present := sets[0].Score(it.Member); present && len(products) == 1 {
				difference = append(difference, item{Score: score, Member: it.Member})
			}
		}
		expect := func(name string, got *Set, want []item) {
			slices.SortFunc(want, order)
			if err := check(got, want); err != nil || got.Packed() != (len(want) <= maxPackedLen) {
				t.Fatalf("%s: Packed %t; %v", name, got.Packed(), err)
			}
			got.DeleteSlice(1, got.Len()) // which must not touch an operand
		}
		expect("Union", testkit.Must(Union(sets, weights, how)), union)
		expect("Intersection", testkit.Must(Intersection(sets, weights, how)), intersection)
		if len(sets) > 0 {
			expect("Difference", sets[0].Difference(sets[1:]...), difference)
		}
	})
}

func TestAlgebraAtTheEdges(t *testing.T) {
	one := func(score float64) *Set { return of(item{Score: score, Member: "m"}) }
	inf, padded := math.Inf(1), of(item{Score: 1, Member: "m"}, item{Score: 9, Member: "other"})
	for name, c := range map[string]struct {
		sets    []*Set
		weights []float64
		want    float64
	}{
		"opposite infinities": {[]*Set{one(inf), one(-inf)}, nil, 0},
		"infinity times 0":    {[]*Set{one(inf), one(3)}, []float64{0, 1}, 3},
		"0 times infinity":    {[]*Set{one(3), one(0)}, []float64{1, inf}, 3},
		"smallest set first":  {[]*Set{padded, one(1e16), one(-1e16)}, nil, 1},
	} {
		for _, combine := range []func([]*Set, []float64, Aggregate) (*Set, error){Union, Intersection} {
			if got, ok := testkit.Must(combine(c.sets, c.weights, Sum)).Score("m"); got != c.want || !ok {
				t.Errorf("%s: score %v, %t; want %v", name, got, ok, c.want)
			}
		}
	}
}

func TestAlgebraRefusals(t *testing.T) {
	two := []*Set{{}, {}}
	for _, combine := range []func([]*Set, []float64, Aggregate) (*Set, error){Union, Intersection} {
		refuse := func(what string, sets []*Set, weights []float64, how Aggregate) {
			if s, err := combine(sets, weights, how); s != nil || !errors.Is(err, ErrInvalid) {
				t.Errorf("%s: error %v", what, err)
			}
		}
		refuse("too few weights", two, []float64{1}, Sum)
		refuse("a NaN weight", two, []float64{1, math.NaN()}, Sum)
		refuse("an unknown aggregate", two, nil, Max+1)
		refuse("a negative aggregate", two, nil, -1)
	}
}

func TestNilIsEmpty(t *testing.T) {
	var none *Set
	inBothForms(t, three, func(t *testing.T, s *Set) {
		sets := []*Set{nil, s, nil}
		if err := errors.Join(
			check(testkit.Must(Union(sets, []float64{5, 1, 5}, Sum)), []item{c, a, b}),
			check(testkit.Must(Intersection(sets, nil, Sum)), nil),
			check(s.Difference(none), []item{c, a, b}),
			check(s.Difference(none, of(a), none), []item{c, b}),
			check(none.Difference(sets...), nil),
		); err != nil || sets[0] != nil || sets[1] != s {
			t.Errorf("%v; the operands are %v", err, sets)
		}
	})
}
