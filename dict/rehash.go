package dict

import "math/bits"

// How many chains one write splits or joins. A join hashes nothing and finds
// its chain nearly empty, so it is much the cheaper.
const (
	splitsPerWrite = 4
	joinsPerWrite  = 16
)

// A shape says which chain holds which hashes. With five chains the mask is 111:
//
//	chain           0     1     2     3     4
//	hash ends in   000    01    10    11   100
//
// The next split makes chain 5 (101) out of chain 1 and leaves it 001.
type shape[K any] struct {
	chains int
	mask   uint64 // the fewest low bits that tell all chains apart
}

func shapeOf[K any](chains int) shape[K] { return shape[K]{chains, 1<<bits.Len(uint(chains-1)) - 1} }

func (s shape[K]) chainOf(hash uint64) int {
	// A chain that is not there yet is still part of its parent. While the table
	// is between two sizes a branch on that could not be predicted.
	i := int(hash & s.mask)
	there := (i - s.chains) >> (bits.UintSize - 1) // all ones or none
	return i & (int(s.mask>>1) | there)
}

// maskOf returns the low bits that all hashes in a chain share.
func (s shape[K]) maskOf(chain int) uint64 {
	// The top bit counts only if the chain that differs in that bit is there too.
	if top := s.mask ^ s.mask>>1; uint64(chain)|top >= uint64(s.chains) {
		return s.mask >> 1
	}
	return s.mask
}

// parentOf returns the chain from which another was split: the same number
// without its top bit.
func parentOf(chain int) int { return chain &^ (1 << (bits.Len(uint(chain)) - 1)) }

// chainsFor returns the least power of two of chains that has n slots.
func chainsFor(n int) int { return 1 << bits.Len(uint(max(n-1, 0)/slots)) }

// rehash takes a few steps towards the target size. At most one of its two
// loops runs.
func (m *Map[K, V]) rehash() {
	for range min(m.target-m.shape.chains, splitsPerWrite) {
		m.split()
	}
	for range min(m.shape.chains-m.target, joinsPerWrite) {
		m.join()
	}
}

// split adds a chain and deals its parent's entries out between the two.
func (m *Map[K, V]) split() {
	var entryBuf [2 * slots]entry[K, V]
	var hashBuf [2 * slots]uint64
	entries, hashes := entryBuf[:0], hashBuf[:0]

	// Take all entries out of the parent, and hash them.
	parent := parentOf(m.shape.chains)
	head := m.heads.at(parent)
	for b := head; b != nil; b = m.next(b) {
		entries = append(entries, b.entries[:b.tags.len()]...)
	}
	if m.hasher.ReadsStrings() {
		for i := range entries {
			m.hasher.Prefetch(entries[i].key)
		}
	}
	for i := range entries {
		hashes = append(hashes, m.hasher.Sum(entries[i].key))
	}
	for head.next != 0 {
		m.unlinkAfter(head)
	}
	*head = bucket[K, V]{}

	added := m.heads.push()
	m.shape = shapeOf[K](m.shape.chains + 1)
	// The mask's top bit picks the half, without a branch that would fail one
	// time in two.
	halves := [2]*bucket[K, V]{m.heads.at(parent), added} // push may have moved head
	top := uint(bits.Len64(m.shape.mask)-1) & 63
	for i, h := range hashes {
		if b := halves[h>>top&1]; b.tags.len() < slots {
			b.fill(b.tags.len(), tagOf(h), entries[i])
		} else {
			m.add(m.shape.chainOf(h), tagOf(h), entries[i])
		}
	}
}

// join moves the entries of the last chain back to its parent.
func (m *Map[K, V]) join() {
	last := m.shape.chains - 1
	head := m.heads.at(last)
	m.addAll(parentOf(last), head)
	for head.next != 0 {
		b := *m.next(head) // a copy, since adding moves overflow buckets
		m.unlinkAfter(head)
		m.addAll(parentOf(last), &b)
	}
	m.heads.pop()
	m.shape = shapeOf[K](last)
}

// addAll appends the entries of a bucket to a chain.
func (m *Map[K, V]) addAll(chain int, b *bucket[K, V]) {
	for slot := range b.tags.len() {
		m.add(chain, b.tags.at(slot), b.entries[slot])
	}
}
