package scalable

import (
	"fmt"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
)

// A batch goes through its keys in runs, and makes one probe for every key of a
// run before the next for any. No branch then depends on a bit, and the
// processor overlaps the cache misses of many keys.
const runKeys = batchhash.MaxKeys

// A run holds the two halves of its keys' hashes. A uint8 can index it.
type run struct{ at, step [runKeys]uint64 }

func hashRun[K batchhash.Key](f *Filter, r *run, keys []K) {
	if f.options&wideHashes != 0 {
		batchhash.MurmurChain(isa.Best, r.at[:], r.step[:], keys, hashSeed)
		return
	}
	for i := range keys {
		h := f.hash(batchhash.Bytes(&keys[i]))
		r.at[i], r.step[i] = h.at, h.step
	}
}

// AddBatch adds keys as if one by one, and puts each result of [Filter.Add] in
// added. It stops at the first error, which names the key's index; from there on
// added is false. It panics unless added is nil or as long as keys.
func (f *Filter) AddBatch(added []bool, keys [][]byte) error { return addBatch(f, added, keys) }

// AddStringBatch is [Filter.AddBatch] for strings.
func (f *Filter) AddStringBatch(added []bool, keys []string) error { return addBatch(f, added, keys) }

// ContainsBatch puts each key's result of [Filter.Contains] in found. It panics
// unless found is as long as keys.
func (f *Filter) ContainsBatch(found []bool, keys [][]byte) { containsBatch(f, found, keys) }

// ContainsStringBatch is [Filter.ContainsBatch] for strings.
func (f *Filter) ContainsStringBatch(found []bool, keys []string) { containsBatch(f, found, keys) }

func mustMatch(results []bool, n int) {
	if len(results) != n {
		panic(fmt.Sprintf("scalable: %d results for a batch of %d keys", len(results), n))
	}
}

func containsBatch[K batchhash.Key](f *Filter, found []bool, keys []K) {
	mustMatch(found, len(keys))
	var r run
	for start := 0; start < len(keys); start += runKeys {
		end := min(start+runKeys, len(keys))
		hashRun(f, &r, keys[start:end])
		search(f.layers, found[start:end], &r)
	}
}

func addBatch[K batchhash.Key](f *Filter, added []bool, keys []K) error {
	if added != nil {
		mustMatch(added, len(keys))
	}
	clear(added)
	var r run
	var inOlder [runKeys]bool
	for start := 0; start < len(keys); start += runKeys {
		n := min(runKeys, len(keys)-start)
		hashRun(f, &r, keys[start:start+n])
		older := max(0, len(f.layers)-1) // these layers never change again
		search(f.layers[:older], inOlder[:n], &r)
		for i := range n {
			if inOlder[i] {
				continue
			}
			fresh, err := f.add(hash{r.at[i], r.step[i]}, older)
			if err != nil {
				return fmt.Errorf("%w (key %d of the batch)", err, start+i)
			}
			if added != nil {
				added[start+i] = fresh
			}
		}
	}
	return nil
}

// search puts in found whether any of the layers has each key of a run.
func search(layers []layer, found []bool, r *run) {
	clear(found)
	var candidates [runKeys]uint8
	for i := len(layers) - 1; i >= 0; i-- {
		// List the keys not yet found. Each is written, and counted only if it belongs,
		// which needs no branch.
		n := 0
		for key, done := range found {
			candidates[uint8(n)] = uint8(key)
			if !done {
				n++
			}
		}
		for _, key := range layers[i].keepPresent(candidates[:n], r) {
			found[key] = true
		}
	}
}

// keepPresent keeps those of the candidates, which index the run, that the layer has.
func (l *layer) keepPresent(candidates []uint8, r *run) []uint8 {
	var bits [runKeys]uint8
	for probe := uint64(0); probe < l.hashes && len(candidates) > 0; probe++ {
		// Reading the bits and dropping candidates are two loops. In one, each store's
		// address would wait for the cache misses before it.
		for i, key := range candidates {
			bits[uint8(i)] = uint8(l.bit(r.at[key] + probe*r.step[key]))
		}
		kept := 0
		for i, key := range candidates {
			candidates[kept] = key
			kept += int(bits[uint8(i)] & 1)
		}
		candidates = candidates[:kept]
	}
	return candidates
}
