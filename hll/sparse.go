package hll

// An entry is one register of a sparse sketch: its index above its rank, so
// that entries sort by index.
type entry uint32

const entrySize = 4

func newEntry(index uint32, rank uint8) entry { return entry(index<<8 | uint32(rank)) }

func (e entry) index() uint32 { return uint32(e >> 8) }
func (e entry) rank() uint8   { return uint8(e) }

// sparseLimit is the most entries that s keeps. They take at most half the
// dense size, and few enough bytes that moving them for an insert stays cheap.
func (s *Sketch) sparseLimit() int { return min(s.registerCount()/8, 4096) }

func (s *Sketch) raiseSparse(index uint32, rank uint8) (changed bool) {
	i, n := search(s.sparse, index), len(s.sparse)
	switch {
	case i < n && s.sparse[i].index() == index:
		if s.sparse[i].rank() >= rank {
			return false
		}
	case n == s.sparseLimit():
		s.makeDense()
		s.dense[index] = rank
		return true
	default:
		s.resizeSparse(n + 1)
		copy(s.sparse[i+1:], s.sparse[i:])
	}
	s.sparse[i] = newEntry(index, rank)
	return true
}

// search returns how many entries have a lower index. Indexes come from a
// hash, so a branch on them would be mispredicted half the time; the sign of a
// difference stands in for it.
func search(entries []entry, index uint32) int {
	first, i := int32(newEntry(index, 0)), 0
	for n := len(entries); n > 0; n /= 2 {
		below := int((int32(entries[i+n/2]) - first) >> 31)
		i += (n - n/2) & below
	}
	return i
}

// resizeSparse lengthens the list to n entries. It grows by half where append
// would double, because programs keep small sketches by the million.
func (s *Sketch) resizeSparse(n int) {
	if n > cap(s.sparse) {
		capacity := (max(n, cap(s.sparse)*3/2) + 3) &^ 3
		s.sparse = append(make([]entry, 0, min(capacity, s.sparseLimit())), s.sparse...)
	}
	s.sparse = s.sparse[:n]
}

func (s *Sketch) makeDense() {
	if s.dense != nil {
		return
	}
	s.dense = make([]byte, s.registerCount())
	for _, e := range s.sparse {
		s.dense[e.index()] = e.rank()
	}
	s.sparse = nil
}

// mergeSparse merges entries into a sparse s in one pass. n is their unionLen.
func (s *Sketch) mergeSparse(entries []entry, n int) {
	i := len(s.sparse) - 1
	s.resizeSparse(n)
	// Filling from the back overwrites only entries that have already moved.
	for j := len(entries) - 1; j >= 0; {
		n--
		mine, theirs := entry(0), entries[j]
		if i >= 0 {
			mine = s.sparse[i]
		}
		s.sparse[n] = max(mine, theirs)
		if mine.index() >= theirs.index() {
			i--
		}
		if mine.index() <= theirs.index() {
			j--
		}
	}
}

// unionLen counts the indexes that are in a or b.
func unionLen(a, b []entry) int {
	n, i, j := 0, 0, 0
	for ; i < len(a) && j < len(b); n++ {
		x, y := a[i].index(), b[j].index()
		if x <= y {
			i++
		}
		if y <= x {
			j++
		}
	}
	return n + len(a) - i + len(b) - j
}
