package intset

import (
	"encoding/binary"
	"math/bits"

	"github.com/marrow/marrow/internal/isa"
)

// From this ratio of sizes on, searching the larger set beats reading it all.
const unlikeSizes = 8

// common calls visit(i) in ascending order for each a[i] that is also in b.
func common[A, B member](a []A, b []B, visit func(i int)) {
	switch {
	case len(a) <= len(b)/unlikeSizes || len(a) <= groupSize:
		commonBySearch(a, b, func(i, _ int) { visit(i) })
	case len(b) <= len(a)/unlikeSizes:
		commonBySearch(b, a, func(_, i int) { visit(i) })
	default:
		commonByScan(isa.Best, a, b, visit)
	}
}

// Searches run this many at a time, so that their loads overlap.
const groupSize = 8

// commonBySearch calls visit for each pair with small[i] == large[j].
func commonBySearch[A, B member](small []A, large []B, visit func(i, j int)) {
	if len(large) == 0 {
		return
	}
	for from := 0; from < len(small); from += groupSize {
		group := small[from:min(from+groupSize, len(small))]
		var at [groupSize]int
		for n := len(large); n > 1; n -= n >> 1 {
			half := n >> 1
			for k, v := range group {
				at[k] += half & -below(large[at[k]+half], int64(v))
			}
		}
		for k, v := range group {
			j := at[k] + below(large[at[k]], int64(v))
			if j < len(large) && int64(large[j]) == int64(v) {
				visit(from+k, j)
			}
		}
	}
}

// window is how many members of a commonByScan takes at a time. So many leave at
// most one bit in 64 of a filter set.
const window = 1024

// marks has one bit for each member of a window, the lowest bit first.
type marks [window / 8]byte

func (m *marks) set(i int) { m[i/8] |= 1 << (i % 8) }

// commonByScan reads both sets from end to end. A plain merge would mispredict a
// branch, or wait for a load, at every step. So it takes a window of a and the
// members of b up to the window's last, and has a kernel mark those in both.
func commonByScan[A, B member](set isa.Set, a []A, b []B, visit func(i int)) {
	for from := 0; from < len(a) && len(b) > 0; from += window {
		part := a[from:min(from+window, len(a))]
		end, present := search(b, int64(part[len(part)-1]))
		if present {
			end++
		}
		var found marks
		markCommon(set, &found, part, b[:end])
		for first := 0; first < len(part); first += 64 {
			for word := binary.LittleEndian.Uint64(found[first/8:]); word != 0; word &= word - 1 {
				visit(from + first + bits.TrailingZeros64(word))
			}
		}
		b = b[end:]
	}
}

// markCommonGo marks each member of a that is in b. a is a window at most, and no
// member of b is above its last.
func markCommonGo[A, B member](found *marks, a []A, b []B) {
	// Where a fills much of its range, so many of b are in it that a filter saves nothing.
	const denseGap = 8
	if span := uint64(a[len(a)-1]) - uint64(a[0]); span < denseGap*uint64(len(a)) {
		markByMerge(found, a, b)
	} else {
		markByFilter(found, a, b)
	}
}

// markByMerge is a merge with no branch that depends on the members.
func markByMerge[A, B member](found *marks, a []A, b []B) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		x, y := int64(a[i]), int64(b[j])
		stepA, stepB := 1-below(y, x), 1-below(x, y)
		found[uint(i)%window/8] |= byte(stepA&stepB) << (uint(i) % 8)
		i += stepA
		j += stepB
	}
}

// markByFilter puts a in a Bloom filter of one hash, and looks only for those members
// of b that pass.
func markByFilter[A, B member](found *marks, a []A, b []B) {
	var f filter
	addAll(&f, a)
	i := 0
	for j := nextCandidate(&f, b, 0); j < len(b); j = nextCandidate(&f, b, j+1) {
		v := int64(b[j])
		for i+8 < len(a) && int64(a[i+8]) <= v {
			i += 8
		}
		for int64(a[i]) < v {
			i++
		}
		if int64(a[i]) == v {
			found.set(i)
		}
	}
}

// A filter has one bit for each 16-bit hash.
type filter [1 << 16 / 64]uint64

// slot multiplies by 2^64 over the golden ratio, which spreads values that
// share their low bits.
func slot(v int64) uint64 { return uint64(v) * 0x9e3779b97f4a7c15 >> 48 }

func addAll[T member](f *filter, values []T) {
	for _, v := range values {
		h := slot(int64(v))
		f[h/64] |= 1 << (h % 64)
	}
}

// nextCandidate returns the first index from i on whose value f may hold, or
// len(values).
func nextCandidate[T member](f *filter, values []T, i int) int {
	for ; uint(i) < uint(len(values)); i++ {
		if h := slot(int64(values[i])); f[h/64]&(1<<(h%64)) != 0 {
			break
		}
	}
	return i
}
