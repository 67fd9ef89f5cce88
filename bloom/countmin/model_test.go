package countmin

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

// A model is a sketch by the book, with the true counts beside it.
type model struct {
	width, depth int
	counters     []uint64 // these never stop
	counts       map[string]uint64
	total        uint64
}

func newModel(width, depth int) *model {
	return &model{width, depth, make([]uint64, width*depth), map[string]uint64{}, 0}
}

func (m *model) add(key string, n uint32) (estimate uint32) {
	least := uint64(math.MaxUint32)
	for row := range m.depth {
		i := row*m.width + int(murmur.Sum32([]byte(key), uint32(row))%uint32(m.width))
		m.counters[i] += uint64(n)
		least = min(least, m.counters[i])
	}
	m.counts[key] += uint64(n)
	m.total += uint64(n)
	return uint32(least)
}

func (m *model) stopped() []uint32 {
	counters := make([]uint32, len(m.counters))
	for i, count := range m.counters {
		counters[i] = uint32(min(count, math.MaxUint32))
	}
	return counters
}

var (
	keys    = rapid.OneOf(rapid.SampledFrom([]string{"", "a", "b\x00", "key"}), rapid.StringN(0, 20, 40))
	amounts = rapid.OneOf(rapid.Uint32Range(0, 3), rapid.Uint32Range(0, 1000), rapid.Uint32(), rapid.Just[uint32](math.MaxUint32))
)

func TestAgainstModel(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) { testkit.Check(t, followModel) })
}

func followModel(t *rapid.T) {
	width, depth := rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 18).Draw(t, "depth")
	s, m := testkit.Must(NewFixed(width, depth)), newModel(width, depth)
	t.Repeat(map[string]func(*rapid.T){
		"add": func(t *rapid.T) {
			key, n := keys.Draw(t, "key"), amounts.Draw(t, "n")
			if got, want := s.Add([]byte(key), n), m.add(key, n); got != want {
				t.Fatalf("Add = %d, want %d", got, want)
			}
		},
		"estimate": func(t *rapid.T) {
			key := keys.Draw(t, "key")
			if got, want := s.Estimate([]byte(key)), m.add(key, 0); got != want || uint64(got) < min(m.counts[key], math.MaxUint32) {
				t.Fatalf("Estimate = %d, want %d for a count of %d", got, want, m.counts[key])
			}
		},
		"merge": func(t *rapid.T) {
			key, n := keys.Draw(t, "key"), amounts.Draw(t, "n")
			other := testkit.Must(NewFixed(width, depth))
			other.AddString(key, n)
			overflows := false
			for i, count := range m.stopped() {
				overflows = overflows || uint64(count)+uint64(other.counters[i]) > math.MaxUint32
			}
			switch err := s.Merge(other); {
			case err == nil && !overflows:
				m.add(key, n)
			case !errors.Is(err, ErrOverflow) || !overflows:
				t.Fatalf("Merge gives %v", err)
			}
		},
		"clone and clear": func(t *rapid.T) {
			original := s
			s = s.Clone()
			original.Clear()
			if original.Total() != 0 || slices.Max(original.counters) != 0 {
				t.Fatalf("%v is not empty", original)
			}
		},
		"reload": func(t *rapid.T) {
			if err := s.UnmarshalBinary(testkit.Must(s.MarshalBinary())); err != nil {
				t.Fatal(err)
			}
		},
		"": func(t *rapid.T) {
			if want := m.stopped(); !slices.Equal(s.counters, want) || s.Total() != m.total {
				t.Fatalf("%v has %v, want a total of %d and %v", s, s.counters, m.total, want)
			}
		},
	})
}

// Each length of key and number of rows, with the key against an unreadable page on either side.
func TestKernels(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		page, random := testkit.Guarded(t, 4096), testkit.Rand(1)
		for i := range page {
			page[i] = byte(random.Uint32())
		}
		for depth := 1; depth <= 2*groupRows+1; depth++ {
			s, m := testkit.Must(NewFixed(1009, depth)), newModel(1009, depth)
			for n := range 70 {
				for _, key := range [][]byte{page[:n], page[len(page)-n:]} {
					prefetchKey(isa.Best, &s.sketchState, view.String(key))
					want := m.add(string(key), 3)
					if added, got := s.Add(key, 3), s.Estimate(key); added != want || got != want {
						t.Fatalf("%d rows, %d bytes: %d and %d, want %d", depth, n, added, got, want)
					}
				}
			}
			if !slices.Equal(s.counters, m.stopped()) {
				t.Fatalf("%d rows: the counters differ", depth)
			}
		}
	})
}

// The rounding of the reciprocal matters most in wide rows.
func TestWideRows(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, width := range []uint32{65_535, 1 << 20, 3_000_017} {
			s := testkit.Must(NewFixed(int(width), 1))
			for _, key := range testkit.Keys(1, 2000) {
				counter := &s.counters[murmur.Sum32([]byte(key), 0)%width]
				before := *counter
				if got := s.AddString(key, 1); got != before+1 || *counter != got {
					t.Fatalf("width %d: %q went to another column", width, key)
				}
			}
		}
	})
}

func TestColumnOfAnyWidth(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		width, key := rapid.IntRange(1, min(maxSide, math.MaxInt)).Draw(t, "width"), []byte(keys.Draw(t, "key"))
		s := sketchState{width: width, reciprocal: reciprocalOf(uint64(width))}
		var states [groupRows]uint32
		hashGroup(&states, key, 0)
		for row, h := range states {
			if got, want := s.column(h), int(murmur.Sum32(key, uint32(row))%uint32(width)); got != want {
				t.Fatalf("row %d: column %d, want %d", row, got, want)
			}
		}
	})
}
