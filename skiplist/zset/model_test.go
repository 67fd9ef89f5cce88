package zset

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	diff "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func order(a, b item) int {
	return cmp.Or(cmp.Compare(a.Score, b.Score), strings.Compare(a.Member, b.Member))
}

func collect(seq iter.Seq2[string, float64]) (items []item) {
	for member, score := range seq {
		items = append(items, item{Score: score, Member: member})
	}
	return items
}

func reversed(items []item) []item {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func clamped(items []item, from, to int) []item {
	from, to = max(from, 0), min(to, len(items))
	if from < to {
		return items[from:to]
	}
	return nil
}

func of(items ...item) *Set {
	s := new(Set)
	for _, it := range items {
		testkit.Must(s.Add(it.Member, it.Score))
	}
	return s
}

func same(got, want []item) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("(-want +got):\n%s", diff.Diff(want, got))
	}
	return nil
}

// check names the first broken invariant of s, which must hold want in order.
func check(s *Set, want []item) error {
	switch {
	case s.Len() != len(want):
		return fmt.Errorf("length %d, want %d", s.Len(), len(want))
	case s.large != nil && (s.Len() == 0 || s.large.scores.Len() != s.Len() || s.small.len() > 0):
		return fmt.Errorf("%d in the skip list, %d in the dict, %d packed", s.Len(), s.large.scores.Len(), s.small.len())
	case s.Packed() && (s.Len() > maxPackedLen || slices.ContainsFunc(want, func(it item) bool { return len(it.Member) > maxPackedMember })):
		return errors.New("packed past the limits")
	}
	got := collect(s.All())
	for i, it := range got {
		if score, _ := s.Score(it.Member); score != it.Score || i > 0 && order(got[i-1], it) >= 0 {
			return fmt.Errorf("rank %d holds %v, and Score gives %v", i, it, score)
		} else if score == 0 && (math.Signbit(score) || math.Signbit(it.Score)) {
			return fmt.Errorf("%q has the score -0", it.Member)
		}
	}
	return same(got, want)
}

var (
	anyMember = rapid.OneOf(
		rapid.Map(rapid.IntRange(-20, 250), strconv.Itoa),
		rapid.SampledFrom([]string{"", "a", "a\x00", "007", "-0", "\xff", strings.Repeat("x", maxPackedMember)}),
	)
	anyScore = rapid.OneOf(
		rapid.Map(rapid.IntRange(-4, 8), func(i int) float64 { return float64(i) / 2 }),
		rapid.SampledFrom([]float64{
			math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.NaN(), 0.1, 5e-324, math.MaxFloat64,
			1 << 53, 1 << 62, 1 << 63, -1 << 63, math.Float64frombits(0x3132333435363738), // bytes that spell digits
		}),
	)
	anyRank = rapid.OneOf(rapid.IntRange(-2, 200), rapid.SampledFrom([]int{math.MinInt, math.MaxInt}))
)

// A machine is a Set and the sorted slice that it must equal.
type machine struct {
	s     *Set
	model []item
	large bool
}

func (x *machine) find(member string) (rank int, score float64, present bool) {
	rank = slices.IndexFunc(x.model, func(it item) bool { return it.Member == member })
	if rank < 0 {
		return 0, 0, false
	}
	return rank, x.model[rank].Score, true
}

func (x *machine) store(member string, score float64) {
	if rank, _, present := x.find(member); present {
		x.model = slices.Delete(x.model, rank, rank+1)
	}
	it := item{Score: score, Member: member}
	rank, _ := slices.BinarySearchFunc(x.model, it, order)
	x.model = slices.Insert(x.model, rank, it)
	x.large = x.large || len(x.model) > maxPackedLen || len(member) > maxPackedMember
}

func (x *machine) drop(from, n int) {
	x.model = slices.Delete(x.model, from, from+n)
	x.large = x.large && len(x.model) > 0
}

func (x *machine) add(t *rapid.T, member string, score float64) {
	_, _, had := x.find(member)
	added, err := x.s.Add(member, score)
	if bad := math.IsNaN(score); errors.Is(err, ErrInvalid) != bad || added != (!had && !bad) {
		t.Fatalf("Add(%q, %v) = %t, %v", member, score, added, err)
	} else if !bad {
		x.store(member, score)
	}
}

// fill takes the set to its limit, or just past one.
func (x *machine) fill(t *rapid.T) {
	n, ties := rapid.SampledFrom([]int{20, 127, 128, 129, 200}).Draw(t, "n"), rapid.IntRange(1, 100).Draw(t, "ties")
	for i := 0; len(x.model) < n; i++ {
		x.add(t, strconv.Itoa(i*7%250), float64(i/ties))
	}
	if rapid.IntRange(0, 9).Draw(t, "long") == 9 {
		x.add(t, strings.Repeat("x", maxPackedMember+1), 1)
	}
}

func (x *machine) addIf(t *rapid.T) {
	member, score := anyMember.Draw(t, "member"), anyScore.Draw(t, "score")
	when := rapid.SampledFrom([]Condition{0, NX, XX, GT, LT, XX | GT, XX | LT}).Draw(t, "when")
	_, old, had := x.find(member)
	refused := math.IsNaN(score) || !had && when&XX != 0 ||
		had && (when&NX != 0 || score == old || when&GT != 0 && score < old || when&LT != 0 && score > old)
	added, updated, err := x.s.AddIf(member, score, when)
	if added != (!refused && !had) || updated != (!refused && had) || errors.Is(err, ErrInvalid) != math.IsNaN(score) {
		t.Fatalf("AddIf(%q, %v, %b) over %v = %t, %t, %v", member, score, when, old, added, updated, err)
	}
	if !refused {
		x.store(member, score)
	}
}

func (x *machine) incr(t *rapid.T) {
	member, by := anyMember.Draw(t, "member"), anyScore.Draw(t, "by")
	_, old, _ := x.find(member)
	sum, err := x.s.Incr(member, by)
	if bad := math.IsNaN(old + by); errors.Is(err, ErrInvalid) != bad || !bad && sum != old+by {
		t.Fatalf("Incr(%q, %v) over %v = %v, %v", member, by, old, sum, err)
	} else if !bad {
		x.store(member, sum)
	}
}

func (x *machine) delete(t *rapid.T, member string) {
	rank, _, had := x.find(member)
	if x.s.Delete(member) != had {
		t.Fatalf("Delete(%q) = %t", member, !had)
	}
	if had {
		x.drop(rank, 1)
	}
}

func (x *machine) deleteSlice(t *rapid.T) {
	from, to := anyRank.Draw(t, "from"), anyRank.Draw(t, "to")
	want := len(clamped(x.model, from, to))
	if got := x.s.DeleteSlice(from, to); got != want {
		t.Fatalf("DeleteSlice(%d, %d) = %d, want %d", from, to, got, want)
	} else if want > 0 {
		x.drop(max(from, 0), want)
	}
}

func (x *machine) pop(t *rapid.T) {
	pop, rank := x.s.PopMin, 0
	if rapid.Bool().Draw(t, "max") {
		pop, rank = x.s.PopMax, len(x.model)-1
	}
	if member, score, ok := pop(); ok != (len(x.model) > 0) || ok && x.model[rank] != (item{Score: score, Member: member}) {
		t.Fatalf("popping rank %d gives %q, %v, %t", rank, member, score, ok)
	} else if ok {
		x.drop(rank, 1)
	}
}

func (x *machine) reload(t *rapid.T) {
	if err := x.s.UnmarshalBinary(stored(x.s)); err != nil {
		t.Fatal(err)
	}
	x.large = !of(x.model...).Packed()
}

func (x *machine) writes() []func(*rapid.T) {
	return []func(*rapid.T){
		x.fill, x.addIf, x.incr, x.deleteSlice, x.pop, x.reload,
		func(t *rapid.T) { x.add(t, anyMember.Draw(t, "member"), anyScore.Draw(t, "score")) },
		func(t *rapid.T) { x.delete(t, anyMember.Draw(t, "member")) },
	}
}

func (x *machine) write(t *rapid.T) { rapid.SampledFrom(x.writes()).Draw(t, "write")(t) }

func (x *machine) count(keep func(item) bool) int {
	return len(x.model) - len(slices.DeleteFunc(slices.Clone(x.model), keep))
}

func (x *machine) readMember(t *rapid.T) {
	member := anyMember.Draw(t, "member")
	wantRank, wantScore, had := x.find(member)
	score, scored := x.s.Score(member)
	rank, ranked := x.s.Rank(member)
	back, backed := x.s.BackwardRank(member)
	if score != wantScore || rank != wantRank || [3]bool{scored, ranked, backed} != [3]bool{had, had, had} ||
		had && rank+back != len(x.model)-1 {
		t.Fatalf("%q: Score %v, %t; Rank %d, %t; BackwardRank %d, %t", member, score, scored, rank, ranked, back, backed)
	}
	probe := item{Score: anyScore.Draw(t, "score"), Member: member}
	if got, want := x.s.RankFor(member, probe.Score), x.count(func(it item) bool { return order(it, probe) < 0 }); got != want {
		t.Fatalf("RankFor(%v) = %d, want %d", probe, got, want)
	}
}

func (x *machine) readRanges(t *rapid.T) {
	low, high := anyScore.Draw(t, "low"), anyScore.Draw(t, "high")
	below, within := x.count(func(it item) bool { return it.Score < low }), x.count(func(it item) bool { return low <= it.Score && it.Score <= high })
	if from, to := x.s.Ranks(low, high); from != below || to != below+within {
		t.Fatalf("Ranks(%v, %v) = %d, %d; want %d, %d", low, high, from, to, below, below+within)
	}
	from, to := anyRank.Draw(t, "from"), anyRank.Draw(t, "to")
	if member, score, ok := x.s.At(from); ok != (0 <= from && from < len(x.model)) || ok && x.model[from] != (item{Score: score, Member: member}) {
		t.Fatalf("At(%d) = %q, %v, %t", from, member, score, ok)
	}
	if err := errors.Join(
		same(collect(x.s.Slice(from, to)), clamped(x.model, from, to)),
		same(collect(x.s.BackwardSlice(from, to)), clamped(reversed(x.model), from, to)),
		same(collect(x.s.Backward()), reversed(x.model)),
	); err != nil {
		t.Fatal(err)
	}
}

func (x *machine) compare(t *rapid.T) {
	if err := check(x.s, x.model); err != nil || x.s.Packed() == x.large {
		t.Fatalf("Packed %t; %v", x.s.Packed(), err)
	}
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		x := &machine{s: new(Set)}
		x.fill(t)
		t.Repeat(map[string]func(*rapid.T){
			"write":  x.write,
			"writes": func(t *rapid.T) { x.write(t); x.write(t); x.write(t) },
			"member": x.readMember,
			"ranges": x.readRanges,
			"clone": func(*rapid.T) {
				old := x.s
				x.s = old.Clone()
				old.DeleteSlice(1, old.Len())
			},
			"": x.compare,
		})
	})
}

func TestWritesDuringALoop(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		x := &machine{s: new(Set)}
		x.fill(t)
		// The model of a loop: the members in its direction that are in bounds.
		sign, view, whole, part := 1, func() []item { return x.model }, x.s.All, x.s.Slice
		if rapid.Bool().Draw(t, "backward") {
			sign, view, whole, part = -1, func() []item { return reversed(x.model) }, x.s.Backward, x.s.BackwardSlice
		}
		seq, ahead, limit, inBounds := whole(), view(), len(x.model), func(item) bool { return true }
		if rapid.Bool().Draw(t, "slice") {
			from := rapid.IntRange(0, len(ahead)/2).Draw(t, "from")
			limit = len(ahead) - from - rapid.IntRange(0, len(ahead)/3).Draw(t, "cut")
			seq, ahead = part(from, from+limit), ahead[from:]
			last := ahead[limit-1]
			inBounds = func(it item) bool { return sign*order(it, last) <= 0 }
		}
		due := func() bool { return limit > 0 && len(ahead) > 0 && inBounds(ahead[0]) }
		r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		movedAhead := map[string]bool{}
		for member, score := range seq {
			it := item{Score: score, Member: member}
			if !due() || ahead[0] != it {
				t.Fatalf("got %v with %d to go and %v ahead", it, limit, ahead)
			}
			limit--
			switch r.IntN(10) {
			case 0:
				x.write(t)
			case 1:
				x.add(t, member, score+float64(r.IntN(5)-2))
			case 2:
				x.delete(t, member)
			}
			if _, now, kept := x.find(member); kept && cmp.Compare(now, score) == sign {
				movedAhead[member] = true
			}
			ahead = slices.DeleteFunc(slices.Clone(view()), func(other item) bool {
				return sign*order(other, it) <= 0 || movedAhead[other.Member]
			})
		}
		if due() {
			t.Fatalf("the loop ended before %v", ahead)
		}
		x.compare(t)
	})
}
