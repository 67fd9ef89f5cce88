// Package nearest finds the nearest users and songs in a [matrix.Matrix].
//
// Both metrics follow from the dot product x·y and the squared lengths:
//
//	Plain       d² = |x|² + |y|² - 2 x·y
//	Normalized  d² = 2 - 2 x·y / (|x| |y|)
//
// Only shared entries add to x·y. So a search from a user reads just the columns of
// that user's songs, and a search from a song just the rows of its listeners. It ranks
// by a key that needs no square root.
//
// search.go is that search. users.go and songs.go apply it to each side, with what
// an [Index] caches for that side.
package nearest

import (
	"math"
	"slices"
	"sync"

	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/rank"
)

// A Metric is a way to measure distance.
type Metric int

// The metrics have the values of package recommend's.
const (
	Normalized Metric = iota
	Plain
)

// key is higher for a nearer pair: -d², or the cosine squared with its sign.
func (m Metric) key(dot, square1, square2 float64) float64 {
	if m == Plain {
		return 2*dot - square1 - square2
	}
	return dot * math.Abs(dot) / (square1 * square2)
}

// dotOfKey undoes key, for a pair whose dot product is a positive whole number.
func (m Metric) dotOfKey(key, square1, square2 float64) float64 {
	if m == Plain {
		return math.Round((key + square1 + square2) / 2)
	}
	return math.Round(math.Sqrt(key * square1 * square2))
}

func (m Metric) distance(key float64) float64 {
	if m == Plain {
		return math.Sqrt(math.Round(math.Abs(key)))
	}
	cosine := math.Copysign(math.Sqrt(math.Abs(key)), key)
	return math.Sqrt(max(0, 2-2*cosine))
}

// A weighting returns the squared weight of the entries with that id.
type weighting func(id uint32) float64

func unweighted(uint32) float64 { return 1 }

// dot returns a·b, in time that grows with the shorter of the two.
func (weight weighting) dot(a, b *matrix.Vector) (dot float64) {
	if a.Len() > b.Len() {
		a, b = b, a
	}
	for e := range a.All() {
		if score := b.Get(e.ID()); score != 0 {
			dot += e.Value() * weight(e.ID()) * float64(score)
		}
	}
	return dot
}

// square returns |v|².
func (weight weighting) square(v *matrix.Vector) (square float64) {
	for e := range v.All() {
		square += e.Value() * weight(e.ID()) * e.Value()
	}
	return square
}

// keysFrom returns a function that gives the exact key between a and another vector. It
// reads all of a only once, as that may be an outlier.
func (m Metric) keysFrom(a *matrix.Vector, weight weighting) func(b *matrix.Vector) float64 {
	square := weight.square(a)
	return func(b *matrix.Vector) float64 { return rank.Round(m.key(weight.dot(a, b), square, weight.square(b))) }
}

// A space is one side of the matrix as a search sees it.
type space struct {
	metric   Metric
	vectors  []matrix.Vector
	squares  []float64       // their squared lengths, with the weights applied
	crossing []matrix.Vector // the opposite side
	weights  []float64       // squared, of each crossing vector; nil means 1

	maxCrossingLen int  // longer crossing vectors are left out
	alikeOnly      bool // a neighbour needs a positive dot product, not just a shared entry
}

// A searcher is the working memory of one search.
type searcher struct {
	terms []matrix.Term
	dots  matrix.Accumulator
	top   rank.Top
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

// search calls use with the k nearest other vectors to vector id, in no order.
func (sp *space) search(id uint32, k int, use func([]rank.Candidate)) {
	w := searchers.Get().(*searcher)

	// Listing the crossing blocks first lets the cache misses on the way to them overlap.
	w.terms = w.terms[:0]
	for e := range sp.vectors[id].All() {
		crossing := &sp.crossing[e.ID()]
		if crossing.Len() > sp.maxCrossingLen {
			continue
		}
		factor := e.Value()
		if sp.weights != nil {
			factor *= sp.weights[e.ID()]
		}
		for _, block := range crossing.Blocks() {
			w.terms = append(w.terms, matrix.Term{Entries: block, Factor: factor})
		}
	}
	w.dots.Grow(len(sp.vectors))
	w.dots.AddTerms(w.terms)
	clear(w.terms) // or the pool would keep the matrix's blocks alive

	w.top.Reset(k)
	square := sp.squares[id]
	for _, other := range w.dots.IDs() {
		dot := w.dots.Sum(other)
		key := sp.metric.key(dot, square, sp.squares[other])
		if key >= w.top.Floor && other != id && (dot > 0 || !sp.alikeOnly) {
			w.top.Offer(key, other)
		}
	}
	w.dots.Clear()
	use(w.top.Best())
	searchers.Put(w)
}

// A Neighbor is a user or a song, and how far it is from another.
type Neighbor struct {
	Distance float64
	ID       uint32

	recheckAt uint32 // for a cached link: see [Index.Links]
}

// appendNeighbors appends the candidates, with their keys turned into distances.
func (sp *space) appendNeighbors(dst []Neighbor, candidates []rank.Candidate) []Neighbor {
	dst = slices.Grow(dst, len(candidates))
	for _, c := range candidates {
		dst = append(dst, Neighbor{Distance: sp.metric.distance(c.Key), ID: c.ID})
	}
	return dst
}
