package hll

import (
	"math/bits"
	"slices"

	"github.com/marrow/marrow/internal/batchhash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/murmur"
	"github.com/marrow/marrow/internal/view"
)

// splitHash returns the register that a hash picks among count, which is 2^precision,
// and the rank that it offers. With the index bits cleared, the zeros at the low end
// are the precision and then those that count. A hash with no other bits has 64, and
// so gets maxRank.
func splitHash(h uint64, count int, precision uint8) (index uint32, rank uint8) {
	low := h & uint64(count-1)
	return uint32(low), uint8(bits.TrailingZeros64(h-low)) - precision + 1
}

// Add counts key and reports whether that raised a register, as PFADD does.
// A key seen before never does; most new keys of a large sketch do not either.
func (s *Sketch) Add(key []byte) (changed bool) {
	// This is murmur.Sum64, without the call.
	n := len(key)
	h := murmur.Start(n, murmur.HLLSeed)
	for i := 0; i+8 <= n; i += 8 {
		h = murmur.Absorb(h, murmur.Word(key, i))
	}
	if n%8 != 0 {
		h = murmur.Absorb(h, murmur.Tail(key))
	}
	h = murmur.Finish(h)

	if len(s.dense) == 0 {
		return s.addHashToSparse(h)
	}
	return addHashToDense(s.dense, uint8(s.Precision()), h) != 0
}

func (s *Sketch) addHashToSparse(h uint64) (changed bool) {
	return s.raiseSparse(splitHash(h, s.registerCount(), uint8(s.Precision())))
}

// addHashToDense returns how much a register rose. It stores even if that is 0: while
// a sketch fills, a branch on it would be mispredicted for a third of the keys.
func addHashToDense(dense []byte, precision uint8, h uint64) (rise uint32) {
	index, rank := splitHash(h, len(dense), precision)
	old := uint32(dense[index])
	raised := max(old, uint32(rank))
	dense[index] = uint8(raised)
	return raised - old
}

// AddString is [Sketch.Add] for a string.
func (s *Sketch) AddString(key string) (changed bool) { return s.Add(view.Bytes(key)) }

// AddBatch adds every key and reports whether any raised a register. For a few dozen
// keys or more it is faster than Add, most of all if their lengths vary.
func (s *Sketch) AddBatch(keys [][]byte) (changed bool) { return addBatch(s, keys) }

// AddStringBatch is [Sketch.AddBatch] for strings.
func (s *Sketch) AddStringBatch(keys []string) (changed bool) { return addBatch(s, keys) }

func addBatch[K batchhash.Key](s *Sketch, keys []K) (changed bool) {
	if len(keys) < batchhash.FewKeys {
		for i := range keys {
			if s.Add(batchhash.Bytes(&keys[i])) {
				changed = true
			}
		}
		return changed
	}
	var hashes [batchhash.MaxKeys]uint64
	for run := range slices.Chunk(keys, len(hashes)) {
		batchhash.Murmur(isa.Best, hashes[:], run, murmur.HLLSeed)
		if s.addHashes(hashes[:len(run)]) {
			changed = true
		}
	}
	return changed
}

func (s *Sketch) addHashes(hashes []uint64) (changed bool) {
	for len(hashes) > 0 && s.dense == nil {
		if s.addHashToSparse(hashes[0]) {
			changed = true
		}
		hashes = hashes[1:]
	}
	dense, precision := s.dense, uint8(s.Precision())
	var rises uint32
	for _, h := range hashes {
		rises |= addHashToDense(dense, precision, h)
	}
	return changed || rises != 0
}
