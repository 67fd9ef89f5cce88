//go:build !purego

package intset

import "github.com/marrow/marrow/internal/isa"

// markCommon is markCommonGo, in assembly where both sets have 32-bit members, as
// sets of ids mostly do.
func markCommon[A, B member](set isa.Set, found *marks, a []A, b []B) {
	a32, aFits := any(a).([]int32)
	b32, bFits := any(b).([]int32)
	if !aFits || !bFits || !set.Has(isa.AVX2) {
		markCommonGo(found, a, b)
		return
	}
	i, j := markCommonAVX2(found, a32, b32)

	// One side has fewer than eight members left, so search the other for those.
	if len(a)-i < len(b)-j {
		commonBySearch(a[i:], b[j:], func(k, _ int) { found.set(i + k) })
	} else {
		commonBySearch(b[j:], a[i:], func(_, k int) { found.set(i + k) })
	}
}

// markCommonAVX2 works while both sides have eight members left, and returns where it
// stopped. Any common member that it has not marked is in both a[i:] and b[j:].
//
//go:noescape
func markCommonAVX2(found *marks, a, b []int32) (i, j int)
