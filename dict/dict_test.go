package dict

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/internal/testkit"
)

// numbers returns a map from each number below n to itself.
func numbers(n int) *Map[int, int] {
	m := new(Map[int, int])
	for key := range n {
		m.Set(key, key)
	}
	return m
}

func TestZeroMap(t *testing.T) {
	var m Map[string, int]
	_, got := m.Get("a")
	_, deleted := m.Delete("a")
	_, _, picked := m.Random()
	cursor := m.Scan(77, 10, func(string, int) { t.Error("Scan visited an entry") })
	if got || deleted || picked || cursor != 0 || len(maps.Collect(m.Clone().All())) > 0 {
		t.Errorf("Get %t, Delete %t, Random %t, Scan %d", got, deleted, picked, cursor)
	}
}

func TestResizesAtTheStatedLoads(t *testing.T) {
	const chains = 4 * segmentLen
	m := numbers(chains * slots)
	step := func(write func(), want int) {
		t.Helper()
		before := m.shape.chains
		write()
		if m.target != want || m.shape.chains > before+splitsPerWrite || m.shape.chains < before-joinsPerWrite {
			t.Fatalf("%d entries: %d chains became %d, heading for %d, want %d", m.Len(), before, m.shape.chains, m.target, want)
		}
	}
	step(func() { m.Set(0, 1) }, chains)
	for range chains {
		step(func() { m.Set(m.Len(), 0) }, 2*chains)
	}
	if err := check(m); err != nil || m.shape.chains != 2*chains {
		t.Fatalf("%d chains after growing; %v", m.shape.chains, err)
	}
	for 10*(m.Len()-1) >= 2*chains*slots {
		step(func() { m.Delete(m.Len() - 1) }, 2*chains)
	}
	for range chains {
		step(func() { m.Delete(m.Len() - 1) }, chains/2)
	}
	if err := check(m); err != nil || m.shape.chains != chains/2 {
		t.Fatalf("%d chains after shrinking; %v", m.shape.chains, err)
	}
}

func TestDeletingGivesMemoryBack(t *testing.T) {
	n := testkit.Size(1_000_000, 30_000)
	kept := testkit.Retained(func() *Map[int, int] {
		m := numbers(n)
		for key := range n - 10 {
			m.Delete(key)
		}
		for key := n; key < n+50_000; key++ { // churn at a steady size
			m.Set(key, key)
			m.Delete(key - 10)
		}
		return m
	})
	if kept > 16<<10 {
		t.Errorf("10 entries left of %d keep %.0f bytes", n, kept)
	}
}

func TestScanSurvivesResizing(t *testing.T) {
	resizes := map[string]func(m *Map[int, int]){
		"shrink": func(m *Map[int, int]) {
			for key := 10; key < 1000; key++ {
				m.Delete(key)
			}
		},
		"grow": func(m *Map[int, int]) {
			for key := 1000; key < 4000; key++ {
				m.Set(key, key)
			}
		},
	}
	for name, resize := range resizes {
		for after := 1; after < 60; after += 2 {
			m, seen := numbers(1000), map[int]int{}
			for cursor, calls := uint64(0), 1; cursor != 0 || calls == 1; calls++ {
				cursor = m.Scan(cursor, 10, func(key, _ int) { seen[key]++ })
				if calls == after {
					resize(m)
				} else if calls > 2000 {
					t.Fatalf("%s after %d calls: the scan does not end", name, after)
				}
			}
			for key := range min(m.Len(), 1000) {
				if seen[key] == 0 || seen[key] > 1 && name == "grow" {
					t.Fatalf("%s after %d calls: key %d came %d times", name, after, key, seen[key])
				}
			}
		}
	}
}

func TestKeysUnequalToThemselvesAreNotStored(t *testing.T) {
	var floats Map[float64, int]
	var boxed Map[any, int]
	for range 3 {
		floats.Set(math.NaN(), 1)
		boxed.Set([2]float64{1, math.NaN()}, 1)
	}
	if floats.Len() != 0 || boxed.Len() != 0 {
		t.Errorf("%d and %d entries piled up", floats.Len(), boxed.Len())
	}
	floats.Set(0, 5)
	if prev, present := floats.Set(math.Copysign(0, -1), 6); prev != 5 || !present {
		t.Errorf("Set(-0) = %d, %t after Set(0, 5)", prev, present)
	}
}

// spreads fails unless the keys are all found, and fill the chains about as
// evenly as random ones would.
func spreads[K comparable](t *testing.T, name string, m *Map[K, int], key func(i int) K) {
	t.Helper()
	const n = 1024 * slots / 2 // 512 chains, just full
	for i := range n {
		m.Set(key(i), i)
	}
	for i := range n {
		if got, ok := m.Get(key(i)); got != i || !ok {
			t.Fatalf("%s: Get(%v) = %d, %t", name, key(i), got, ok)
		}
	}
	// Random keys give 208 overflow buckets and no chain over 20; the bounds are
	// far beyond what chance can reach.
	longest := 0
	for chain := range m.shape.chains {
		longest = max(longest, len(m.gather(nil, chain, m.shape.maskOf(chain))))
	}
	if m.overflow.len > 280 || longest > 35 {
		t.Errorf("%s: %d overflow buckets, and a chain of %d", name, m.overflow.len, longest)
	}
}

func TestPatternedKeysSpread(t *testing.T) {
	type id int32
	type name string
	for _, shift := range []int{0, 12, 32, 52} {
		label := "shifted by " + strconv.Itoa(shift)
		spreads(t, label, new(Map[uint64, int]), func(i int) uint64 { return uint64(i) << shift })
		weak := NewFunc[int, int](func(i int) uint64 { return uint64(i) << shift })
		spreads(t, "a hash "+label, weak, func(i int) int { return i })
	}
	for _, pad := range []int{0, 3, 6, 12, 40} {
		padding := strings.Repeat("\x00", pad)
		spreads(t, "prefixed", new(Map[string, int]), func(i int) string { return padding + strconv.Itoa(i) })
		spreads(t, "suffixed", new(Map[name, int]), func(i int) name { return name(strconv.Itoa(i) + padding) })
	}
	spreads(t, "named", new(Map[id, int]), func(i int) id { return id(-i << 16) })
	spreads(t, "int16", new(Map[int16, int]), func(i int) int16 { return int16(i) })
	spreads(t, "float", new(Map[float64, int]), func(i int) float64 { return float64(i) })
	spreads(t, "array", new(Map[[2]int, int]), func(i int) [2]int { return [2]int{i % 64, i / 64} })
}

func TestSeeding(t *testing.T) {
	order := func(m *Map[string, int]) []string {
		for i, key := range testkit.Keys(1, 100) {
			m.Set(key, i)
		}
		return slices.Collect(m.Keys())
	}
	if slices.Equal(order(new(Map[string, int])), order(new(Map[string, int]))) {
		t.Error("two seeded maps have the same order")
	}
	if slices.Equal(slices.Collect(numbers(100).Keys()), slices.Collect(numbers(100).Keys())) {
		t.Error("two seeded maps of integers have the same order")
	}
	if diff := cmp.Diff(order(NewFunc[string, int](Murmur2)), order(NewFunc[string, int](Murmur2))); diff != "" {
		t.Errorf("two maps under Murmur2 differ:\n%s", diff)
	}
	if got := Murmur2("hello"); got != 0x0f656f01eecfe400 {
		t.Errorf(`Murmur2("hello") = %#x`, got)
	}
}

func TestRandomIsFair(t *testing.T) {
	// Half of the keys share one long chain, which picking a chain first would
	// all but overlook.
	const n, each = 100, 500
	m := NewFunc[int, int](func(key int) uint64 { return uint64(max(key, n/2)) })
	for key := range n {
		m.Set(key, key)
	}
	var counts [n]float64
	for range n * each {
		key, _, _ := m.Random()
		counts[key]++
	}
	chiSquare := 0.0
	for _, count := range counts {
		chiSquare += (count - each) * (count - each) / each
	}
	if chiSquare > 220 { // with 99 degrees of freedom, under one run in 10^10
		t.Errorf("chi-square %.0f for counts %v", chiSquare, counts)
	}
}

// With -race this shows that readers do not disturb one another, even halfway through a resize.
func TestConcurrentReaders(t *testing.T) {
	const n = 256*slots + 10
	m := numbers(n)
	if m.shape.chains == m.target {
		t.Fatal("the table is not being resized")
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			sum, scanned := 0, 0
			for value := range m.Values() {
				got, _ := m.Get(value)
				sum += got
			}
			m.Scan(0, math.MaxInt, func(int, int) { scanned++ })
			if _, _, ok := m.Random(); !ok || sum != n*(n-1)/2 || scanned != n || m.Clone().Len() != n {
				t.Errorf("Random %t, sum %d, scanned %d", ok, sum, scanned)
			}
		})
	}
	readers.Wait()
}

func TestNoAllocations(t *testing.T) {
	var m Map[string, int]
	keys := testkit.Keys(1, 1000)
	for _, key := range keys {
		m.Set(key, 0)
	}
	long := strings.Repeat("x", 100)
	allocs := testing.AllocsPerRun(100, func() {
		m.Get(long)
		m.Set(keys[1], 1)
		m.Delete(keys[2])
		m.Set(keys[2], 2)
		m.Random()
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestCallersBugsPanic(t *testing.T) {
	for name, call := range map[string]func(){
		"nil hash":       func() { NewFunc[int, int](nil) },
		"nil visit":      func() { numbers(0).Scan(0, 1, nil) },
		"unhashable key": func() { new(Map[any, int]).Set([]int{}, 1) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: no panic", name)
				}
			}()
			call()
		}()
	}
}
