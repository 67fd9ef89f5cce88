package rank

import "math"

// Unskipped returns the first n picks whose song skip does not refuse. best(k) gives
// the first k of all picks, or fewer if there are no more. skip may be nil, and is
// asked once about a song. It never runs inside best, which may thus hold a lock.
func Unskipped[P any, S comparable](n int, best func(k int) []P, song func(P) S, skip func(S) bool) []P {
	if n <= 0 {
		return nil
	}
	if skip == nil {
		return best(n)
	}
	// A generous first list is nearly always enough. If it is not, rank everything.
	skipped := map[S]bool{}
	for k := 16 * min(n, math.MaxInt/16); ; k = math.MaxInt {
		var kept []P
		picks := best(k)
		for _, pick := range picks {
			s := song(pick)
			if _, asked := skipped[s]; !asked {
				skipped[s] = skip(s)
			}
			if !skipped[s] {
				kept = append(kept, pick)
			}
			if len(kept) == n {
				return kept
			}
		}
		if len(picks) < k {
			return kept
		}
	}
}
