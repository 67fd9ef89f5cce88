package cuckoo

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func TestConstructorsRefuse(t *testing.T) {
	for _, capacity := range []int{0, -1, math.MinInt} {
		if _, err := New(capacity); !errors.Is(err, ErrInvalid) {
			t.Errorf("New(%d): error %v", capacity, err)
		}
	}
	if _, err := New(math.MaxInt); !errors.Is(err, ErrTooLarge) {
		t.Errorf("New(MaxInt): error %v", err)
	}
	for _, capacity := range []int{0, -1, 900_000_001, math.MaxInt} {
		if _, err := NewScalable(capacity); !errors.Is(err, ErrInvalid) {
			t.Errorf("NewScalable(%d): error %v", capacity, err)
		}
	}
}

func TestZeroValues(t *testing.T) {
	keys := numbered("", 20)
	for _, s := range []set{new(Filter), new(Scalable), new(Filter).Clone(), new(Scalable).Clone()} {
		s.Clear()
		found := slices.Repeat([]bool{true}, len(keys))
		s.ContainsStringBatch(found, keys)
		if s.ContainsString("") || s.DeleteString("") || slices.Contains(found, true) || s.DeleteStringBatch(keys)+s.Len()+s.Size() != 0 {
			t.Errorf("%v is not empty", s)
		}
		if n, err := s.AddStringBatch(keys); n != 0 || !errors.Is(err, ErrInvalid) || !errors.Is(s.Add(nil), ErrInvalid) {
			t.Errorf("adding to %v: %d, %v", s, n, err)
		}
	}
	var s Scalable
	s.Compact()
	if s.Info() != (Info{}) || s.Count(nil) != 0 {
		t.Errorf("Info = %+v, Count = %d", s.Info(), s.Count(nil))
	}
	for range s.Chunks() {
		t.Error("a zero value has a chunk")
	}
}

func TestClonesShareNothing(t *testing.T) {
	keys := append(numbered("", 80), slices.Repeat([]string{"hot"}, 12)...) // some in the stash, or a second layer
	f, s := testkit.Must(New(100)), testkit.Must(NewScalable(100))
	mustAdd(t, f, keys...)
	mustAdd(t, s, keys...)
	for original, clone := range map[set]set{f: f.Clone(), s: s.Clone()} {
		before := stored(original)
		if stored(clone) != before {
			t.Errorf("the clone of %v is %v", original, clone)
		}
		if n := clone.DeleteStringBatch(keys); n != len(keys) || stored(original) != before {
			t.Errorf("deleting %d keys from the clone of %v changed it", n, original)
		}
	}
}

func TestClearMakesAFilterAsNew(t *testing.T) {
	for _, kind := range kinds {
		s := kind.make(100)
		mustAdd(t, s, slices.Repeat([]string{"hot"}, 20)...) // a stash, or three layers
		mustAdd(t, s, numbered("", 50)...)
		s.DeleteString("hot")
		s.Clear()
		if stored(s) != stored(kind.make(100)) {
			t.Errorf("cleared, it is %v", s)
		}
	}
}

func TestPrintingAndCopying(t *testing.T) {
	f, s := testkit.Must(New(700)), testkit.Must(NewScalable(700))
	mustAdd(t, f, "a", "b")
	mustAdd(t, s, "a", "b")
	testkit.PrintsAs(t, f, "cuckoo.Filter{2 of 700 keys, 1600 bytes}")
	testkit.PrintsAs(t, s, "cuckoo.Scalable{2 keys, 1 layers, 1024 bytes}")
	testkit.CopyIsReported[Filter](t)
	testkit.CopyIsReported[Scalable](t)
}

func TestBatchesEqualSingleCalls(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, kind := range kinds {
			for _, capacity := range []int{600, 1 << 20} { // the larger is prefetched
				for _, n := range []int{0, 1, 9, runKeys, 2*runKeys + 3} {
					if capacity < 1000 || n > runKeys {
						compareBatches(t, kind.make(capacity), kind.make(capacity), testkit.MixedKeys(1, 2*n))
					}
				}
			}
		}
	})
}

// compareBatches adds half of the keys, looks up all, and deletes the last three quarters.
func compareBatches(t *testing.T, single, batched set, keys []string) {
	t.Helper()
	quarter, half := len(keys)/4, len(keys)/2
	for _, key := range keys[:half] {
		testkit.Must(0, single.AddString(key))
	}
	added := testkit.Must(batched.AddStringBatch(keys[:quarter])) + testkit.Must(batched.AddBatch(asBytes(keys[quarter:half])))
	if added != half || stored(batched) != stored(single) {
		t.Fatalf("%d adds make %v, and batches of %d make %v", half, single, added, batched)
	}

	ofStrings, ofBytes := make([]bool, len(keys)), slices.Repeat([]bool{true}, len(keys))
	batched.ContainsStringBatch(ofStrings, keys)
	batched.ContainsBatch(ofBytes, asBytes(keys))
	for i, key := range keys {
		if want := single.ContainsString(key); ofStrings[i] != want || ofBytes[i] != want {
			t.Fatalf("%v, key %d: %v and %v, want %v", single, i, ofStrings[i], ofBytes[i], want)
		}
	}

	want := 0
	for _, key := range keys[quarter:] {
		if single.DeleteString(key) {
			want++
		}
	}
	middle := (quarter + half) / 2
	deleted := batched.DeleteStringBatch(keys[quarter:middle]) + batched.DeleteBatch(asBytes(keys[middle:]))
	if deleted != want || stored(batched) != stored(single) {
		t.Fatalf("%d deletes leave %v, and batches of %d leave %v", want, single, deleted, batched)
	}
}

func TestContainsBatchLooksInTheStashAndInEveryLayer(t *testing.T) {
	// Copies fill the buckets of a tiny filter, so that later keys find no slot.
	var keys []string
	for _, key := range numbered("", 7) {
		keys = append(keys, slices.Repeat([]string{key}, 8)...)
	}
	f, s := testkit.Must(New(len(keys))), testkit.Must(NewScalable(8))
	for _, each := range []set{f, s} {
		mustAdd(t, each, keys...)
		found := make([]bool, len(keys))
		each.ContainsStringBatch(found, keys)
		if i := slices.Index(found, false); i >= 0 {
			t.Errorf("%v lacks key %d", each, i)
		}
	}
	isOnlyInStash := func(key string) bool { return !f.buckets.hold(f.buckets.locate(hash([]byte(key)))) }
	if !slices.ContainsFunc(keys, isOnlyInStash) || len(s.layers) < 2 {
		t.Errorf("%v needs no stash, or %v no second layer", f, s)
	}
}

func TestAddBatchStopsAtTheFirstError(t *testing.T) {
	keys := numbered("", 2000)
	for _, s := range []set{testkit.Must(New(600)), testkit.Must(NewScalableWith(Config{1024, 2, 20, 0}))} {
		added, err := s.AddStringBatch(keys)
		if !errors.Is(err, ErrFull) || added != s.Len() || added < runKeys || countFound(s, keys[:added]) != added {
			t.Errorf("%v: added %d, error %v", s, added, err)
		}
	}
}

func TestContainsBatchNeedsAResultForEachKey(t *testing.T) {
	for _, kind := range kinds {
		func() {
			defer func() {
				if got := recover(); got != "cuckoo: 2 results for a batch of 1 keys" {
					t.Errorf("%s: panic %v", kind.name, got)
				}
			}()
			kind.make(10).ContainsStringBatch(make([]bool, 2), []string{"a"})
		}()
	}
}

func TestNoAllocations(t *testing.T) {
	keys, found := testkit.MixedKeys(1, 300), make([]bool, 300)
	f, s := testkit.Must(New(1<<20)), testkit.Must(NewScalable(1<<20))
	allocations := testing.AllocsPerRun(5, func() {
		key := []byte("on the stack")
		_, _ = f.Add(key), s.Add(key)
		_, _ = f.Contains(key), s.Contains(key)
		_, _ = f.Delete(key), s.Delete(key)
		for _, each := range []set{f, s} {
			testkit.Must(each.AddStringBatch(keys))
			each.ContainsStringBatch(found, keys)
			each.DeleteStringBatch(keys)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// The race detector is the judge of this test.
func TestReadsNeverWrite(t *testing.T) {
	keys := numbered("", 300)
	for _, kind := range kinds {
		s := kind.make(len(keys))
		mustAdd(t, s, keys...)
		want := stored(s)
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				s.ContainsStringBatch(make([]bool, len(keys)), keys)
				if countFound(s, keys) != len(keys) || stored(s) != want {
					t.Errorf("%s changed", kind.name)
				}
			})
		}
		readers.Wait()
	}
}
