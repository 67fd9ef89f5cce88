package matrix

import (
	"math"
	"slices"
)

// An Accumulator adds up sparse vectors: it is a table of sums by id, and a list of
// the ids in use, so that reading or clearing it costs no more than filling it did
// (the "sparse accumulator" of Gilbert, Moler and Schreiber, 1992).
//
// Invariants:
//   - ids lists, once each, the ids whose sum does not have the bits of unused.
//   - ids has capacity for one more than len(sums).
type Accumulator struct {
	sums []float64
	ids  []uint32
}

// unused is negative zero. It adds like 0, but no sum of non-zero terms gives it, so
// terms that cancel still leave a trace.
const unused = 1 << 63

// Grow makes ids below n valid.
func (a *Accumulator) Grow(n int) {
	for len(a.sums) < n {
		a.sums = append(a.sums, math.Float64frombits(unused))
	}
	a.ids = slices.Grow(a.ids, len(a.sums)+1-len(a.ids))
}

// IDs returns the ids to which something was added.
func (a *Accumulator) IDs() []uint32 { return a.ids }

// Sum returns the total of id.
func (a *Accumulator) Sum(id uint32) float64 { return a.sums[id] }

// Has reports whether id is among [Accumulator.IDs].
func (a *Accumulator) Has(id uint32) bool { return math.Float64bits(a.sums[id]) != unused }

// Zero takes back all that was added to id.
func (a *Accumulator) Zero(id uint32) {
	if a.Has(id) {
		a.sums[id] = 0
	}
}

// Clear empties the accumulator and keeps its memory.
func (a *Accumulator) Clear() {
	for _, id := range a.ids {
		a.sums[id] = math.Float64frombits(unused)
	}
	a.ids = a.ids[:0]
}

// Add adds a value, which must not be 0, to the total of id.
func (a *Accumulator) Add(id uint32, value float64) {
	// Whether an id is new cannot be predicted. So it is always written behind the
	// list, which grows over it only if it is.
	n := len(a.ids)
	a.ids[:n+1][n] = id
	a.ids = a.ids[:n+oneIf(math.Float64bits(a.sums[id]) == unused)]
	a.sums[id] += value
}

// A Term is some entries, and a factor other than 0 for their scores.
type Term struct {
	Entries []Entry
	Factor  float64
}

// AddTerms is [Accumulator.Add] for every entry of the terms. It is the inner loop
// of every search.
func (a *Accumulator) AddTerms(terms []Term) {
	entries := 0
	for _, t := range terms {
		entries += len(t.Entries)
	}
	ids := a.ids[:cap(a.ids)]
	n := len(a.ids)
	if entries < len(a.sums) {
		for _, t := range terms {
			n = addAndList(a.sums, t, ids, n)
		}
		a.ids = ids[:n]
		return
	}
	// With more entries than ids, it is cheaper to find the ids in use afterwards.
	for _, t := range terms {
		add(a.sums, t)
	}
	n = 0
	for id, sum := range a.sums {
		ids[n] = uint32(id)
		n += oneIf(math.Float64bits(sum) != unused)
	}
	a.ids = ids[:n]
}

// Inlined, the two loops below run short of registers.

//go:noinline
func add(sums []float64, t Term) {
	for _, e := range t.Entries {
		sums[e.ID()] += t.Factor * e.Value()
	}
}

//go:noinline
func addAndList(sums []float64, t Term, ids []uint32, n int) int {
	for _, e := range t.Entries {
		sum := sums[e.ID()]
		ids[n] = e.ID()
		n += oneIf(math.Float64bits(sum) == unused)
		sums[e.ID()] = sum + t.Factor*e.Value()
	}
	return n
}
