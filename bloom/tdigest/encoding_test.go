package tdigest

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func TestStoredGolden(t *testing.T) {
	random := testkit.Rand(1)
	stream, huge := new(Sketch), sketchOf(3)
	for i := range 20_000 {
		x := float64(random.Int64N(1<<40)) / float64(1+random.Int64N(1<<30))
		if i%8 == 0 {
			x = 1000
		}
		if err := errors.Join(stream.Add(x), huge.Add(float64(random.Int64N(3581)-1790)*1e305)); err != nil {
			t.Fatal(err)
		}
	}
	merged := sketchOf(40, 0.1, 0.7)
	if err := merged.Merge(stream); err != nil {
		t.Fatal(err)
	}
	for name, s := range map[string]*Sketch{"empty": new(Sketch), "single": sketchOf(100, 4.49), "stream": stream, "huge": huge, "merged": merged} {
		loaded := sketchtest.Load[Sketch](t, testkit.Golden(t, name+".dump", testkit.Must(s.MarshalBinary())))
		got, _ := loaded.Quantile(0.9)
		want, _ := s.Quantile(0.9)
		if got != want || loaded.String() != s.String() {
			t.Errorf("%s: %v with p90 %v loads as %v with %v", name, s, want, loaded, got)
		}
	}
}

func TestStoredInEveryWay(t *testing.T) {
	for _, s := range []*Sketch{new(Sketch), sketchOf(7, 1), sketchOf(5, lognormal.values(1, 100)...)} {
		sketchtest.CheckStored(t, s, ErrCorrupt, nil)
	}
}

// fields are those of a payload.
type fields struct {
	id                        uint64
	compression, min, max     float64
	capacity, length, pending uint64
	weight, pendingWeight     float64
	means, weights            []float64
}

// payloadWith returns a sound payload after change has been at its fields. No writer of
// ours or Redis's makes end centroids that are heavy and differ from min and max, but
// the format allows it.
func payloadWith(change func(f *fields)) []byte {
	f := fields{
		id: moduleID, compression: 10, min: 0, max: 100, capacity: 70, length: 3, weight: 21,
		means: []float64{8, 50, 92}, weights: []float64{10, 1, 10},
	}
	change(&f)
	var buf bytes.Buffer
	m := rdb.NewModuleWriter(&buf, f.id)
	m.Float64(f.compression)
	m.Float64(f.min)
	m.Float64(f.max)
	for _, n := range []uint64{f.capacity, f.length, f.pending, 1} {
		m.Uint(n)
	}
	for _, x := range append(append([]float64{f.weight, f.pendingWeight}, f.means...), f.weights...) {
		m.Float64(x)
	}
	testkit.Must(m.Close())
	return buf.Bytes()
}

func TestHeavyEndCentroids(t *testing.T) {
	s := sketchtest.Load[Sketch](t, payloadWith(func(*fields) {}))
	check(t, s)
	for rank, x := range map[uint64]float64{2: 2, 4: 6, 5: 8, 10: 50, 16: 92, 18: 96, 19: 98} {
		at, _ := s.At(rank)
		gotRank, _ := s.Rank(x)
		if at != x || gotRank != rank {
			t.Errorf("rank %d has %v, and %v has rank %d", rank, at, x, gotRank)
		}
	}
}

func TestUnsoundPayloads(t *testing.T) {
	s := sketchOf(10, 1, 2, 3)
	nan, inf := math.NaN(), math.Inf(1)
	empty := func(f *fields) {
		*f = fields{id: moduleID, compression: 10, capacity: 70, min: math.MaxFloat64, max: -math.MaxFloat64}
	}
	for what, change := range map[string]func(f *fields){
		"compression 0":    func(f *fields) { f.compression, f.capacity = 0, 10 },
		"compression 10.1": func(f *fields) { f.compression = 10.1 },
		"compression NaN":  func(f *fields) { f.compression = nan },
		"another capacity": func(f *fields) { f.capacity = 71 },
		"a full list": func(f *fields) {
			f.compression, f.capacity, f.length, f.weight = 1, 16, 16, 16
			f.means, f.weights = make([]float64, 16), []float64{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}
		},
		"a centroid too many":   func(f *fields) { f.length = 4 },
		"a centroid too few":    func(f *fields) { f.length = 2 },
		"a pending value":       func(f *fields) { f.pending = 1 },
		"a pending weight":      func(f *fields) { f.pendingWeight = 1 },
		"too low a weight":      func(f *fields) { f.weight = 20 },
		"a weight of NaN":       func(f *fields) { f.weight = nan },
		"means out of order":    func(f *fields) { f.means[1] = 7 },
		"a mean of NaN":         func(f *fields) { f.means[1] = nan },
		"a mean below min":      func(f *fields) { f.min = 9 },
		"a mean above max":      func(f *fields) { f.max = 91 },
		"an infinite min":       func(f *fields) { f.min = -inf },
		"an infinite max":       func(f *fields) { f.max = inf },
		"a weightless centroid": func(f *fields) { f.weights[1] = 0 },
		"a negative weight":     func(f *fields) { f.weights[1] = -1 },
		"half a weight":         func(f *fields) { f.weights[1] = 0.5 },
		"weights past 2^63":     func(f *fields) { f.weights = []float64{1 << 62, 1 << 62, 1} },
		"empty, with a max": func(f *fields) {
			empty(f)
			f.max = 1
		},
		"empty, with a weight": func(f *fields) {
			empty(f)
			f.weight = 1
		},
		"a single value that is two": func(f *fields) {
			empty(f)
			f.pending, f.pendingWeight, f.min, f.max = 1, 1, 1, 2
		},
	} {
		sketchtest.Refuses(t, s, what, payloadWith(change), ErrCorrupt)
	}
	sketchtest.Refuses(t, s, "a vast compression", payloadWith(func(f *fields) { f.compression, f.capacity = 1e9, 6e9+10 }), ErrTooLarge)
	sketchtest.Refuses(t, s, "a later version", payloadWith(func(f *fields) { f.id++ }), ErrUnsupported)
	sketchtest.Refuses(t, s, "another module", payloadWith(func(f *fields) { f.id += 1 << 10 }), ErrWrongType)

	claim := payloadWith(func(f *fields) { f.compression, f.capacity, f.length = 1e7, 6e7+10, 6e7 })
	if size := testkit.Allocated(func() { sketchtest.Refuses(t, s, "a vast claim", claim, ErrCorrupt) }); size > 1<<20 {
		t.Errorf("a claim took %d bytes", size)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add(rdbtest.Body(payloadWith(func(*fields) {})))
	for _, r := range recordings(f) {
		if r.Dump != nil && len(r.Dump) < 500 {
			f.Add(rdbtest.Body(r.Dump))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := new(Sketch)
		if s.UnmarshalBinary(rdbtest.Seal(body)) != nil {
			return
		}
		check(t, s)
		for _, err := range []error{s.Add(1), s.Merge(s), s.Add(-1)} {
			if err != nil && !errors.Is(err, ErrTooLarge) {
				t.Fatal(err)
			}
		}
		check(t, s)
		check(t, sketchtest.Load[Sketch](t, testkit.Must(s.MarshalBinary())))
	})
}
