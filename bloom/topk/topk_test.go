package topk

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// score returns how many of the true top 100 are listed, and by what percentage their
// counts are too low on average. None may be too high.
func score(t *testing.T, s *Sketch, counts map[string]uint32) (found int, shortfall float64) {
	t.Helper()
	sorted := slices.Sorted(maps.Values(counts))
	for key, estimate := range s.All() {
		if counts[key] >= sorted[len(sorted)-100] {
			found++
		}
		if estimate > counts[key] {
			t.Errorf("%q occurs %d times, not %d", key, counts[key], estimate)
		}
		shortfall += 1 - float64(estimate)/float64(counts[key])
	}
	return found, shortfall
}

func TestFindsTheTopOfAZipfStream(t *testing.T) {
	cases := []struct {
		exponent float64
		want     int
	}{{1, 97}, {0.8, 93}, {1.1, 97}, {1.5, 97}}
	for seed, c := range cases[:testkit.Size(len(cases), 1)] {
		stream := zipf(uint64(seed), testkit.MixedKeys(uint64(seed), 200_000), c.exponent, 1_000_000)
		counts := map[string]uint32{}
		for _, key := range stream {
			counts[key]++
		}
		found, shortfall := score(t, addAll(testkit.Must(New(100)), stream...), counts)
		t.Logf("exponent %v: %d of the top 100, counted %.2f%% too low on average", c.exponent, found, shortfall)
		if found < c.want || shortfall > 3 {
			t.Fail()
		}
	}
}

// By Redis's rule alone, the first keys would keep every cell, and none of the top be found.
func TestTotalsInRisingOrder(t *testing.T) {
	s, keys := testkit.Must(New(100)), testkit.Keys(1, 100_000)
	for i, key := range slices.Backward(keys) {
		s.AddString(key, uint32(1e9/(i+1)))
	}
	for i, key := range keys[:100] {
		if got := s.EstimateString(key); !s.ContainsString(key) || got != uint32(1e9/(i+1)) {
			t.Errorf("key %d is not listed, or has %d", i, got)
		}
	}
}

// Increments are like sizes in bytes, and other keys become popular a third of the way in.
func TestShiftingStreamOfLargeIncrements(t *testing.T) {
	stream := append(zipf(1, testkit.Keys(1, 50_000), 1, 100_000), zipf(2, testkit.Keys(2, 50_000), 1, 200_000)...)
	s, counts, random := testkit.Must(New(100)), map[string]uint32{}, testkit.Rand(1)
	for _, key := range stream {
		n := uint32(5000 * math.Exp(random.NormFloat64()))
		s.AddString(key, n)
		counts[key] += n
	}
	if found, shortfall := score(t, s, counts); found < 97 || shortfall > 3 {
		t.Errorf("%d of the top 100, counted %.2f%% too low on average", found, shortfall)
	}
}

// Every cell has another key's count, as after a very long stream.
func TestAdmission(t *testing.T) {
	const listed = 5000
	for _, c := range []struct {
		Info
		count, n uint32
		want     float64 // the chance of being admitted
	}{
		{Info{1, leastWidth, 4, defaultDecay}, 400, 1, 1.0 / 400},
		{Info{1, leastWidth, 4, defaultDecay}, 1000, 300, 0.3},
		{Info{1, leastWidth, 4, defaultDecay}, 1000, 0, 0},
		{Info{1, leastWidth, 4, defaultDecay}, listed, listed, 0},
		{Info{1, leastWidth, 4, defaultDecay}, listed, listed + 1, 1},
		{Info{1, leastWidth - 1, 4, defaultDecay}, 1000, 2000, 0},
		{Info{1, leastWidth, 4, 0.8}, 1000, 2000, 0},
	} {
		const rounds = 20_000
		s := testkit.Must(NewFixed(c.K, c.Width, c.Depth, c.Decay))
		s.AddString("listed", listed)
		var cells []*cell
		for row := range c.Depth {
			cells = append(cells, &s.cells[row*c.Width+int(s.columns.of(murmur.Sum32([]byte("late"), uint32(row))))])
		}
		admitted := 0.0
		for range rounds {
			for _, held := range cells {
				*held = cell{count: c.count + 1}
			}
			cells[2].count = c.count
			s.AddString("late", c.n)
			if *cells[2] == (cell{fingerprintOf([]byte("late")), c.n}) {
				admitted++
			}
		}
		if math.Abs(admitted-c.want*rounds) > 4*math.Sqrt(rounds*c.want*(1-c.want)) {
			t.Errorf("%+v: admitted %v times in %d", c, admitted, rounds)
		}
	}
}

// A service may keep its sketch in a database, and load it for each request. Every load
// must not repeat one draw, which would lower the count always or never.
func TestDrawsVaryAcrossReloads(t *testing.T) {
	s := testkit.Must(NewFixed(1, 2, 1, 0.5))
	keys := testkit.Keys(1, 20)
	beside := keys[slices.IndexFunc(keys, func(key string) bool {
		return addAll(s.Clone(), key).cells[0].count == 0
	})]
	rival := keys[slices.IndexFunc(keys, func(key string) bool {
		return addAll(s.Clone(), key).cells[0].count == 1
	})]
	taken := 0
	for range 200 {
		s.cells[0] = cell{count: 1}
		s = sketchtest.Load[Sketch](t, testkit.Must(addAll(s, beside).MarshalBinary()))
		taken += int(addAll(s, rival).EstimateString(rival))
	}
	if taken < 70 || taken > 130 {
		t.Errorf("an even chance came up %d times in 200", taken)
	}
}

// The two keys have one fingerprint, and so share a chain.
func TestKeysWithOneFingerprint(t *testing.T) {
	byFingerprint := map[uint32]string{}
	var a, b string
	for _, key := range testkit.Keys(1, 200_000) {
		if other, ok := byFingerprint[fingerprintOf([]byte(key))]; ok {
			a, b = other, key
			break
		}
		byFingerprint[fingerprintOf([]byte(key))] = key
	}
	s := addAll(testkit.Must(New(2)), a, a)
	if a == "" || s.ContainsString(b) {
		t.Fatalf("%q is taken for %q", b, a)
	}
	s = sketchtest.Load[Sketch](t, testkit.Must(addAll(s, b).MarshalBinary()))
	if got := maps.Collect(s.All()); !maps.Equal(got, map[string]uint32{a: 2, b: 1}) {
		t.Errorf("the list is %v", got)
	}
}

func TestClearAndCloneKeepTheDraws(t *testing.T) {
	stream := zipf(1, testkit.Keys(1, 100), 1, 1000)
	s := addAll(testkit.Must(NewFixed(5, 8, 3, 0.9)), stream[:500]...)
	clone := s.Clone()
	want := testkit.Must(addAll(s, stream[500:]...).MarshalBinary())
	s.Clear()
	for name, other := range map[string]*Sketch{"clone": addAll(clone, stream[500:]...), "cleared": addAll(s, stream...)} {
		if !bytes.Equal(testkit.Must(other.MarshalBinary()), want) {
			t.Errorf("the %s sketch went another way", name)
		}
	}
}

func TestLoopSeesTheListAtItsStart(t *testing.T) {
	s := addAll(testkit.Must(New(10)), "a", "b", "b")
	var got []string
	for key := range s.All() {
		got = append(got, key)
		s.AddString(key+"+", 5)
	}
	for key := range s.All() {
		got = append(got, key)
		break
	}
	if !slices.Equal(got, []string{"b", "a", "a+"}) {
		t.Errorf("got %q", got)
	}
}

func TestParameters(t *testing.T) {
	for _, c := range []struct {
		Info
		want error
	}{
		{Info{0, 1, 1, 0.9}, ErrInvalid},
		{Info{-1, 1, 1, 0.9}, ErrInvalid},
		{Info{1, -1, 1, 0.9}, ErrInvalid},
		{Info{1, 1, 0, 0.9}, ErrInvalid},
		{Info{1, 1, 1, 0}, ErrInvalid},
		{Info{1, 1, 1, 1.01}, ErrInvalid},
		{Info{1, 1, 1, math.NaN()}, ErrInvalid},
		{Info{math.MaxInt32, 1, 1, 0.9}, ErrTooLarge},
		{Info{1, math.MaxInt32, math.MaxInt32, 0.9}, ErrTooLarge},
		{Info{1, 1, 1, 5e-324}, nil},
	} {
		if _, err := NewFixed(c.K, c.Width, c.Depth, c.Decay); !errors.Is(err, c.want) {
			t.Errorf("%+v: error %v, want %v", c.Info, err, c.want)
		}
	}
	for k, want := range map[int]error{0: ErrInvalid, -1: ErrInvalid, 1 << 27: ErrTooLarge, math.MaxInt: ErrTooLarge} {
		if _, err := New(k); !errors.Is(err, want) {
			t.Errorf("New(%d): error %v, want %v", k, err, want)
		}
	}
}

func TestZeroValue(t *testing.T) {
	s := new(Sketch).Clone()
	s.Clear()
	check(t, s)
	if s.ContainsString("") || s.EstimateString("") != 0 || s.Size() != 0 || s.Info() != (Info{}) {
		t.Errorf("%v is not empty", s)
	}
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "make it with New") {
			t.Errorf("Add panics with %q", message)
		}
	}()
	s.AddString("a", 1)
}

func TestMemory(t *testing.T) {
	keys := testkit.Keys(1, 5000)
	build := func() *Sketch { return addAll(testkit.Must(New(len(keys))), keys...) }
	if kept, size := testkit.Retained(build), float64(build().Size()); math.Abs(size/kept-1) > 0.05 {
		t.Errorf("Size is %v for %v bytes", size, kept)
	}

	s := addAll(testkit.Must(New(1)), "a key", "a key")
	if n := testing.AllocsPerRun(10, func() { addAll(s, "a key", "a key", "unlisted") }); n > 0 {
		t.Errorf("%v allocations for keys that do not enter the list", n)
	}

	longKeys := testkit.Must(New(14))
	for i := range 14 {
		longKeys.AddString(strconv.Itoa(i)+strings.Repeat("x", 1<<20), 1)
	}
	for _, large := range []*Sketch{testkit.Must(New(24_000)), longKeys} {
		rdbtest.PastTheLimit(t, testkit.Must(large.MarshalBinary()), ErrTooLarge, s.UnmarshalBinary)
	}
	testkit.LimitMemory(t, 200<<20)
	if _, err := New(1_000_000); !errors.Is(err, ErrTooLarge) || !s.ContainsString("a key") {
		t.Errorf("error %v, and the sketch that failed to load is %v", err, s)
	}
}

func TestConcurrentReads(t *testing.T) {
	s := addAll(testkit.Must(New(3)), "a", "b", "a")
	want := testkit.Must(s.MarshalBinary())
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			check(t, s)
			if s.EstimateString("a") != 2 || !s.ContainsString("b") || !bytes.Equal(testkit.Must(s.MarshalBinary()), want) {
				t.Errorf("%v has changed", s)
			}
		})
	}
	readers.Wait()
}

func TestPrintingAndCopies(t *testing.T) {
	testkit.PrintsAs(t, new(Sketch), "topk.Sketch{0 of 0 keys, 0 rows of 0 cells}")
	testkit.PrintsAs(t, addAll(testkit.Must(New(100)), "a", "b"), "topk.Sketch{2 of 100 keys, 4 rows of 1600 cells}")
	testkit.CopyIsReported[Sketch](t)
}
