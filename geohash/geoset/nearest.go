package geoset

import (
	"iter"
	"sync"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/heap"
	"github.com/marrow/marrow/internal/prefetch"
)

// A Hit is a key that [Index.Nearest] found.
type Hit[K comparable] struct {
	Key      K
	Point    geohash.Point
	Distance float64 // metres from the centre, as [geohash.Distance] gives them
}

// Nearest yields what [Index.Within] does, nearest first, with ties in no fixed
// order. It works only as far as the loop goes, so for the ten nearest pass +Inf
// and break after ten. Distances never decrease, even if the loop writes.
func (x *Index[K]) Nearest(center geohash.Point, metres float64) (iter.Seq[Hit[K]], error) {
	if err := checkSearch(center, metres); err != nil {
		return nil, err
	}
	return func(yield func(Hit[K]) bool) {
		if x.root != nil {
			search := bestFirst[K]{index: x, writes: x.writes, center: originAt(center), metres: metres, above: havAbove(metres)}
			search.run(yield)
		}
	}, nil
}

// A bestFirst is one pass outward from a centre, with two priority queues. Nodes and
// points wait in the frontier, in order of an approximate haversine. Only a point that
// comes first there is measured exactly. It then waits among the results until nothing
// in the frontier can be nearer.
type bestFirst[K comparable] struct {
	index  *Index[K]
	writes uint64 // of the index, when the search began
	center origin
	metres float64
	above  float64 // havAbove(metres)
	last   float64 // the distance yielded last

	frontier heap.Min[float64, reference] // by haversine
	nodes    []*node[K]                   // that references stand for
	leaves   []contents[K]                // whose points they stand for
	results  heap.Min[float64, result[K]] // by metres
}

// A reference is nodes[index], or a slot of leaves[index]. Holding no pointer
// makes it cheap to move.
type reference struct {
	index uint32
	slot  int32 // wholeNode for a node
}

const wholeNode = -1

// A result is a point whose distance is known, with its key. If many keys share the
// point, it has their subtree instead.
type result[K comparable] struct {
	point   geohash.Point
	key     K
	subtree *node[K]
	above   float64 // havAbove of the distance
}

// A frontierBuffer is the first storage of a frontier. Allocating it would cost a short
// search as much as the rest of its work, so searches share a pool.
type frontierBuffer [4 * leafSize]heap.Item[float64, reference]

var frontierBuffers = sync.Pool{New: func() any { return new(frontierBuffer) }}

func (s *bestFirst[K]) run(yield func(Hit[K]) bool) {
	buffer := frontierBuffers.Get().(*frontierBuffer)
	defer frontierBuffers.Put(buffer)
	s.frontier = buffer[:0]
	s.nodes = make([]*node[K], 0, 64)
	s.expand(s.index.root)
	for len(s.frontier) > 0 || len(s.results) > 0 {
		if !s.resultIsNearest() {
			s.advance()
			continue
		}
		nearest := s.results.Pop()
		if !s.yieldResult(nearest.Value, nearest.Priority, yield) {
			return
		}
	}
}

// resultIsNearest reports whether there is a result that the frontier cannot beat.
func (s *bestFirst[K]) resultIsNearest() bool {
	return len(s.results) > 0 && (len(s.frontier) == 0 || s.results[0].Value.above < s.frontier[0].Priority)
}

// advance takes the first node or point off the frontier.
func (s *bestFirst[K]) advance() {
	first := s.frontier.Pop().Value
	if first.slot == wholeNode {
		s.expand(s.nodes[first.index])
		return
	}
	leaf := &s.leaves[first.index]
	s.measure(result[K]{key: leaf.keys[first.slot], point: leaf.points[first.slot]})
}

// expand puts a node's children or points in the frontier.
func (s *bestFirst[K]) expand(n *node[K]) {
	if p, isPoint := n.box.onlyPoint(); isPoint {
		s.measure(result[K]{subtree: n, point: p})
		return
	}
	if n.isLeaf() {
		prefetch.Slice(n.points)
		prefetch.Slice(n.keys)
		for slot := range n.slots {
			if h := s.center.havTo(n.points[slot]); h <= s.above {
				s.frontier.Push(h, reference{uint32(len(s.leaves)), int32(slot)})
			}
		}
		s.leaves = append(s.leaves, n.contents)
		return
	}
	prefetch.Value(n.low)
	prefetch.Value(n.high)
	for _, child := range [...]*node[K]{n.low, n.high} {
		if h := s.center.leastHavTo(&child.box); h <= s.above {
			s.frontier.Push(h, reference{uint32(len(s.nodes)), wholeNode})
			s.nodes = append(s.nodes, child)
		}
	}
}

func (s *bestFirst[K]) measure(r result[K]) {
	// A slot vacated meanwhile gives NaN, which fails the test.
	if metres := geohash.Distance(s.center.Point, r.point); metres <= s.metres {
		r.above = havAbove(metres)
		s.results.Push(metres, r)
	}
}

// yieldResult yields the key or keys of r, and returns false once yield has.
func (s *bestFirst[K]) yieldResult(r result[K], metres float64, yield func(Hit[K]) bool) bool {
	if metres < s.last {
		return true // the loop has moved it to where the search has been
	}
	s.last = metres
	yieldKey := func(key K, p geohash.Point) bool {
		written := s.index.writes != s.writes
		if written && (p != r.point || !s.index.stillAt(key, p, s.writes)) {
			return true
		}
		return yield(Hit[K]{key, p, metres})
	}
	if r.subtree == nil {
		return yieldKey(r.key, r.point)
	}
	return r.subtree.each(yieldKey)
}

// each calls yield for every point under n, and returns false once yield has.
func (n *node[K]) each(yield func(K, geohash.Point) bool) bool {
	held := *n // yield may change n
	if !held.isLeaf() {
		return held.low.each(yield) && held.high.each(yield)
	}
	for slot := range held.slots {
		if !yield(held.keys[slot], held.points[slot]) {
			return false
		}
	}
	return true
}
