package topk

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/testkit"
)

// check fails unless the heap's invariants hold, and All and Len agree with it.
func check(t rapid.TB, s *Sketch) {
	t.Helper()
	h := &s.top
	unlinked := 0
	for p, at := range h.places {
		e := h.entries[at.entry]
		switch {
		case int(e.place) != p:
			t.Fatalf("place %d has an entry that points to %d", p, e.place)
		case e.blank && (at.count != 0 || e.key != "" || e.fingerprint != 0):
			t.Fatalf("the blank place %d has %v and count %d", p, e, at.count)
		case !e.blank && h.find(e.key, fingerprintOf([]byte(e.key))) != at.entry:
			t.Fatalf("%q at place %d is not found", e.key, p)
		case !e.blank:
			unlinked++
		}
	}
	for _, i := range h.buckets {
		for ; i != none && unlinked >= 0; i = h.entries[i].next {
			unlinked--
		}
	}
	if unlinked != 0 {
		t.Fatalf("the chains miss %d entries", unlinked)
	}
	n, lastKey, lastCount := 0, "", uint32(0)
	for key, count := range s.All() {
		if count == 0 || n > 0 && (count > lastCount || count == lastCount && key <= lastKey) {
			t.Fatalf("%q with %d follows %q with %d", key, count, lastKey, lastCount)
		}
		n++
		lastKey, lastCount = key, count
	}
	if n != s.Len() {
		t.Fatalf("All yields %d keys, and Len is %d", n, s.Len())
	}
}

// A model is HeavyKeeper with trials that always succeed, or never do.
type model struct {
	width, depth uint32
	succeeds     bool
	cells        map[[2]uint32]modelCell // by row and column
	heap         []modelCell
}

type modelCell struct {
	key   string
	count uint32
	used  bool
}

func (m *model) position(key string, row uint32) [2]uint32 {
	return [2]uint32{row, murmur.Sum32([]byte(key), row) % m.width}
}

func (m *model) place(key string) int {
	return slices.IndexFunc(m.heap, func(c modelCell) bool { return c.used && c.key == key })
}

func (m *model) highest(key string) (count uint32) {
	for row := range m.depth {
		if c := m.cells[m.position(key, row)]; c.key == key {
			count = max(count, c.count)
		}
	}
	return count
}

func (m *model) add(key string, n uint32) (evicted string, ok bool) {
	for row := range m.depth {
		c := m.cells[m.position(key, row)]
		switch {
		case c.count == 0 || c.key == key:
			c = modelCell{key: key, count: uint32(min(uint64(c.count)+uint64(n), math.MaxUint32))}
		case m.succeeds && n >= c.count:
			c = modelCell{key: key, count: n - c.count + 1}
		case m.succeeds:
			c.count -= n
		}
		m.cells[m.position(key, row)] = c
	}
	count := m.highest(key)
	if count < m.heap[0].count {
		return "", false
	}
	p := m.place(key)
	if p < 0 {
		p, evicted, ok = 0, m.heap[0].key, m.heap[0].used
	}
	m.heap[p] = modelCell{key, count, true}
	for first := true; 2*p+1 < len(m.heap); first = false {
		child := 2*p + 1
		if child+1 < len(m.heap) && m.heap[child+1].count < m.heap[child].count {
			child++
		}
		if m.heap[child].count > count || m.heap[child].count == count && !first {
			break
		}
		m.heap[p], m.heap[child] = m.heap[child], m.heap[p]
		p = child
	}
	return evicted, ok
}

var (
	someKeys   = append(testkit.MixedKeys(1, 15), "", "a", "ab", "abc", "a\x00b", "\x00", "17", strings.Repeat("long", 2000))
	increments = rapid.OneOf(rapid.Just[uint32](1), rapid.Uint32Range(0, 50), rapid.Uint32())
)

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		k := rapid.IntRange(1, 12).Draw(t, "k")
		m := &model{
			width: rapid.Uint32Range(1, 30).Draw(t, "width"), depth: rapid.Uint32Range(1, 10).Draw(t, "depth"),
			succeeds: rapid.Bool().Draw(t, "succeeds"), cells: map[[2]uint32]modelCell{}, heap: make([]modelCell, k),
		}
		s := testkit.Must(NewFixed(k, int(m.width), int(m.depth), map[bool]float64{true: 1, false: 1e-300}[m.succeeds]))
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(someKeys)-1), 1, 30).Draw(t, "keys") {
					key, n := []byte(someKeys[i]), increments.Draw(t, "n")
					got, gotOK := s.Add(key, n)
					clear(key) // the sketch must have its own copy
					if want, wantOK := m.add(someKeys[i], n); got != want || gotOK != wantOK {
						t.Fatalf("Add = %q, %v; want %q, %v", got, gotOK, want, wantOK)
					}
				}
			},
			"reload": func(t *rapid.T) {
				if err := s.UnmarshalBinary(testkit.Must(s.MarshalBinary())); err != nil {
					t.Fatal(err)
				}
			},
			"clone": func(*rapid.T) {
				old := s
				s = s.Clone()
				old.Clear()
			},
			"clear": func(*rapid.T) {
				s.Clear()
				clear(m.cells)
				clear(m.heap)
			},
			"": func(t *rapid.T) {
				check(t, s)
				want := map[string]uint32{}
				for _, key := range someKeys {
					p, estimate := m.place(key), m.highest(key)
					if p >= 0 && m.heap[p].count > 0 {
						want[key] = m.heap[p].count
					}
					if p >= 0 && estimate < m.heap[0].count {
						estimate = 0
					}
					if s.ContainsString(key) != (p >= 0) || s.EstimateString(key) != estimate {
						t.Fatalf("%.20q: listed %v with %d, want place %d and %d", key, s.ContainsString(key), s.EstimateString(key), p, estimate)
					}
				}
				if got := maps.Collect(s.All()); !maps.Equal(got, want) {
					t.Fatalf("All yields %v, want %v", got, want)
				}
			},
		})
	})
}

// With real draws there is no model, but no count is ever above the true one, and every
// kernel does what countGo does.
func TestRandomDecay(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		testkit.Check(t, func(t *rapid.T) {
			base := rapid.SampledFrom([]float64{0.5, 0.9, 0.95, 0.999, 1 - 1e-9}).Draw(t, "decay")
			s := testkit.Must(NewFixed(3, rapid.IntRange(1, 9).Draw(t, "width"), rapid.IntRange(1, 9).Draw(t, "depth"), base))
			twin, truth := s.Clone(), map[string]uint64{}
			for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(someKeys)-2), 50, 200).Draw(t, "keys") {
				key, n := someKeys[i], increments.Draw(t, "n")
				s.AddString(key, n)
				twin.countGo([]byte(key), n)
				truth[key] += uint64(n)
				if got := s.EstimateString(key); uint64(got) > truth[key] || !slices.Equal(s.cells, twin.cells) {
					t.Fatalf("%q has %d of %d; the cells are %v, and in Go %v", key, got, truth[key], s.cells, twin.cells)
				}
			}
			check(t, s)
		})
	})
}
