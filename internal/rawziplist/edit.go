package rawziplist

import "slices"

// Push appends e. It reports false, and changes nothing, if the list would
// pass [MaxSize].
func (l *List) Push(e Entry) bool {
	if len(e.text) > MaxSize {
		return false
	}
	size := prevWidth(int(l.last)) + bodySize(e)
	if size > MaxSize-len(l.buf) {
		return false
	}
	l.Grow(size)
	l.buf = appendBody(appendPrev(l.buf, int(l.last)), e)
	l.count++
	l.last = uint32(size)
	return true
}

// Splice replaces the remove entries that start at an offset with entries. It
// reports false, and changes nothing, if entries would take the list past
// [MaxSize].
//
// The entry behind the edit has a new predecessor, so its previous-size field
// may change width. That changes its own size, which may change the field of
// the next, and so on:
//
//	before   |1| 250 |1| 250 |1| 20 |1| 7 |
//	after    |1| new, 300 | 5 | 250 | 5 | 250 | 5 | 20 |1| 7 |
//	         '---------------- patch ------------------'
//
// The whole run goes into one patch, so the rest of the list moves once. Fields
// narrow as well as widen, which keeps the bytes those that Push would give.
func (l *List) Splice(at, remove int, entries ...Entry) bool {
	var scratch [320]byte
	patch := scratch[:0]
	end := l.Skip(at, remove)   // the patch replaces buf[at:end]
	prevSize := at - l.Prev(at) // of the entry before the next one to be written

	for _, e := range entries {
		kept := len(l.buf) - (end - at)
		if len(e.text) > MaxSize-len(patch)-kept {
			return false // before copying what cannot fit
		}
		start := len(patch)
		patch = appendPrev(patch, prevSize)
		patch = appendBody(patch, e)
		prevSize = len(patch) - start
	}

	// The cascade: take in each following entry whose field changes width.
	for end < len(l.buf) {
		oldWidth := prevWidth(int(l.buf[end]))
		if oldWidth == prevWidth(prevSize) {
			break
		}
		start, next := len(patch), l.Skip(end, 1)
		patch = appendPrev(patch, prevSize)
		patch = append(patch, l.buf[end+oldWidth:next]...)
		prevSize = len(patch) - start
		end = next
	}
	if len(entries) > 0 && len(patch)-(end-at) > MaxSize-len(l.buf) {
		return false
	}

	// The entry that ends the cascade keeps its size, and gets a new number in its field.
	if end == len(l.buf) {
		l.last = uint32(prevSize)
	} else {
		patch = appendPrev(patch, prevSize)
		end += prevWidth(prevSize)
	}
	l.replace(at, end, patch)
	l.count += uint32(len(entries) - remove)
	return true
}

// replace puts patch in the place of buf[from:to], and gives up a buffer that
// is mostly unused.
func (l *List) replace(from, to int, patch []byte) {
	if growth := len(patch) - (to - from); growth != 0 {
		l.Grow(growth)
		rest := l.buf[to:]
		l.buf = l.buf[:len(l.buf)+growth]
		copy(l.buf[to+growth:], rest)
	}
	copy(l.buf[from:], patch)
	if cap(l.buf)/4 > len(l.buf)+16 {
		l.buf = append([]byte(nil), l.buf...)
	}
}

// Spare returns the bytes by which the list can grow without allocating.
func (l *List) Spare() int { return cap(l.buf) - len(l.buf) }

// Grow makes sure of the capacity for n more bytes.
func (l *List) Grow(n int) {
	if n > l.Spare() {
		l.reallocate(len(l.buf) + n)
	}
}

// largestClass is the allocator's largest size class. Up to there the classes
// lie about an eighth apart, so rounding up to one is geometric growth with no
// memory wasted; append's doubling would waste what packing saves.
const largestClass = 32 << 10

// reallocate moves the list to a buffer of at least size bytes. Past the size
// classes it grows by a quarter, so that pushing takes amortized constant time.
func (l *List) reallocate(size int) {
	if size > largestClass {
		size = max(size, len(l.buf)+min(len(l.buf)/4, MaxSize-len(l.buf)))
	}
	l.buf = append(slices.Grow([]byte(nil), size), l.buf...)
}
