package skiplist

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"testing"

	diff "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// ordered is what Map and MapFunc must both have.
type ordered[K any] interface {
	Len() int
	Get(K) (int, bool)
	Set(K, int) (int, bool)
	Delete(K) (int, bool)
	Rank(K) (int, bool)
	At(int) (K, int, bool)
	DeleteSlice(from, to int) int
	Clear()
	All() iter.Seq2[K, int]
	Backward() iter.Seq2[K, int]
	Keys() iter.Seq[K]
	Values() iter.Seq[int]
	From(K) iter.Seq2[K, int]
	BackwardFrom(K) iter.Seq2[K, int]
	Slice(from, to int) iter.Seq2[K, int]
	BackwardSlice(from, to int) iter.Seq2[K, int]
}

type pair struct{ Key, Value int }

func collect(seq iter.Seq2[int, int]) (pairs []pair) {
	for key, value := range seq {
		pairs = append(pairs, pair{key, value})
	}
	return pairs
}

func reversed(pairs []pair) []pair {
	pairs = slices.Clone(pairs)
	slices.Reverse(pairs)
	return pairs
}

func clamped(pairs []pair, from, to int) []pair {
	from, to = max(from, 0), min(to, len(pairs))
	if from < to {
		return pairs[from:to]
	}
	return nil
}

// A machine is a map and the sorted slice that it must equal.
type machine struct {
	m       ordered[int]
	clone   func() ordered[int]
	compare func(a, b int) int
	model   []pair
}

func drawMachine(t *rapid.T) *machine {
	x := &machine{m: new(Map[int, int]), compare: cmp.Compare[int]}
	x.clone = func() ordered[int] { return x.m.(*Map[int, int]).Clone() }
	if rapid.Bool().Draw(t, "func") {
		x.compare = func(a, b int) int { return 3 * (b - a) }
		x.m = NewFunc[int, int](x.compare)
		x.clone = func() ordered[int] { return x.m.(*MapFunc[int, int]).Clone() }
	}
	return x
}

func (x *machine) rank(key int) (int, bool) {
	return slices.BinarySearchFunc(x.model, key, func(p pair, key int) int { return x.compare(p.Key, key) })
}

const keySpace = 500

var (
	anyKey  = rapid.IntRange(-1, keySpace)
	anyRank = rapid.OneOf(rapid.IntRange(-2, keySpace), rapid.SampledFrom([]int{math.MinInt, math.MaxInt}))
)

func (x *machine) put(t *rapid.T, key, value int, remove bool) {
	var prev, want int
	var present bool
	i, had := x.rank(key)
	if had {
		want = x.model[i].Value
		x.model = slices.Delete(x.model, i, i+1)
	}
	if remove {
		prev, present = x.m.Delete(key)
	} else {
		prev, present = x.m.Set(key, value)
		x.model = slices.Insert(x.model, i, pair{key, value})
	}
	if prev != want || present != had {
		t.Fatalf("writing %d gives %d, %t; want %d, %t", key, prev, present, want, had)
	}
}

// write makes one change, often large enough to split or join nodes.
func (x *machine) write(t *rapid.T) {
	switch op := rapid.IntRange(0, 19).Draw(t, "op"); {
	case op == 13:
		x.m.Clear()
		x.model = nil
	case op%5 == 4:
		from, to := anyRank.Draw(t, "from"), anyRank.Draw(t, "to")
		want := len(clamped(x.model, from, to))
		if got := x.m.DeleteSlice(from, to); got != want {
			t.Fatalf("DeleteSlice(%d, %d) = %d, want %d", from, to, got, want)
		}
		if want > 0 {
			x.model = slices.Delete(x.model, max(from, 0), max(from, 0)+want)
		}
	default:
		key, stride := anyKey.Draw(t, "key"), rapid.SampledFrom([]int{1, keySpace - 1, 37}).Draw(t, "stride")
		for i := range rapid.SampledFrom([]int{1, 70, 300}).Draw(t, "n") {
			x.put(t, key, op+i, op%3 == 2)
			key = (key + stride) % keySpace
		}
	}
}

func same(t *rapid.T, what string, got, want []pair) {
	if !slices.Equal(got, want) {
		t.Fatalf("%s (-want +got):\n%s", what, diff.Diff(want, got))
	}
}

func (x *machine) readKey(t *rapid.T) {
	key := anyKey.Draw(t, "key")
	want, had := x.rank(key)
	rank, present := x.m.Rank(key)
	value, ok := x.m.Get(key)
	if rank != want || present != had || ok != had || had && value != x.model[want].Value {
		t.Fatalf("key %d: Rank %d, %t and Get %d, %t; want rank %d, %t", key, rank, present, value, ok, want, had)
	}
	same(t, "From", collect(x.m.From(key)), x.model[want:])
	if had {
		want++
	}
	same(t, "BackwardFrom", collect(x.m.BackwardFrom(key)), reversed(x.model[:want]))
}

func (x *machine) readRanks(t *rapid.T) {
	from, to := anyRank.Draw(t, "from"), anyRank.Draw(t, "to")
	if key, value, ok := x.m.At(from); ok != (0 <= from && from < len(x.model)) || ok && x.model[from] != (pair{key, value}) {
		t.Fatalf("At(%d) = %d, %d, %t", from, key, value, ok)
	}
	same(t, "Slice", collect(x.m.Slice(from, to)), clamped(x.model, from, to))
	same(t, "BackwardSlice", collect(x.m.BackwardSlice(from, to)), clamped(reversed(x.model), from, to))
}

func (x *machine) readAll(t *rapid.T) {
	same(t, "All", collect(x.m.All()), x.model)
	same(t, "Backward", collect(x.m.Backward()), reversed(x.model))
	if x.m.Len() != len(x.model) {
		t.Fatalf("Len = %d, want %d", x.m.Len(), len(x.model))
	}
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		x := drawMachine(t)
		t.Repeat(map[string]func(*rapid.T){
			"write": x.write,
			"key":   x.readKey,
			"ranks": x.readRanks,
			"clone": func(*rapid.T) {
				old := x.m
				x.m = x.clone()
				for key := range old.Keys() {
					old.Delete(key)
				}
			},
			"halves": func(t *rapid.T) {
				values := slices.Collect(x.m.Values())
				var pairs []pair
				for key := range x.m.Keys() {
					pairs = append(pairs, pair{key, values[len(pairs)]})
				}
				same(t, "Keys and Values", pairs, x.model)
			},
			"": x.readAll,
		})
	})
}

func TestWritesDuringALoop(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		x := drawMachine(t)
		for key := 0; key < keySpace; key += 2 {
			x.put(t, key, key, false)
		}
		// The model of a loop: the entries in its direction that are in bounds.
		sign, view := 1, func() []pair { return x.model }
		whole, part := x.m.All, x.m.Slice
		if rapid.Bool().Draw(t, "backward") {
			sign, view = -1, func() []pair { return reversed(x.model) }
			whole, part = x.m.Backward, x.m.BackwardSlice
		}
		seq, ahead, limit, inBounds := whole(), view(), len(x.model), func(int) bool { return true }
		if rapid.Bool().Draw(t, "slice") {
			from := rapid.IntRange(0, 200).Draw(t, "from")
			limit = rapid.IntRange(1, len(x.model)-from).Draw(t, "n")
			seq, ahead = part(from, from+limit), ahead[from:]
			last := ahead[limit-1].Key
			inBounds = func(key int) bool { return sign*x.compare(key, last) <= 0 }
		}
		due := func() bool { return limit > 0 && len(ahead) > 0 && inBounds(ahead[0].Key) }
		r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		for key, value := range seq {
			if !due() || ahead[0] != (pair{key, value}) {
				t.Fatalf("got %d: %d with %d to go and %v ahead", key, value, limit, ahead)
			}
			limit--
			if r.IntN(40) == 0 {
				x.write(t)
			} else if r.IntN(3) == 0 {
				x.put(t, key+r.IntN(5)-2, r.Int(), r.IntN(2) == 0)
			}
			for ahead = view(); len(ahead) > 0 && sign*x.compare(ahead[0].Key, key) <= 0; {
				ahead = ahead[1:]
			}
		}
		if due() {
			t.Fatalf("the loop ended before %v", ahead)
		}
	})
}
