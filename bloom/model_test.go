package bloom

import (
	"bytes"
	"encoding"
	"fmt"
	"io"
	"math/big"
	"math/bits"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

// filter is what Filter and Concurrent have in common.
type filter interface {
	Add(key []byte) bool
	AddString(key string) bool
	AddHash(h uint64) bool
	ContainsHash(h uint64) bool
	Contains(key []byte) bool
	ContainsString(key string) bool
	AddBatch(added []bool, keys [][]byte)
	AddStringBatch(added []bool, keys []string)
	ContainsBatch(found []bool, keys [][]byte)
	ContainsStringBatch(found []bool, keys []string)
	Merge(other *Filter) error
	Estimate() uint64
	ErrorRate() float64
	Size() int
	Clear()
	encoding.BinaryMarshaler
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
	io.WriterTo
	io.ReaderFrom
}

// A variant is one of the two types, on one instruction set.
type variant struct {
	concurrent bool
	set        isa.Set
}

func (v variant) String() string {
	if v.concurrent {
		return "type=Concurrent/isa=" + v.set.String()
	}
	return "type=Filter/isa=" + v.set.String()
}

// variants lists all that this processor can run.
func variants() (all []variant) {
	for _, set := range isa.Variants() {
		all = append(all, variant{false, set}, variant{true, set})
	}
	return all
}

func eachVariant(t *testing.T, test func(*testing.T, variant)) {
	testkit.EachISA(t, func(t *testing.T, set isa.Set) {
		t.Run("type=Filter", func(t *testing.T) { test(t, variant{false, set}) })
		t.Run("type=Concurrent", func(t *testing.T) { test(t, variant{true, set}) })
	})
}

func (v variant) wrap(f *Filter) filter {
	f.set = v.set
	if v.concurrent {
		return newConcurrent(f)
	}
	return f
}

func (v variant) new(capacity int, errorRate float64) filter {
	return v.wrap(testkit.Must(New(capacity, errorRate)))
}

func (v variant) zero() filter {
	if v.concurrent {
		return new(Concurrent)
	}
	return new(Filter)
}

func inner(f filter) *Filter {
	if c, ok := f.(*Concurrent); ok {
		return c.load()
	}
	return f.(*Filter)
}

func clone(f filter) filter {
	if c, ok := f.(*Concurrent); ok {
		return c.Clone()
	}
	return f.(*Filter).Clone()
}

func asBytes(keys []string) [][]byte {
	all := make([][]byte, len(keys))
	for i, key := range keys {
		all[i] = []byte(key)
	}
	return all
}

// check names the first broken invariant of f.
func check(f *Filter) error {
	switch rate := f.ErrorRate(); {
	case len(f.blocks) < 1 || uint64(len(f.blocks)) > maxBlocks:
		return fmt.Errorf("%d blocks", len(f.blocks))
	case f.probes < 1 || f.probes > maxProbes:
		return fmt.Errorf("%d probes", f.probes)
	case !(rate >= 0 && rate <= 1):
		return fmt.Errorf("error rate %v", rate)
	}
	return nil
}

// A model is the set of bit positions that the format's description calls for.
type model struct {
	blocks, probes int
	set            map[uint64]bool
}

func (m model) positions(key string) (all []uint64) {
	h := xxhash.Sum64String(key)
	for range m.probes {
		scaled := new(big.Int).SetUint64(h)
		block := scaled.Mul(scaled, big.NewInt(int64(m.blocks))).Rsh(scaled, 64).Uint64()
		for lane := range uint64(8) {
			all = append(all, block*512+lane*64+h*0x9e3779b97f4a7c15>>(8*lane)&63)
		}
		h = (h ^ h>>32) * 0xbf58476d1ce4e5b9
	}
	return all
}

func (m model) contains(key string) bool {
	return !slices.ContainsFunc(m.positions(key), func(p uint64) bool { return !m.set[p] })
}

func (m model) add(key string) (added bool) {
	for _, p := range m.positions(key) {
		added = added || !m.set[p]
		m.set[p] = true
	}
	return added
}

func (m model) compare(f *Filter) error {
	ones := 0
	for i, b := range f.blocks {
		for lane, v := range b {
			for ; v != 0; v &= v - 1 {
				if p := i*512 + lane*64 + bits.TrailingZeros64(v); !m.set[uint64(p)] {
					return fmt.Errorf("bit %d is set", p)
				}
				ones++
			}
		}
	}
	if ones != len(m.set) {
		return fmt.Errorf("%d bits are set, want %d", ones, len(m.set))
	}
	return check(f)
}

func each(keys []string, op func(string) bool) []bool {
	results := make([]bool, len(keys))
	for i, key := range keys {
		results[i] = op(key)
	}
	return results
}

func byHash(op func(uint64) bool) func(string) bool {
	return func(key string) bool { return op(xxhash.Sum64String(key)) }
}

// fewKeys repeat often, and have lengths that take each path of the hash.
var fewKeys = rapid.Custom(func(t *rapid.T) string {
	return string(bytes.Repeat([]byte{rapid.ByteRange(254, 255).Draw(t, "byte")}, rapid.IntRange(0, 70).Draw(t, "len")))
})

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		v := rapid.SampledFrom(variants()).Draw(t, "variant")
		m := model{rapid.IntRange(1, 5).Draw(t, "blocks"), rapid.IntRange(1, 3).Draw(t, "probes"), map[uint64]bool{}}
		empty := func() *Filter { return newFilter(make([]block, m.blocks), m.probes) }
		f := v.wrap(empty())
		agree := func(t *rapid.T, got, want []bool) {
			if !slices.Equal(got, want) {
				t.Fatalf("(-want +got):\n%s", cmp.Diff(want, got))
			}
		}
		// Each form of a method gets the same keys, and fills in results.
		try := func(model func(string) bool, forms ...func(results []bool, keys []string)) func(*rapid.T) {
			return func(t *rapid.T) {
				keys := rapid.SliceOfN(fewKeys, 0, 20).Draw(t, "keys")
				results := slices.Repeat([]bool{rapid.Bool().Draw(t, "stale")}, len(keys))
				forms[rapid.IntRange(0, len(forms)-1).Draw(t, "form")](results, keys)
				agree(t, results, each(keys, model))
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": try(m.add,
				func(r []bool, keys []string) { copy(r, each(keys, f.AddString)) },
				func(r []bool, keys []string) { copy(r, each(keys, func(k string) bool { return f.Add([]byte(k)) })) },
				func(r []bool, keys []string) { copy(r, each(keys, byHash(f.AddHash))) },
				func(r []bool, keys []string) { f.AddStringBatch(r, keys) },
				func(r []bool, keys []string) { f.AddBatch(r, asBytes(keys)) }),
			"contains": try(m.contains,
				func(r []bool, keys []string) { copy(r, each(keys, f.ContainsString)) },
				func(r []bool, keys []string) {
					copy(r, each(keys, func(k string) bool { return f.Contains([]byte(k)) }))
				},
				func(r []bool, keys []string) { copy(r, each(keys, byHash(f.ContainsHash))) },
				func(r []bool, keys []string) { f.ContainsStringBatch(r, keys) },
				func(r []bool, keys []string) { f.ContainsBatch(r, asBytes(keys)) }),
			"merge": func(t *rapid.T) {
				other, keys := empty(), rapid.SliceOfN(fewKeys, 0, 6).Draw(t, "keys")
				other.AddStringBatch(nil, keys)
				each(keys, m.add)
				if err := f.Merge(other); err != nil {
					t.Fatal(err)
				}
			},
			"clone": func(*rapid.T) {
				old := f
				f = clone(f)
				old.Clear()
			},
			"snapshot": func(*rapid.T) {
				old := newConcurrent(inner(f))
				f = v.wrap(old.Snapshot())
				old.Clear()
			},
			"clear": func(*rapid.T) {
				f.Clear()
				clear(m.set)
			},
			"store": func(t *rapid.T) {
				var loaded Filter
				if err := loaded.UnmarshalBinary(testkit.Must(f.MarshalBinary())); err != nil {
					t.Fatal(err)
				}
				f = v.wrap(&loaded)
			},
			"": func(t *rapid.T) {
				if err := m.compare(inner(f)); err != nil {
					t.Fatal(err)
				}
			},
		})
	})
}
