package geoset

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/prefetch"
)

// Within yields, in no fixed order, the keys and points whose
// [geohash.Distance] from center is at most metres, which may be +Inf. A centre
// that is not valid, or a radius that is negative or NaN, is [ErrInvalid].
// [Index] says what a write inside the loop does.
func (x *Index[K]) Within(center geohash.Point, metres float64) (iter.Seq2[K, geohash.Point], error) {
	if err := checkSearch(center, metres); err != nil {
		return nil, err
	}
	return x.inside(newCircle(center, metres)), nil
}

// WithinBox is [Index.Within] for a box of width by height metres around center,
// under the rule of GEOSEARCH BYBOX. A point is inside if it is at most height/2
// from the centre's latitude, and at most width/2 from where the centre's
// meridian meets its own latitude. For what a map shows, use [Index.WithinBounds].
func (x *Index[K]) WithinBox(center geohash.Point, width, height float64) (iter.Seq2[K, geohash.Point], error) {
	if err := checkSearch(center, width, height); err != nil {
		return nil, err
	}
	return x.inside(newRectangle(center, width, height)), nil
}

// WithinBounds is [Index.Within] for the points between two corners, edges included,
// such as those of a map's viewport. If southWest's longitude is greater than
// northEast's, the bounds cross longitude 180. For every longitude, pass -180 and 180.
// A corner that is not valid, or a south edge north of the north edge, is [ErrInvalid].
func (x *Index[K]) WithinBounds(southWest, northEast geohash.Point) (iter.Seq2[K, geohash.Point], error) {
	switch {
	case !southWest.Valid():
		return nil, invalidPoint(southWest)
	case !northEast.Valid():
		return nil, invalidPoint(northEast)
	case southWest.Lat > northEast.Lat:
		return nil, fmt.Errorf("%w: the south edge, %v, is north of the north edge, %v", ErrInvalid, southWest.Lat, northEast.Lat)
	}
	v := &viewport{southWest.Lat, northEast.Lat, southWest.Lon, northEast.Lon}
	return x.inside(v, v.bounds()), nil
}

func (x *Index[K]) inside(s shape, bounds box) iter.Seq2[K, geohash.Point] {
	return func(yield func(K, geohash.Point) bool) {
		if x.root == nil {
			return
		}
		search := rangeSearch[K]{index: x, writes: x.writes, shape: s, bounds: bounds}
		search.run(yield)
	}
}

// A rangeSearch is one pass over the points in a shape. It would spend most of its time
// waiting for memory, so it asks for everything some steps before it is needed. A node
// goes from the stack of a depth-first search into a short queue, and is fetched while
// it waits there. A leaf's points are fetched while the leaf before it is yielded.
type rangeSearch[K comparable] struct {
	index  *Index[K]
	writes uint64 // of the index, when the search began
	shape  shape
	bounds box // around the shape

	pending contents[K] // of the leaf to yield next
	covered coverage    // of that leaf
}

// A subtree is one to visit, of which the shape is known to cover some or the whole.
type subtree[K comparable] struct {
	root    *node[K]
	covered coverage
}

const queueSize = 8

func (s *rangeSearch[K]) run(yield func(K, geohash.Point) bool) {
	stack := make([]subtree[K], 0, 32)
	var queue [queueSize]subtree[K] // a ring, from head up to tail
	var head, tail uint
	queue[0] = subtree[K]{s.index.root.narrow(&s.bounds), some}
	tail++
	for head < tail {
		n, covered := queue[head%queueSize].root, queue[head%queueSize].covered
		head++
		if covered == some {
			covered = s.covers(&n.box)
		}
		if covered != none && !n.isLeaf() {
			stack = s.pushChildren(stack, n, covered)
		}
		for len(stack) > 0 && tail-head < queueSize {
			next := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			prefetch.Value(next.root)
			queue[tail%queueSize] = next
			tail++
		}
		if covered != none && n.isLeaf() && !s.takeLeaf(n.contents, covered, yield) {
			return
		}
	}
	s.yieldPending(yield)
}

// pushChildren adds those children of a branch whose side of the cut the bounds reach.
// The other need not even be fetched.
func (s *rangeSearch[K]) pushChildren(stack []subtree[K], n *node[K], covered coverage) []subtree[K] {
	low, high := n.cut.sidesOf(&s.bounds)
	if high {
		stack = append(stack, subtree[K]{n.high, covered})
	}
	if low {
		stack = append(stack, subtree[K]{n.low, covered})
	}
	return stack
}

// takeLeaf yields the pending leaf and puts another in its place. It returns false once
// yield has.
func (s *rangeSearch[K]) takeLeaf(leaf contents[K], covered coverage, yield func(K, geohash.Point) bool) bool {
	prefetch.Slice(leaf.points)
	prefetch.Slice(leaf.keys)
	more := s.yieldPending(yield)
	s.pending = leaf
	s.covered = covered
	return more
}

// yieldPending yields the matches of the pending leaf, 64 slots at a time, and returns
// false once yield has.
func (s *rangeSearch[K]) yieldPending(yield func(K, geohash.Point) bool) bool {
	for i, found := range s.pending.used {
		if found == 0 {
			continue
		}
		points, keys := s.pending.points[64*i:], s.pending.keys[64*i:]
		if s.covered == some {
			found &= s.shape.match(points[:min(64, len(points))])
		}
		if s.index.writes == s.writes {
			rest, more := yieldUntilWrite(found, points, keys, &s.index.writes, yield)
			if !more {
				return false
			}
			found = rest
		}
		if found != 0 && !s.yieldChecked(found, points, keys, yield) {
			return false
		}
	}
	return true
}

// yieldUntilWrite yields the found slots for as long as they need no checking,
// and returns the rest. It is apart because every variable around a call must be
// loaded again after it.
//
//go:noinline
func yieldUntilWrite[K any](found uint64, points []geohash.Point, keys []K, writes *uint64, yield func(K, geohash.Point) bool) (rest uint64, more bool) {
	keys = keys[:len(points)]
	before := *writes
	for found != 0 && *writes == before {
		slot := bits.TrailingZeros64(found)
		found &= found - 1
		if !yield(keys[slot], points[slot]) {
			return 0, false
		}
	}
	return found, true
}

// yieldChecked yields the found slots once the loop has written, when each may have
// been vacated, moved or filled again.
func (s *rangeSearch[K]) yieldChecked(found uint64, points []geohash.Point, keys []K, yield func(K, geohash.Point) bool) bool {
	for ; found != 0; found &= found - 1 {
		slot := bits.TrailingZeros64(found)
		key, p := keys[slot], points[slot]
		if !s.index.stillAt(key, p, s.writes) || !s.shape.holds(p) {
			continue
		}
		if !yield(key, p) {
			return false
		}
	}
	return true
}

// covers judges a box that is one point exactly, however many keys it has and however
// close to the edge it lies.
func (s *rangeSearch[K]) covers(b *box) coverage {
	p, isPoint := b.onlyPoint()
	switch {
	case !isPoint:
		return s.shape.covers(b)
	case s.shape.holds(p):
		return whole
	}
	return none
}

// narrow descends for as long as b lies on one side of a cut.
func (n *node[K]) narrow(b *box) *node[K] {
	for {
		low, high := n.cut.sidesOf(b)
		switch {
		case !high:
			n = n.low
		case !low:
			n = n.high
		default:
			return n
		}
	}
}
