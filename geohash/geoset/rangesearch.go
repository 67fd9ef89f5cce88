package geoset

import (
	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/prefetch"
)

// A rangeSearch is one pass over the leaves that reach into a shape. It would spend most
// of its time waiting for memory, so it asks for everything some steps before it is needed.
// A node goes from the stack of a depth-first search into a short queue, and is fetched
// while it waits there. A leaf's points are fetched while the leaf before it is yielded.
type rangeSearch[K comparable] struct {
	index  *Index[K]
	writes uint64 // of the index, when the search began
	shape  shape
	bounds box // around the shape

	stack      []subtree[K]
	queue      [queueSize]subtree[K] // a ring, from head up to tail
	head, tail uint

	current contents[K] // of the leaf to yield; only the slots that match count as used
	next    contents[K] // of the leaf after it
	covered coverage    // of next; none if there is no such leaf
}

// A subtree is one to visit, of which the shape is known to cover some or the whole.
type subtree[K comparable] struct {
	root    *node[K]
	covered coverage
}

const queueSize = 8

// start finds the first leaf.
func (s *rangeSearch[K]) start() {
	if root := s.index.root; root != nil {
		s.queue[0] = subtree[K]{root.subtreeFor(&s.bounds), some}
		s.tail++
	}
	s.findNext()
}

// advance makes the next leaf the current one, and reports whether there was one.
func (s *rangeSearch[K]) advance() bool {
	covered := s.covered
	if covered == none {
		return false
	}
	s.current = s.next
	s.findNext()
	if covered == some {
		points := s.current.points
		for first := 0; first < len(points); first += 64 {
			s.current.used[first/64] &= s.shape.match(points[first:min(first+64, len(points))])
		}
	}
	return true
}

// findNext walks on to a leaf that reaches into the shape, and asks for its points.
func (s *rangeSearch[K]) findNext() {
	for s.head < s.tail {
		t := s.queue[s.head%queueSize]
		s.head++
		if t.covered == some {
			t.covered = s.covers(&t.root.box)
		}
		if t.covered != none && !t.root.isLeaf() {
			s.pushChildren(t)
		}
		for len(s.stack) > 0 && s.tail-s.head < queueSize {
			s.enqueue(s.stack[len(s.stack)-1])
			s.stack = s.stack[:len(s.stack)-1]
		}
		if t.covered != none && t.root.isLeaf() {
			s.next = t.root.contents
			s.covered = t.covered
			prefetch.Slice(s.next.points)
			prefetch.Slice(s.next.keys)
			return
		}
	}
	s.covered = none
}

// pushChildren adds those children of a branch whose side of the cut the bounds reach.
// The other need not even be fetched.
func (s *rangeSearch[K]) pushChildren(t subtree[K]) {
	low, high := t.root.cut.sidesOf(&s.bounds)
	if high {
		s.push(subtree[K]{t.root.high, t.covered})
	}
	if low {
		s.push(subtree[K]{t.root.low, t.covered})
	}
}

// push passes the stack by while the queue is not full, so a small search allocates none.
func (s *rangeSearch[K]) push(t subtree[K]) {
	if s.tail-s.head < queueSize {
		s.enqueue(t)
		return
	}
	if s.stack == nil {
		s.stack = make([]subtree[K], 0, 32)
	}
	s.stack = append(s.stack, t)
}

func (s *rangeSearch[K]) enqueue(t subtree[K]) {
	prefetch.Value(t.root)
	s.queue[s.tail%queueSize] = t
	s.tail++
}

// stillMatches checks a slot once the loop has written, when it may have been vacated,
// moved or filled again.
func (s *rangeSearch[K]) stillMatches(key K, p geohash.Point) bool {
	return s.index.stillAt(key, p, s.writes) && s.shape.holds(p)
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

// subtreeFor returns the subtree that has all of the points in b. It descends for as long
// as b lies on one side of a cut.
func (n *node[K]) subtreeFor(b *box) *node[K] {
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
