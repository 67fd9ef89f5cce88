// Package keyindex finds entries of the caller's array by the hash of their
// key, so that the keys are stored once and the entries have no gaps between
// them. It is a linearly probed table, at most three quarters full, whose slots
// hold 32 bits of hash and an entry's number.
package keyindex

// An Index maps hashes to entry numbers. The zero Index is empty.
//
// Invariant: no empty slot lies between a slot and its home, the position that its
// hash gives. So a search stops at the first empty slot, and there are no tombstones.
type Index struct {
	slots []uint64 // hash<<32 | entry+1, or 0; a power of two of them
	count int
}

// Len returns the number of entries.
func (x *Index) Len() int { return x.count }

// Next returns an entry that has the hash, or -1 if there are no more. Start
// with from = hash, and go on with from = next.
func (x *Index) Next(hash, from uint32) (entry int, next uint32) {
	if x.count == 0 {
		return -1, 0
	}
	mask := uint32(len(x.slots) - 1)
	for i := from; ; i++ {
		slot := x.slots[i&mask]
		if slot == 0 || uint32(slot>>32) == hash {
			return int(uint32(slot)) - 1, i + 1 // an empty slot gives -1
		}
	}
}

// Add records an entry that is not yet in the index.
func (x *Index) Add(hash uint32, entry int) {
	if x.count >= len(x.slots)/4*3 {
		old := x.slots
		x.slots = make([]uint64, max(8, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				x.place(slot)
			}
		}
	}
	x.place(slotOf(hash, entry))
	x.count++
}

// Delete removes an entry, which must have been added with this hash.
func (x *Index) Delete(hash uint32, entry int) {
	mask := uint32(len(x.slots) - 1)
	gap := hash & mask
	for x.slots[gap] != slotOf(hash, entry) {
		if x.slots[gap] == 0 {
			panic("keyindex: no such entry")
		}
		gap = (gap + 1) & mask
	}
	// Backward shift: a later slot of the run moves into the gap if the gap lies
	// between that slot and its home.
	for i := (gap + 1) & mask; x.slots[i] != 0; i = (i + 1) & mask {
		if home := uint32(x.slots[i] >> 32); (i-home)&mask >= (i-gap)&mask {
			x.slots[gap] = x.slots[i]
			gap = i
		}
	}
	x.slots[gap] = 0
	x.count--
}

func slotOf(hash uint32, entry int) uint64 { return uint64(hash)<<32 | uint64(entry+1) }

func (x *Index) place(slot uint64) {
	mask := uint32(len(x.slots) - 1)
	i := uint32(slot>>32) & mask
	for x.slots[i] != 0 {
		i = (i + 1) & mask
	}
	x.slots[i] = slot
}
