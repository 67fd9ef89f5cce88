package cuckoo

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestFilterTakesItsCapacity(t *testing.T) {
	stashed := 0
	for capacity := 1; capacity <= 120; capacity++ {
		for seed := range 30 {
			f, keys := testkit.Must(New(capacity)), testkit.Keys(uint64(1000*capacity+seed), capacity)
			mustAdd(t, f, keys...)
			if found := countFound(f, keys); found != capacity {
				t.Fatalf("%v finds %d keys", f, found)
			}
			stashed += len(f.stash)
		}
	}
	if stashed == 0 {
		t.Error("no filter was unlucky, so this test shows little")
	}
}

func TestFilterTakesItsCapacityInRepeats(t *testing.T) {
	const capacity = 6000
	for _, distinct := range []int{1, 10, capacity / 6, capacity / 3} {
		f, keys := testkit.Must(New(capacity)), numbered("", distinct)
		for range capacity / distinct {
			mustAdd(t, f, keys...)
		}
		if size := f.Size(); size > 2.3*capacity+stashEntryBytes*distinct {
			t.Errorf("%d distinct keys take %d bytes", distinct, size)
		}
		for range capacity / distinct {
			if found, deleted := countFound(f, keys), f.DeleteStringBatch(keys); found != distinct || deleted != distinct {
				t.Fatalf("of %d keys, %v finds %d and deletes %d", distinct, f, found, deleted)
			}
		}
		if stored(f) != stored(testkit.Must(New(capacity))) {
			t.Errorf("%v is not as new", f)
		}
	}
}

func TestStashStopsAtTheCapacity(t *testing.T) {
	for _, capacity := range []int{2 * bucketSlots, 50} { // the stash is empty, or has the key
		f := testkit.Must(New(capacity))
		if added, err := f.AddStringBatch(slices.Repeat([]string{"hot"}, 60)); added != capacity || !errors.Is(err, ErrFull) {
			t.Errorf("%v: error %v", f, err)
		}
	}
}

func TestFilterSize(t *testing.T) {
	for _, capacity := range []int{1000, 1001 + 120, 4097, 65_537, 100_000, 1<<20 + 1, 3_000_000} {
		if size := testkit.Must(New(capacity)).Size(); float64(size) > 2.3*float64(capacity) {
			t.Errorf("capacity %d takes %d bytes", capacity, size)
		}
	}
}

func TestFilterErrorRate(t *testing.T) {
	const capacity = 100_000
	strangers := testkit.Size(2_000_000, 500_000)
	for _, prefix := range []string{"", "https://example.com/users/"} {
		f := testkit.Must(New(capacity))
		mustAdd(t, f, numbered(prefix, capacity)...)
		mistaken, key := 0, []byte(prefix)
		for i := range strangers {
			key = strconv.AppendInt(key[:len(prefix)], int64(capacity+i), 10)
			if f.Contains(key) {
				mistaken++
			}
		}
		expected := float64(strangers) * 7 / 65535 // two buckets hold seven fingerprints
		if math.Abs(float64(mistaken)-expected) > 4*math.Sqrt(expected) || f.stash != nil {
			t.Errorf("prefix %q: %d false positives, want about %.0f; %d keys in the stash", prefix, mistaken, expected, len(f.stash))
		}
	}
}

func TestOverfilledFilterLosesNothing(t *testing.T) {
	const capacity = 20_000
	f := testkit.Must(New(capacity))
	var held []string
	firstFailure := 0
	for _, key := range numbered("", capacity*5/4) {
		switch err := f.AddString(key); {
		case err == nil:
			held = append(held, key)
		case !errors.Is(err, ErrFull):
			t.Fatal(err)
		case firstFailure == 0:
			firstFailure = len(held)
		}
	}
	t.Logf("the first add failed after %d keys", firstFailure)
	if firstFailure < capacity*108/100 || countFound(f, held) != len(held) || f.Len() != len(held) {
		t.Errorf("%v failed after %d keys, and finds %d of %d", f, firstFailure, countFound(f, held), len(held))
	}
}

// A filter that stays at its capacity while its keys turn over must not clog.
func TestFilterUnderChurn(t *testing.T) {
	const capacity = 10_000
	f, keys := testkit.Must(New(capacity)), numbered("", 15*capacity)
	mustAdd(t, f, keys[:capacity]...)
	for i, key := range keys[capacity:] {
		if !f.DeleteString(keys[i]) || f.AddString(key) != nil || f.stash != nil {
			t.Fatalf("%v fails at key %d", f, i)
		}
	}
}

func TestNewScalableTakesItsCapacityInOneLayer(t *testing.T) {
	for _, slots := range []int{128, 1024, 1 << 14, 1 << 18} {
		capacity := (slots - 64) * 9 / 10 // the most that gets so few slots
		for seed := range uint64(max(1, 50_000/slots)) {
			s := testkit.Must(NewScalable(capacity))
			mustAdd(t, s, testkit.Keys(seed, capacity)...)
			if s.Size() != slots {
				t.Errorf("capacity %d, seed %d: %v", capacity, seed, s)
			}
		}
	}
}

func TestScalableErrorRate(t *testing.T) {
	keys, strangers := numbered("", 14_600), numbered("-", 50_000)
	for _, c := range []struct {
		s          *Scalable
		layers     int
		least, max float64
	}{
		{testkit.Must(NewScalable(len(keys))), 1, 0.025, 0.03},
		{testkit.Must(NewScalable(len(keys) / 17)), 4, 0.09, 0.12},
		{testkit.Must(NewScalableWith(Config{1024, 2, 20, 1})), 16, 0.18, 0.22}, // the server's defaults
	} {
		mustAdd(t, c.s, keys...)
		rate := float64(countFound(c.s, strangers)) / float64(len(strangers))
		if len(c.s.layers) != c.layers || rate < c.least || rate > c.max || countFound(c.s, keys) != len(keys) {
			t.Errorf("%v errs at the rate %v", c.s, rate)
		}
	}
}

func TestOneKeyCannotBlowUpAScalable(t *testing.T) {
	for expansion, want := range map[int]int{1: 32, 2: 5, 32768: 1} {
		s := testkit.Must(NewScalableWith(Config{1024, 2, 20, expansion}))
		added, err := s.AddStringBatch(slices.Repeat([]string{"hot"}, 200))
		if !errors.Is(err, ErrFull) || len(s.layers) != want || added != 4*want || s.CountString("hot") != added {
			t.Errorf("expansion %d: %v after %d adds, error %v", expansion, s, added, err)
		}
		if expansion <= 2 { // other keys still make it grow, and then so may this one
			mustAdd(t, s, numbered("", 40_000)...)
			mustAdd(t, s, slices.Repeat([]string{"hot"}, 12)...)
		}
	}
}
