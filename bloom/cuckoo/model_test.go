package cuckoo

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// check names the first of the filter's invariants that does not hold.
func (f *Filter) check() error {
	if len(f.buckets)%2 != 0 || f.capacity < 1 || f.capacity > len(f.buckets)*bucketSlots {
		return fmt.Errorf("%d buckets for capacity %d", len(f.buckets), f.capacity)
	}
	n := 0
	for key, count := range f.stash {
		if count < 1 || !f.buckets.canStash(key) {
			return fmt.Errorf("the stash has %#x %d times", key, count)
		}
		n += count
	}
	if n > f.capacity || (f.stash == nil) != (n == 0) {
		return fmt.Errorf("a stash of %d keys, at capacity %d", n, f.capacity)
	}
	for i, b := range f.buckets {
		for slot := range bucketSlots {
			fp := b.at(slot)
			if fp == 0 {
				continue
			}
			n++
			if slot > 0 && b.at(slot-1) == 0 {
				return fmt.Errorf("bucket %d has a gap: %#x", i, b)
			}
			if j := f.buckets.partner(i, fp); j == i || f.buckets.partner(j, fp) != i {
				return fmt.Errorf("buckets %d and %d are not partners for %#x", i, j, fp)
			}
		}
	}
	if n != f.n {
		return fmt.Errorf("%d keys, but a count of %d", n, f.n)
	}
	return nil
}

// check names the first of the filter's invariants that does not hold.
func (s *Scalable) check() error {
	n, buckets := 0, int(s.layers[0].mask+1)
	for i, l := range s.layers {
		if buckets&(buckets-1) != 0 || l.mask != uint64(buckets-1) || len(l.slots) != buckets*s.layers[0].bucketSize {
			return fmt.Errorf("layer %d has mask %d and %d slots, for %d buckets", i, l.mask, len(l.slots), buckets)
		}
		n += len(l.slots) - bytes.Count(l.slots, []byte{0})
		buckets *= s.expansion
	}
	if n != s.n {
		return fmt.Errorf("%d keys, but a count of %d", n, s.n)
	}
	return nil
}

// A multiset is the model of both filters: how many times each key is held.
type multiset map[string]int

func (m multiset) len() (n int) {
	for _, count := range m {
		n += count
	}
	return n
}

// actions returns the steps that both filters share. mayFail judges an error of Add, and
// check the filter's own invariants.
func (m multiset) actions(s set, mayFail func() bool, check func() error) map[string]func(*rapid.T) {
	add := func(t *rapid.T, key string) {
		before := stored(s)
		switch err := s.AddString(key); {
		case err == nil:
			m[key]++
		case !errors.Is(err, ErrFull) || !mayFail():
			t.Fatalf("adding %q to %v: %v", key, s, err)
		case stored(s) != before:
			t.Fatalf("a failed add of %q changed the filter", key)
		}
	}
	return map[string]func(*rapid.T){
		"add": func(t *rapid.T) {
			for _, key := range numbered(rapid.StringN(0, 2, 4).Draw(t, "prefix"), rapid.IntRange(1, 30).Draw(t, "n")) {
				add(t, key)
			}
		},
		"repeat": func(t *rapid.T) {
			key := rapid.SampledFrom([]string{"", "0", "hot"}).Draw(t, "key")
			for range rapid.IntRange(1, 12).Draw(t, "times") {
				add(t, key)
			}
		},
		"delete": func(t *rapid.T) {
			held := slices.Sorted(maps.Keys(m))
			random := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
			for _, key := range held {
				for m[key] > 0 && random.IntN(2) == 0 {
					if !s.Delete([]byte(key)) {
						t.Fatalf("%q cannot be deleted", key)
					}
					m[key]--
				}
			}
		},
		"delete a stranger": func(t *rapid.T) {
			key := "stranger" + rapid.String().Draw(t, "key")
			if !s.ContainsString(key) && s.DeleteString(key) {
				t.Fatalf("%q is absent, but can be deleted", key)
			}
		},
		"reload": func(t *rapid.T) {
			if err := s.UnmarshalBinary([]byte(stored(s))); err != nil {
				t.Fatal(err)
			}
		},
		"sometimes clear": func(t *rapid.T) {
			if rapid.IntRange(0, 9).Draw(t, "chance") == 5 {
				s.Clear()
				clear(m)
			}
		},
		"": func(t *rapid.T) {
			if err := check(); err != nil {
				t.Fatal(err)
			}
			if s.Len() != m.len() {
				t.Fatalf("Len = %d, want %d", s.Len(), m.len())
			}
			for key, count := range m {
				if count > 0 && !s.Contains([]byte(key)) {
					t.Fatalf("%q is lost", key)
				}
			}
		},
	}
}

func TestFilterAgainstModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		capacity := rapid.IntRange(1, 150).Draw(t, "capacity")
		f, model := testkit.Must(New(capacity)), multiset{}
		t.Repeat(model.actions(f, func() bool { return model.len() >= capacity }, f.check))
	})
}

func TestScalableAgainstModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		c := Config{
			BucketSize:    rapid.SampledFrom([]int{2, 4, 1, 3, 9}).Draw(t, "bucket size"),
			MaxIterations: rapid.SampledFrom([]int{20, 7, 50}).Draw(t, "iterations"),
			Expansion:     rapid.IntRange(0, 2).Draw(t, "expansion"),
		}
		c.Capacity = c.BucketSize * rapid.IntRange(2, 20).Draw(t, "buckets")
		s, model := testkit.Must(NewScalableWith(c)), multiset{}
		mayFail := func() bool { return c.Expansion == 0 || len(s.layers) >= 5 }
		actions := model.actions(s, mayFail, s.check)
		actions["compact"] = func(*rapid.T) { s.Compact() }
		actions["count"] = func(t *rapid.T) {
			for key, count := range model {
				if got := s.CountString(key); got < count || got > s.Len() {
					t.Fatalf("Count(%q) = %d, want %d or a little more", key, got, count)
				}
			}
		}
		t.Repeat(actions)
	})
}

func TestBucketAgainstSlice(t *testing.T) {
	// These values make borrows between slots.
	fingerprints := rapid.SampledFrom([]fingerprint{1, 2, 0x100, 0x7fff, 0x8000, 0x8001, 0xffff})
	testkit.Check(t, func(t *rapid.T) {
		var b bucket
		var model []fingerprint
		for range 40 {
			fp := fingerprints.Draw(t, "fingerprint")
			slot, found := b.find(fp)
			if want := slices.Index(model, fp); found != (want >= 0) || found && slot != want {
				t.Fatalf("%#x in %#x: slot %d, %v; want %d", fp, b, slot, found, want)
			}
			switch {
			case b.len() != len(model) || b.full() != (len(model) == bucketSlots):
				t.Fatalf("%#x has length %d, and full is %v", b, b.len(), b.full())
			case !b.full() && rapid.Bool().Draw(t, "add"):
				b = b.with(fp)
				model = slices.Insert(model, 0, fp)
			case found:
				b = b.without(slot)
				model = slices.Delete(model, slot, slot+1)
			}
		}
	})
}

func TestFindAgainstScan(t *testing.T) {
	values := rapid.SampledFrom([]byte{0, 1, 2, 0x7f, 0x80, 0x81, 0xff})
	testkit.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{2, 4}).Draw(t, "bucket size")
		l := layer{rapid.SliceOfN(values, 4*size, 4*size).Draw(t, "slots"), 3, size}
		for h := range uint64(4) {
			for fp := range byte(4) {
				want := values.Draw(t, "want")
				if got, want := l.find(h, fp, want), l.scan(h, partnerOf(h, fp), want); got != want {
					t.Fatalf("slot %d, want %d", got, want)
				}
			}
		}
	})
}
