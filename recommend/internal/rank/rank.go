// Package rank picks the best few of many users or songs.
package rank

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A Candidate is a user or song with a key by which to rank it. The higher key
// comes first and, between equal keys, the lower id.
type Candidate struct {
	Key float64
	ID  uint32
}

// Round keeps 41 significant bits of a key. Keys that are equal on paper can
// differ in their last bits with the order of a sum, and must still tie.
func Round(key float64) float64 {
	const dropped = 1<<12 - 1
	return math.Float64frombits((math.Float64bits(key) + dropped/2) &^ dropped)
}

// Sort puts the best first.
func Sort(c []Candidate) {
	slices.SortFunc(c, func(a, b Candidate) int {
		if a.ID == b.ID {
			return cmp.Compare(b.Key, a.Key)
		}
		return 1 - 2*before(a, b)
	})
}

// A Top keeps the k best of a stream of candidates. It gathers twice that many and
// then drops the worse half, which costs less than a heap. Reset comes first.
type Top struct {
	// Floor is a key below which no candidate can be among the best, so that the
	// caller need not offer it.
	Floor float64

	k    int
	kept []Candidate
}

// Reset forgets all candidates. k must be positive.
func (t *Top) Reset(k int) { *t = Top{Floor: -math.MaxFloat64, k: k, kept: t.kept[:0]} }

// Offer adds a candidate, whose key it rounds.
func (t *Top) Offer(key float64, id uint32) {
	t.kept = append(t.kept, Candidate{Round(key), id})
	if len(t.kept)/2 >= t.k {
		t.dropWorseHalf()
	}
}

func (t *Top) dropWorseHalf() {
	lowest := math.MaxFloat64
	for _, c := range t.Best() {
		lowest = min(lowest, c.Key)
	}
	t.Floor = lowest - math.Abs(lowest)*1e-11 // a key just below may round up to it
}

// Best returns the k best in no order. The slice lasts until the next call.
func (t *Top) Best() []Candidate {
	if len(t.kept) > t.k {
		quickselect(t.kept, t.k)
		t.kept = t.kept[:t.k]
	}
	return t.kept
}

// quickselect moves the k best candidates to the front.
func quickselect(c []Candidate, k int) {
	from, to := 0, len(c)
	for tries := 4 * bits.Len(uint(len(c))); from < k && k < to; tries-- {
		if tries == 0 { // an input that defeats the pivots
			Sort(c[from:to])
			return
		}
		split := from + partition(c[from:to])
		if split < k {
			from = split + 1
		} else {
			to = split
		}
	}
}

// partition moves a pivot to its sorted place and returns that place.
func partition(c []Candidate) int {
	last := len(c) - 1
	a, b := len(c)/4, len(c)/2
	if before(c[a], c[b]) == before(c[b], c[last]) { // take the median of three
		c[b], c[last] = c[last], c[b]
	} else if before(c[b], c[a]) == before(c[a], c[last]) {
		c[a], c[last] = c[last], c[a]
	}
	// Every candidate is swapped to the split, which moves on only past a better
	// one. That leaves no branch to mispredict.
	pivot, split := c[last], 0
	for i, x := range c[:last] {
		c[i], c[split] = c[split], x
		split += before(x, pivot)
	}
	c[last], c[split] = c[split], pivot
	return split
}

// before is 1 if a ranks before b, else 0.
func before(a, b Candidate) int {
	return oneIf(a.Key > b.Key) | oneIf(a.Key == b.Key)&oneIf(a.ID < b.ID)
}

// oneIf compiles to an instruction that sets a register, with no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
