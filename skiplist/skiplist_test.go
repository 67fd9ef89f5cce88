package skiplist

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func numbers(n int) *Map[int, int] {
	m := new(Map[int, int])
	for key := range n {
		m.Set(key, key)
	}
	return m
}

// sortsLikeCmp fills a map in random order, and empties it in another.
func sortsLikeCmp[K cmp.Ordered](t *testing.T, keys []K) {
	t.Helper()
	var m Map[K, int]
	for _, key := range testkit.Shuffled(slices.Concat(keys, keys)) {
		m.Set(key, 0)
	}
	equal := func(a, b K) bool { return cmp.Compare(a, b) == 0 }
	want := slices.CompactFunc(slices.Sorted(slices.Values(keys)), equal)
	if got := slices.Collect(m.Keys()); !slices.EqualFunc(got, want, equal) {
		t.Fatalf("keys %v, want %v", got, want)
	}
	for i, key := range want {
		if rank, present := m.Rank(key); rank != i || !present {
			t.Fatalf("Rank(%v) = %d, %t; want %d", key, rank, present, i)
		}
	}
	for _, key := range testkit.Shuffled(want) {
		if _, present := m.Delete(key); !present {
			t.Fatalf("Delete(%v) found nothing", key)
		}
	}
}

func TestKindsOfKey(t *testing.T) {
	for _, n := range []int{0, 2, 100, 4000} {
		floats := []float64{math.NaN(), -math.NaN(), math.Inf(-1), math.Inf(1), 0, math.Copysign(0, -1)}
		wide, narrow := []int64{math.MinInt64, math.MaxInt64, 1 << 53, 1<<53 + 1}, []uint8{255}
		for i := range n {
			floats, wide, narrow = append(floats, float64(i-n/2)/3), append(wide, int64(i-n/2)), append(narrow, uint8(i))
		}
		sortsLikeCmp(t, floats)
		sortsLikeCmp(t, wide)
		sortsLikeCmp(t, narrow)
		sortsLikeCmp(t, append(testkit.Keys(1, n), "", "\x00", "\xff"))
	}
}

func TestNaNIsTheSmallestKey(t *testing.T) {
	var m Map[float64, string]
	m.Set(math.Inf(-1), "low")
	if rank, present := m.Rank(math.NaN()); rank != 0 || present {
		t.Errorf("Rank(NaN) = %d, %t before it is set", rank, present)
	}
	m.Set(math.NaN(), "first")
	m.Set(math.NaN(), "second")
	var got []string
	for key, value := range m.From(math.NaN()) {
		got = append(got, value)
		m.Set(key+1, value) // itself again
		m.Delete(key)
	}
	if !slices.Equal(got, []string{"second", "low"}) || m.Len() != 0 {
		t.Errorf("saw %q and left %d", got, m.Len())
	}
}

func TestAnEqualKeyStays(t *testing.T) {
	m := NewFunc[string, int](func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	m.Set("Go", 1)
	m.Set("GO", 2)
	if key, value, _ := m.At(0); key != "Go" || value != 2 || m.Len() != 1 {
		t.Errorf("%d entries, the first %q: %d", m.Len(), key, value)
	}
}

func TestEveryLoopCanDeleteBreakAndRepeat(t *testing.T) {
	var m *Map[int, int]
	for name, loop := range map[string]func() iter.Seq2[int, int]{
		"All":           func() iter.Seq2[int, int] { return m.All() },
		"Backward":      func() iter.Seq2[int, int] { return m.Backward() },
		"From":          func() iter.Seq2[int, int] { return m.From(0) },
		"BackwardFrom":  func() iter.Seq2[int, int] { return m.BackwardFrom(999) },
		"Slice":         func() iter.Seq2[int, int] { return m.Slice(0, 999) },
		"BackwardSlice": func() iter.Seq2[int, int] { return m.BackwardSlice(0, 999) },
	} {
		for _, n := range []int{3, 300} {
			m = numbers(n)
			seq := loop()
			for range seq {
				break
			}
			var seen []int
			want := slices.Collect(m.Keys())
			for key := range seq {
				seen = append(seen, key)
				m.Delete(key)
			}
			slices.Sort(seen)
			if !slices.Equal(seen, want) || m.Len() != 0 {
				t.Errorf("%s over %d: saw %v and left %d", name, n, seen, m.Len())
			}
		}
	}
}

func TestALoopThatAddsKeysAheadEnds(t *testing.T) {
	plain, byFunc := new(Map[int, int]), NewFunc[int, int](cmp.Compare[int])
	for _, m := range []ordered[int]{plain, byFunc} {
		for i, loop := range []iter.Seq2[int, int]{m.All(), m.Backward(), m.From(0), m.BackwardFrom(1)} {
			m.Clear()
			m.Set(0, 0)
			m.Set(1, 0)
			turns := 0
			for key := range loop {
				turns++
				if turns > 2 {
					break
				}
				m.Set(key+10, 0)
				m.Set(key-10, 0)
			}
			if turns != 2 {
				t.Errorf("%T, loop %d: %d turns over 2 entries", m, i, turns)
			}
		}
	}
}

func TestZeroMapFunc(t *testing.T) {
	var m MapFunc[int, int]
	if _, ok := m.Get(1); ok || len(collect(m.From(1))) > 0 {
		t.Error("the zero MapFunc is not empty")
	}
	for name, call := range map[string]func(){
		"Set":     func() { m.Set(1, 1) },
		"NewFunc": func() { NewFunc[int, int](nil) },
	} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.HasPrefix(message, "skiplist: ") {
					t.Errorf("%s without an order: panic %s", name, message)
				}
			}()
			call()
		}()
	}
}

func TestConcurrentReaders(t *testing.T) {
	m := numbers(5000)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for key := range m.Clone().Slice(0, 5000) {
				rank, _ := m.Rank(key)
				_, value, _ := m.At(rank)
				if got := collect(m.Slice(rank, rank+1)); value != key || got[0].Key != key {
					t.Errorf("key %d has rank %d, which holds %v", key, rank, got)
				}
			}
		})
	}
	readers.Wait()
}

func TestNoAllocations(t *testing.T) {
	m := numbers(5000)
	allocs := testing.AllocsPerRun(100, func() {
		m.Get(7)
		m.Rank(7)
		m.At(7)
		m.Set(7, 8)
		m.Delete(2500)
		m.Set(2500, 1)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
