package bptree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/testkit"
)

// check names the first broken invariant of l, whose keys must be want.
func check[V comparable](l *Tree[int, V], want []int) error {
	if l.Len() != len(want) || l.Len() == 0 && l.root != (link{}) || l.height > 0 && l.root.len < 2 {
		return fmt.Errorf("a root of %d in level %d counts %d entries, want %d", l.root.len, l.height, l.Len(), len(want))
	}
	if l.Len() == 0 {
		return nil
	}
	return checkUnder[V](&l.root, l.height, l.rootCap, 1, want)
}

func checkUnder[V comparable](to *link, level, capacity, least int, want []int) error {
	if to.len < least || to.len > min(capacity, nodeCap-1) {
		return fmt.Errorf("level %d has a node of %d entries", level, to.len)
	}
	if level == 0 {
		if !slices.EqualFunc(entries[int, V](to), want, func(e Entry[int, V], key int) bool { return e.Key == key }) {
			return fmt.Errorf("a leaf holds %v, want %v", entries[int, V](to), want)
		}
		return checkSpare[V](to, capacity)
	}
	index := entries[int, link](to)
	if n := countUnder(index); n != to.count {
		return fmt.Errorf("a link to level %d counts %d of %d entries", level, to.count, n)
	}
	least = minLen
	if len(index) == 2 {
		least = joinTotal[2] / 2
	}
	for i, e := range index {
		if e.Key != want[0] {
			return fmt.Errorf("level %d has key %d over %d", level, e.Key, want[0])
		}
		if err := checkUnder[V](&index[i].Value, level-1, nodeCap, least, want[:e.Value.count]); err != nil {
			return err
		}
		want = want[e.Value.count:]
	}
	return checkSpare[link](to, capacity)
}

// checkSpare finds what a free slot would keep from the garbage collector.
func checkSpare[X comparable](to *link, capacity int) error {
	for _, e := range unsafe.Slice((*Entry[int, X])(to.first), capacity)[to.len:] {
		if e != (Entry[int, X]{}) {
			return fmt.Errorf("a free slot holds %v", e)
		}
	}
	return nil
}

func insert(l *Tree[int, int], key int) {
	appended := Append(l, key, key)
	if !appended {
		s, _ := Find(l, key)
		l.Insert(s, key, key)
	}
}

// orders returns ways to go through the numbers below n.
func orders(n int) map[string][]int {
	ascending := make([]int, n)
	for i := range ascending {
		ascending[i] = i
	}
	by := func(position func(key int) int) []int {
		keys := slices.Clone(ascending)
		slices.SortFunc(keys, func(a, b int) int { return cmp.Or(position(a)-position(b), a-b) })
		return keys
	}
	return map[string][]int{
		"ascending":  ascending,
		"descending": by(func(k int) int { return -k }),
		"inward":     by(func(k int) int { return min(k, n-k) }),
		"clustered":  by(func(k int) int { return k % 500 }),
		"random":     testkit.Shuffled(slices.Clone(ascending)),
	}
}

// The least length that check demands of each node is what bounds both the
// memory and the number of levels.
func TestEveryOrderKeepsTheBounds(t *testing.T) {
	n := testkit.Size(6000, 4000) // three levels
	all := orders(n)
	for fill, added := range all {
		var full Tree[int, int]
		for i, key := range added {
			insert(&full, key)
			if i < 200 || i%499 == 0 {
				if err := check(&full, slices.Sorted(slices.Values(added[:i+1]))); err != nil {
					t.Fatalf("after %d %s inserts: %v", i+1, fill, err)
				}
			}
		}
		for drain, deleted := range all {
			l := full.Clone()
			for i, key := range deleted {
				s, _ := Find(&l, key)
				l.Delete(s)
				if n-i < 200 || i%499 == 0 {
					if err := check(&l, slices.Sorted(slices.Values(deleted[i+1:]))); err != nil {
						t.Fatalf("after %s inserts and %d %s deletes: %v", fill, i+1, drain, err)
					}
				}
			}
		}
	}
}

func TestDeleteSliceAndRanksInFourLevels(t *testing.T) {
	var l Tree[int, int]
	keys, r := make([]int, 230_000), testkit.Rand(1)
	for i := range keys {
		keys[i] = 2 * i
		insert(&l, keys[i])
	}
	if l.height != 3 {
		t.Fatalf("the tree has %d levels", l.height+1)
	}
	for len(keys) > 0 {
		for range 200 {
			rank := r.IntN(len(keys))
			key, _, _ := l.At(rank)
			hit, found := Find(&l, keys[rank])
			miss, absent := Find(&l, keys[rank]+1)
			if key != keys[rank] || l.Rank(hit) != rank || found == nil || l.Rank(miss) != rank+1 || absent != nil {
				t.Fatalf("rank %d: At gives %d, want %d; Rank gives %d, then %d", rank, key, keys[rank], l.Rank(hit), l.Rank(miss))
			}
		}
		n := 1 + r.IntN(len(keys)/2+1)
		from := []int{0, len(keys) - n, r.IntN(len(keys) - n + 1)}[r.IntN(3)]
		keys = slices.Delete(keys, from, from+n)
		got := l.DeleteSlice(from, from+n)
		if err := check(&l, keys); got != n || err != nil {
			t.Fatalf("DeleteSlice(%d, %d) = %d; %v", from, from+n, got, err)
		}
	}
}

// Each floor is tried at every length of node, with every length of tie.
func TestFloors(t *testing.T) {
	for n := 1; n < nodeCap; n++ {
		for _, tie := range []int{1, 2, 7, 9, nodeCap} {
			numbers, scored := make([]Entry[int, bool], n), make([]Entry[Scored, bool], n)
			key := func(i int) Scored { return Scored{float64((i + 1) / (2 * tie)), strconv.Itoa(2000 + i)} }
			for i := range n {
				numbers[i].Key, scored[i].Key = 2*i, key(2*i)
			}
			for k := -1; k <= 2*n; k++ {
				want := min(k/2, n-1)
				got := [...]int{floor(numbers, k), floorFunc(numbers, k, cmp.Compare), floorScored(scored, key(k))}
				if got != [...]int{want, want, want} {
					t.Fatalf("key %d among %d in ties of %d: slots %v, want %d", k, n, tie, got, want)
				}
			}
		}
	}
}
