package dict

import (
	"fmt"
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// check names the first broken invariant of m.
func check[K, V comparable](m *Map[K, V]) error {
	entries, linked := 0, 0
	for chain := range m.shape.chains {
		for b := m.heads.at(chain); b != nil; b = m.next(b) {
			if err := checkBucket(m, chain, b); err != nil {
				return fmt.Errorf("chain %d: %w", chain, err)
			}
			entries += b.tags.len()
			if b.next != 0 {
				linked++
			}
		}
	}
	switch capacity := m.target * slots; {
	case entries != m.count || linked != m.overflow.len || m.shape.chains != m.heads.len:
		return fmt.Errorf("found %d entries, %d overflow buckets and %d heads; recorded %d, %d and %d",
			entries, linked, m.heads.len, m.count, m.overflow.len, m.shape.chains)
	case m.count > capacity || m.target > 1 && 10*m.count < capacity:
		return fmt.Errorf("%d entries head for %d slots", m.count, capacity)
	case m.count > m.shape.chains*slots || m.shape.chains > 2*m.count+1:
		return fmt.Errorf("rehashing lags: %d entries in %d chains", m.count, m.shape.chains)
	}
	return nil
}

func checkBucket[K, V comparable](m *Map[K, V], chain int, b *bucket[K, V]) error {
	n := b.tags.len()
	if b.next != 0 && n != slots || b != m.heads.at(chain) && (n == 0 || int(b.chain) != chain) {
		return fmt.Errorf("a bucket of chain %d has %d entries and link %d", b.chain, n, b.next)
	}
	for slot, e := range b.entries {
		if slot >= n {
			if e != (entry[K, V]{}) {
				return fmt.Errorf("free slot %d still holds %v", slot, e)
			}
		} else if h := m.hasher.Sum(e.key); m.shape.chainOf(h) != chain || b.tags.at(slot) != tagOf(h) {
			return fmt.Errorf("key %v with hash %x has tag %x", e.key, h, b.tags.at(slot))
		}
	}
	return nil
}

// A pair is a Map and the built-in map that it must equal.
type pair struct {
	m     *Map[int, int]
	model map[int]int
	gone  func(key int) // told of each deletion
}

func drawPair(t *rapid.T) *pair {
	hashes := []func(int) uint64{
		func(k int) uint64 { return uint64(k) },
		func(k int) uint64 { return uint64(k) / 20 },
		func(k int) uint64 { return uint64(k) % 3 },
		func(int) uint64 { return 7 },
	}
	p := &pair{model: map[int]int{}, gone: func(int) {}}
	if i := rapid.IntRange(0, len(hashes)).Draw(t, "hash"); i < len(hashes) {
		p.m = NewFunc[int, int](hashes[i])
	} else {
		seed := rapid.Uint64().Draw(t, "seed") // so that a failure repeats
		p.m = NewFunc[int, int](func(k int) uint64 { return uint64(k) ^ seed })
	}
	return p
}

func (p *pair) set(t *rapid.T, key, value int) {
	want, had := p.model[key]
	if prev, present := p.m.Set(key, value); prev != want || present != had {
		t.Fatalf("Set(%d) = %d, %t; want %d, %t", key, prev, present, want, had)
	}
	p.model[key] = value
}

func (p *pair) delete(t *rapid.T, key int) {
	want, had := p.model[key]
	if prev, present := p.m.Delete(key); prev != want || present != had {
		t.Fatalf("Delete(%d) = %d, %t; want %d, %t", key, prev, present, want, had)
	}
	delete(p.model, key)
	p.gone(key)
}

const keySpace = 400

// write makes one change, often large enough to resize the table.
func (p *pair) write(t *rapid.T) {
	from := rapid.IntRange(0, keySpace-1).Draw(t, "from")
	n := rapid.SampledFrom([]int{1, 3, 30, 120, keySpace - 10}).Draw(t, "n")
	switch op := rapid.IntRange(0, 20).Draw(t, "op"); {
	case op == 13:
		p.m.Clear()
		for key := range p.model {
			p.gone(key)
		}
		clear(p.model)
	case op%2 == 0:
		for i := range n {
			p.set(t, (from+i)%keySpace, op+from)
		}
	default:
		for i := range n {
			p.delete(t, (from+i)%keySpace)
		}
	}
}

func (p *pair) compare(t *rapid.T) {
	if err := check(p.m); err != nil {
		t.Fatal(err)
	}
	if got := maps.Collect(p.m.All()); !maps.Equal(got, p.model) || p.m.Len() != len(got) {
		t.Fatalf("Len %d (-want +got):\n%s", p.m.Len(), cmp.Diff(p.model, got))
	}
}

func (p *pair) mustHold(t *rapid.T, key, value int) {
	if want, ok := p.model[key]; !ok || value != want {
		t.Fatalf("got %d: %d; the map has %d, %t", key, value, want, ok)
	}
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		p := drawPair(t)
		t.Repeat(map[string]func(*rapid.T){
			"write": p.write,
			"get": func(t *rapid.T) {
				key := rapid.IntRange(0, keySpace).Draw(t, "key")
				want, had := p.model[key]
				if got, ok := p.m.Get(key); got != want || ok != had {
					t.Fatalf("Get(%d) = %d, %t; want %d, %t", key, got, ok, want, had)
				}
			},
			"random": func(t *rapid.T) {
				if key, value, ok := p.m.Random(); ok || len(p.model) > 0 {
					p.mustHold(t, key, value)
				}
			},
			"clone": func(*rapid.T) {
				old := p.m
				p.m = old.Clone()
				for key := range old.Keys() {
					old.Delete(key)
				}
			},
			"": p.compare,
		})
	})
}

// walkUnderWrites runs a walk that is interrupted by writes, and checks that it
// sees live entries only and misses none that stays. With once, no key may
// come twice, and no new one at all.
func walkUnderWrites(t *rapid.T, once bool, walk func(m *Map[int, int], visit func(k, v int), write func())) {
	p := drawPair(t)
	for key := range rapid.IntRange(0, keySpace).Draw(t, "size") {
		p.set(t, key, key)
	}
	p.write(t)
	atStart, owed, seen := maps.Clone(p.model), maps.Clone(p.model), map[int]bool{}
	p.gone = func(key int) { delete(owed, key) }
	r, writes := testkit.Rand(rapid.Uint64().Draw(t, "seed")), 0
	write := func() {
		if writes < 12 && r.IntN(len(p.model)/8+1) == 0 {
			writes++
			p.write(t)
		}
	}
	walk(p.m, func(key, value int) {
		p.mustHold(t, key, value)
		if _, old := atStart[key]; once && (seen[key] || !old) {
			t.Fatalf("key %d came twice, or is new", key)
		}
		seen[key] = true
		delete(owed, key)
		write()
	}, write)
	if len(owed) > 0 {
		t.Fatalf("missed %v", owed)
	}
	p.compare(t)
}

func TestAllUnderWrites(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		walkUnderWrites(t, true, func(m *Map[int, int], visit func(k, v int), _ func()) {
			for key, value := range m.All() {
				visit(key, value)
			}
		})
	})
}

func TestScanUnderWrites(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(-1, 20).Draw(t, "count")
		walkUnderWrites(t, false, func(m *Map[int, int], visit func(k, v int), write func()) {
			for cursor := m.Scan(0, count, visit); cursor != 0; cursor = m.Scan(cursor, count, visit) {
				write()
			}
		})
	})
}
