package bloom

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func mustPanic(t *testing.T, what string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if text, _ := recover().(string); !strings.HasPrefix(text, "bloom: ") {
			t.Errorf("%s: panic %q, want one of the package's own", what, text)
		}
	}()
	f()
}

func TestZeroValue(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		f, found := clone(v.zero()), slices.Repeat([]bool{true}, 20)
		f.Clear()
		f.ContainsStringBatch(found, make([]string, 20))
		if f.ContainsString("x") || f.ContainsHash(1) || found[0] || f.Size() != 0 || f.Estimate() != 0 || f.ErrorRate() != 0 {
			t.Error("it is not empty")
		}
		if _, err := f.MarshalBinary(); !errors.Is(err, ErrInvalid) {
			t.Errorf("storing it gave %v", err)
		}
		mustPanic(t, "Add", func() { v.zero().AddString("x") })
		mustPanic(t, "a long AddBatch", func() { v.zero().AddStringBatch(nil, make([]string, 20)) })
		mustPanic(t, "AddHash", func() { v.zero().AddHash(1) })
		mustPanic(t, "AddBatch", func() { v.zero().AddStringBatch(nil, []string{"x"}) })
	})
}

func TestBatchLengthsMustMatch(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		f, keys := v.new(10, 0.01), []string{"a", "b"}
		mustPanic(t, "short added", func() { f.AddStringBatch(make([]bool, 1), keys) })
		mustPanic(t, "long added", func() { f.AddStringBatch(make([]bool, 3), keys) })
		mustPanic(t, "nil found", func() { f.ContainsStringBatch(nil, keys) })
		f.AddBatch(nil, nil)
		f.ContainsBatch(nil, nil)
		if f.Estimate() != 0 {
			t.Error("a refused batch added keys")
		}
	})
}

func TestMergeRefusesOtherShapes(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		f := v.wrap(newFilter(make([]block, 4), 1))
		f.AddString("x")
		before := testkit.Must(f.MarshalBinary())
		for _, other := range []*Filter{newFilter(make([]block, 5), 1), newFilter(make([]block, 4), 2)} {
			other.AddString("y")
			if err := f.Merge(other); !errors.Is(err, ErrMismatch) {
				t.Errorf("error %v", err)
			}
		}
		if err := f.Merge(nil); err != nil {
			t.Errorf("nil: error %v", err)
		}
		if err := f.Merge(inner(f)); err != nil || !bytes.Equal(testkit.Must(f.MarshalBinary()), before) {
			t.Errorf("the filter changed, or merging it with itself gave %v", err)
		}
	})
}

func TestKeysDoNotAllocate(t *testing.T) {
	keys, results := testkit.Keys(1, 100), make([]bool, 100)
	raw := asBytes(keys)
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		f, c := testkit.Must(New(100, 1e-6)), testkit.Must(NewConcurrent(100, 1e-6))
		w := testkit.Must(NewWindow(100, 1e-6, time.Hour))
		if n := testing.AllocsPerRun(10, func() {
			var onStack [40]byte
			f.Add(onStack[:])
			f.Contains(onStack[:])
			c.Add(onStack[:])
			c.Contains(onStack[:])
			w.Add(onStack[:])
			w.Contains(onStack[:])
			w.AddBatch(results, raw)
			w.ContainsStringBatch(results, keys)
			for _, either := range []filter{f, c} {
				either.AddBatch(results, raw)
				either.AddStringBatch(nil, keys)
				either.ContainsBatch(results, raw)
				either.ContainsStringBatch(results, keys)
			}
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

// A filter of 8 MiB asks for huge pages.
func TestLargeFilterClones(t *testing.T) {
	f := testkit.Must(New(5_000_000, 0.001))
	f.AddString("x")
	if c := f.Clone(); !c.ContainsString("x") || c.Estimate() != 1 || c.Size() != f.Size() {
		t.Errorf("the clone has %d keys in %d bytes", c.Estimate(), c.Size())
	}
}

// Writers crowd a few blocks, where a plain read-modify-write would lose bits.
func TestConcurrentLosesNothing(t *testing.T) {
	const writers, share = 4, 250
	for _, v := range slices.DeleteFunc(variants(), func(v variant) bool { return !v.concurrent }) {
		for round := range testkit.Size(50, 5) {
			keys := testkit.Keys(uint64(round), (writers+1)*share)
			c, want, merged := v.new(len(keys), 1e-4), testkit.Must(New(len(keys), 1e-4)), testkit.Must(New(len(keys), 1e-4))
			want.AddStringBatch(nil, keys)
			merged.AddStringBatch(nil, keys[writers*share:])
			var wg sync.WaitGroup
			for w := range writers {
				wg.Go(func() {
					mine, found := keys[w*share:][:share], make([]bool, share)
					each(mine[:share/2], c.AddString)
					c.AddStringBatch(nil, mine[share/2:])
					c.ContainsStringBatch(found, mine)
					if slices.Contains(found, false) || !c.ContainsString(mine[0]) {
						t.Errorf("%v: a key is absent after its Add returned", v)
					}
				})
			}
			wg.Go(func() {
				var snapshot Filter
				err := errors.Join(c.Merge(merged), snapshot.UnmarshalBinary(testkit.Must(c.MarshalBinary())))
				if last := keys[len(keys)-1]; err != nil || !snapshot.ContainsString(last) || !c.(*Concurrent).Snapshot().ContainsString(last) || c.Estimate() < share/2 {
					t.Errorf("%v: a snapshot under writes lacks earlier keys; error %v", v, err)
				}
			})
			wg.Wait()
			if !bytes.Equal(testkit.Must(c.MarshalBinary()), testkit.Must(want.MarshalBinary())) {
				t.Fatalf("%v: the bytes differ from those of a Filter", v)
			}
		}
	}
}
