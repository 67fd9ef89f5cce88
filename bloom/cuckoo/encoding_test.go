package cuckoo

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// goldenKeys need a stash, or several layers.
var goldenKeys = slices.Concat(numbered("key:", 60), slices.Repeat([]string{"hot", "", "a key that is added often"}, 10))

func stashingFilter(tb testing.TB) *Filter {
	f := testkit.Must(New(100))
	mustAdd(tb, f, goldenKeys...)
	return f
}

func grownScalable(tb testing.TB) *Scalable {
	s := testkit.Must(NewScalableWith(Config{Capacity: 32, BucketSize: 4, MaxIterations: 20, Expansion: 2}))
	mustAdd(tb, s, goldenKeys...)
	return s
}

func TestStoredGoldenFiles(t *testing.T) {
	for _, s := range []set{
		sketchtest.Load[Filter](t, testkit.Golden(t, "filter.bin", []byte(stored(stashingFilter(t))))),
		sketchtest.Load[Scalable](t, testkit.Golden(t, "scalable.dump", []byte(stored(grownScalable(t))))),
	} {
		if deleted := s.DeleteStringBatch(goldenKeys); deleted != len(goldenKeys) || s.Len() != 0 {
			t.Errorf("%d keys deleted, leaving %v", deleted, s)
		}
	}
}

func TestStoredForms(t *testing.T) {
	f := stashingFilter(t)
	if got := len(stored(f)); got != f.Size()+33 || len(f.stash) < 3 {
		t.Errorf("%v, with %d entries in its stash, is stored in %d bytes", f, len(f.stash), got)
	}
	sketchtest.CheckStored(t, f, ErrCorrupt, ErrInvalid)
	sketchtest.CheckStored(t, testkit.Must(New(1)), ErrCorrupt, ErrInvalid)
	sketchtest.CheckStored(t, grownScalable(t), ErrCorrupt, ErrInvalid)
}

func TestStoredLargeFilter(t *testing.T) {
	f, keys := testkit.Must(New(600_000)), numbered("", 5000) // written and read in pieces
	mustAdd(t, f, keys...)
	var loaded Filter
	testkit.Must(loaded.ReadFrom(bytes.NewReader([]byte(stored(f)))))
	if !slices.Equal(loaded.buckets, f.buckets) || loaded.Len() != len(keys) {
		t.Errorf("%v loads as %v", f, &loaded)
	}
}

// sealFilter returns a stored Filter with the given body.
func sealFilter(body []byte) []byte {
	return envelope.Seal(append(filterFormat.Begin(nil), body...), 0)
}

func words(values ...uint64) (b []byte) {
	for _, v := range values {
		b = le.AppendUint64(b, v)
	}
	return b
}

func TestFilterRefusesUnsoundData(t *testing.T) {
	// The capacity, buckets and stash entries, and then those buckets and entries.
	f := sketchtest.Load[Filter](t, sealFilter(words(8, 2, 2, 0x0001_0002, 0, 5, 3, 6, 5)))
	if f.Len() != 10 {
		t.Errorf("loaded %v", f)
	}
	for name, body := range map[string][]uint64{
		"no body":                    {},
		"no buckets":                 {1, 0, 0},
		"an odd number of buckets":   {1, 1, 0, 0},
		"capacity 0":                 {0, 2, 0, 0, 0},
		"a capacity above the slots": {9, 2, 0, 0, 0},
		"buckets that overflow":      {8, 1<<61 + 2, 0, 0, 0},
		"entries that overflow":      {8, 2, 1 << 60, 0, 0},
		"a missing bucket":           {8, 2, 0, 0},
		"a bucket too many":          {8, 2, 0, 0, 0, 0},
		"a gap at the start":         {8, 2, 0, 0x0001_0000, 0},
		"a gap in the middle":        {8, 2, 0, 0, 0x0001_0001_0000_0001},
		"fingerprint 0":              {8, 4, 1, 0, 0, 0, 0, 2 << 16, 1},
		"a bucket out of range":      {8, 2, 1, 0, 0, 1<<48 | 5, 1},
		"the higher bucket":          {8, 2, 1, 0, 0, 1<<16 | 5, 1},
		"a count of 0":               {8, 2, 1, 0, 0, 5, 0},
		"counts above the capacity":  {8, 2, 2, 0, 0, 5, 4, 6, 5},
		"a negative count":           {8, 2, 1, 0, 0, 5, math.MaxUint64},
		"an entry twice":             {8, 2, 2, 0, 0, 5, 1, 5, 1},
	} {
		sketchtest.Refuses(t, f, name, sealFilter(words(body...)), ErrCorrupt)
	}
	sketchtest.Refuses(t, f, "a Scalable", []byte(stored(grownScalable(t))), ErrCorrupt)
	sketchtest.Refuses(t, f, "version 2", envelope.Seal([]byte("MCKF\x02"), 0), ErrUnsupported)
}

// payload returns a stored Scalable, whose layers have as many buckets as their slots make.
func payload(id uint64, h header, layers ...string) []byte {
	var b bytes.Buffer
	m := rdb.NewModuleWriter(&b, id)
	for _, v := range []uint64{h.layers, h.buckets, h.items, h.deletes, h.bucketSize, h.iterations, h.expansion} {
		m.Uint(v)
	}
	for _, slots := range layers {
		m.Uint(uint64(len(slots)) / max(h.bucketSize, 1))
		m.Bytes([]byte(slots))
	}
	testkit.Must(m.Close())
	return b.Bytes()
}

func TestScalableRefusesUnsoundData(t *testing.T) {
	// Layers, buckets, items, deletes, bucket size, iterations, expansion.
	sound := header{1, 2, 2, math.MaxUint64, 1, 1, 0}
	s := sketchtest.Load[Scalable](t, payload(moduleID, sound, "ab"))
	for name, data := range map[string][]byte{
		"no layers":            payload(moduleID, header{0, 2, 0, 0, 1, 1, 1}),
		"a missing layer":      payload(moduleID, header{2, 2, 2, 0, 1, 1, 1}, "ab"),
		"a layer too many":     payload(moduleID, sound, "ab", "\x00\x00"),
		"growth without any":   payload(moduleID, header{2, 2, 2, 0, 1, 1, 0}, "ab", ""),
		"a layer not expanded": payload(moduleID, header{2, 2, 4, 0, 1, 1, 2}, "ab", "cd"),
		"a slot too many":      payload(moduleID, header{1, 2, 5, 0, 2, 1, 1}, "abcde"),
		"one bucket":           payload(moduleID, header{1, 1, 1, 0, 1, 1, 1}, "a"),
		"three buckets":        payload(moduleID, header{1, 3, 3, 0, 1, 1, 1}, "abc"),
		"buckets overflowing":  payload(moduleID, header{1, 1 << 63, 0, 0, 2, 1, 1}, ""),
		"too few items":        payload(moduleID, header{1, 2, 1, 0, 1, 1, 1}, "ab"),
		"bucket size 0":        payload(moduleID, header{1, 2, 0, 0, 0, 1, 1}, ""),
		"bucket size 256":      payload(moduleID, header{1, 2, 0, 0, 256, 1, 1}, string(make([]byte, 512))),
		"no iterations":        payload(moduleID, header{1, 2, 2, 0, 1, 0, 1}, "ab"),
		"65,536 iterations":    payload(moduleID, header{1, 2, 2, 0, 1, 65536, 1}, "ab"),
		"expansion 3":          payload(moduleID, header{1, 2, 2, 0, 1, 1, 3}, "ab"),
		"expansion 65,536":     payload(moduleID, header{1, 2, 2, 0, 1, 1, 65536}, "ab"),
		"a wrong bucket count": rdbtest.SealHex("07 813016e5a289821404 0201 0202 0202 0200 0201 0201 0201 0204 05026162 00"),
	} {
		sketchtest.Refuses(t, s, name, data, ErrCorrupt)
	}
	sketchtest.Refuses(t, s, "a Bloom filter", payload(0x3016e5a289bef804, sound, "ab"), ErrWrongType)
	sketchtest.Refuses(t, s, "a string", rdbtest.SealHex("00 0161"), ErrWrongType)
	sketchtest.Refuses(t, s, "version 5", payload(moduleID+1, sound, "ab"), ErrUnsupported)
}

func TestHugeClaimsCostLittle(t *testing.T) {
	claim := sealFilter(words(8, 1<<26, 0, 0, 0))
	allocated := testkit.Allocated(func() {
		sketchtest.Refuses(t, testkit.Must(New(1)), "512 MiB of buckets", claim, ErrCorrupt)
		sketchtest.Refuses(t, grownScalable(t), "512 MiB of slots", payload(moduleID, header{1, 1 << 28, 0, 0, 2, 1, 1}, "ab"), ErrCorrupt)
		sketchtest.Refuses(t, grownScalable(t), "endless growth", payload(moduleID, header{9, 2, 0, 0, 1, 1, 32768}, string(make([]byte, 30))), ErrTooLarge)
	})
	if allocated > 1<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestMemoryLimit(t *testing.T) {
	const capacity = 8_000_000 // either filter takes 16 MiB or more
	for _, try := range []func([]byte) error{
		func([]byte) error { _, err := New(capacity); return err },
		func([]byte) error { _, err := NewScalable(capacity); return err },
	} {
		rdbtest.PastTheLimit(t, nil, ErrTooLarge, try)
	}

	var f Filter
	data := testkit.Must(testkit.Must(New(capacity)).MarshalBinary())
	rdbtest.PastTheLimit(t, data, ErrTooLarge, f.UnmarshalBinary)
	rdbtest.PastTheLimit(t, data, ErrTooLarge, func(data []byte) error {
		_, err := f.ReadFrom(bytes.NewReader(data))
		return err
	})
	data = testkit.Must(testkit.Must(NewScalable(capacity)).MarshalBinary())
	rdbtest.PastTheLimit(t, data, ErrTooLarge, new(Scalable).UnmarshalBinary)

	s, keys := testkit.Must(NewScalableWith(Config{1024, 2, 20, 32768})), numbered("", 1024)
	rdbtest.PastTheLimit(t, nil, ErrTooLarge, func([]byte) error {
		_, err := s.AddStringBatch(keys)
		return err
	})
	if err := s.check(); err != nil || len(s.layers) != 1 || countFound(s, keys[:s.Len()]) != s.Len() {
		t.Errorf("after a growth that failed: %v, %v", s, err)
	}
}

func TestLayerLimit(t *testing.T) {
	full := slices.Repeat([]string{"ab"}, maxLayers)
	s := sketchtest.Load[Scalable](t, payload(moduleID, header{maxLayers, 2, 2 * maxLayers, 0, 1, 1, 1}, full...))
	if err := s.AddString("key"); !errors.Is(err, ErrTooLarge) {
		t.Errorf("error %v", err)
	}
	tooMany := payload(moduleID, header{maxLayers + 1, 2, 2*maxLayers + 2, 0, 1, 1, 1}, append(full, "ab")...)
	sketchtest.Refuses(t, grownScalable(t), "a layer too many", tooMany, ErrCorrupt)
}
