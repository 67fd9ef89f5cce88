package quicklist

import "github.com/marrow/marrow/internal/rawziplist"

// A ring is the large form.
//
// Invariants, between writes:
//   - No node is empty, and no two neighbouring ziplists would fit in half a node.
//     So the number of nodes stays in proportion to the bytes held.
//   - count is the number of elements in all the nodes.
//   - finger is nil, or a node of the ring with fingerStart elements before it.
type ring struct {
	head  *node // head.prev is the tail
	count int

	// The finger is a node next to the last edit by position. Without it, a loop
	// that edits as it goes would walk from an end at each step, in quadratic time.
	finger      *node
	fingerStart int
}

func (r *ring) tail() *node {
	if r.head == nil {
		return nil
	}
	return r.head.prev
}

// after returns the node that follows n, or nil for the tail.
func (r *ring) after(n *node) *node {
	if n.next == r.head {
		return nil
	}
	return n.next
}

// before returns the node that precedes n, or nil for the head.
func (r *ring) before(n *node) *node {
	if n == r.head {
		return nil
	}
	return n.prev
}

// link puts n behind left, or first if left is nil.
func (r *ring) link(left, n *node) {
	if r.head == nil {
		r.head = n
		n.prev, n.next = n, n
		return
	}
	if left == nil { // in a ring, first is behind the tail too
		left = r.tail()
		r.head = n
	}
	right := left.next
	n.prev, n.next = left, right
	left.next, right.prev = n, n
}

func (r *ring) unlink(n *node) {
	if n == r.head {
		r.head = r.after(n)
	}
	n.prev.next = n.next
	n.next.prev = n.prev
}

// locate returns the node that holds element i, and the index within it.
func (r *ring) locate(i int) (*node, int) {
	// Start at the nearest node whose position is known. The head is also at
	// position count, since the ring closes there.
	n, start := r.head, 0
	if i > r.count/2 {
		start = r.count
	}
	if r.finger != nil && distance(i, r.fingerStart) < distance(i, start) {
		n, start = r.finger, r.fingerStart
	}
	for i < start {
		n = n.prev
		start -= n.len()
	}
	for i >= start+n.len() {
		start += n.len()
		n = n.next
	}
	return n, i - start
}

func distance(a, b int) int { return max(a-b, b-a) }

// locateForEdit is locate, and moves the finger to the node before the one found.
// An edit never unlinks that node or changes its position: nodes join leftward.
func (r *ring) locateForEdit(i int) (*node, int) {
	n, index := r.locate(i)
	r.finger = r.before(n)
	if r.finger != nil {
		r.fingerStart = i - index - r.finger.len()
	}
	return n, index
}

// index returns the position of the first element equal to value.
func (r *ring) index(value string) (int, bool) {
	passed := 0
	for n := r.head; n != nil; n = r.after(n) {
		if n.bare != "" && n.bare == value {
			return passed, true
		}
		if _, i, ok := n.entries.Find(value); ok {
			return passed + i, true
		}
		passed += n.len()
	}
	return 0, false
}

func (r *ring) pushBack(value string) { r.insertBetween(r.tail(), nil, value) }

// insertBetween adds value where two neighbours meet. Either is nil at an end.
func (r *ring) insertBetween(left, right *node, value string) {
	r.count++
	switch {
	case left.fits(value):
		left.add(left.entries.End(), value)
	case right.fits(value):
		right.add(0, value)
	case len(value) > maxEntry:
		r.link(left, &node{bare: value})
	default:
		n := new(node)
		n.add(0, value)
		r.link(left, n)
	}
}

// insert puts value before element i, or at the end if i is count.
func (r *ring) insert(i int, value string) {
	if i == r.count {
		r.pushBack(value)
		return
	}
	n, index := r.locateForEdit(i)
	switch {
	case index == 0:
		r.insertBetween(r.before(n), n, value)
	case n.fits(value):
		n.add(n.entries.Offset(index), value)
		r.count++
	default:
		// Split the node there. Either half may be small enough to join its other
		// neighbour.
		right := n.split(index)
		r.link(n, right)
		r.insertBetween(n, right, value)
		r.join(right, r.after(right))
		r.join(r.before(n), n)
	}
}

// set replaces element i: in its node if value fits there.
func (r *ring) set(i int, value string) {
	n, index := r.locateForEdit(i)
	if n.bare == "" && len(value) <= maxEntry {
		at := n.entries.Offset(index)
		oldSize := n.entries.Skip(at, 1) - at
		if n.entries.End()-oldSize+len(value)+rawziplist.MaxOverhead <= nodeSize {
			n.entries.Splice(at, 1, rawziplist.Of(value))
			r.compact(n, 1)
			return
		}
	}
	r.delete(i, 1)
	r.insert(i, value)
}

// pop removes the element at an offset of the first or last node.
func (r *ring) pop(n *node, at int) {
	r.finger = nil
	r.cut(n, at, 1)
	r.compact(n, 1)
}

// cut takes count elements out of n, from an offset on. The caller compacts.
func (r *ring) cut(n *node, at, count int) {
	r.count -= count
	if count == n.len() {
		n.entries, n.bare = rawziplist.List{}, ""
	} else {
		n.entries.Splice(at, count)
	}
}

// delete removes count elements from position from on.
func (r *ring) delete(from, count int) {
	first, index := r.locateForEdit(from)
	nodes := 0
	for n := first; count > 0; n = n.next {
		part := min(count, n.len()-index)
		r.cut(n, n.entries.Offset(index), part)
		count -= part
		index = 0
		nodes++
	}
	r.compact(first, nodes)
}

// remove removes up to limit elements equal to value, the first or the last ones,
// and returns how many.
func (r *ring) remove(value string, limit int, backward bool) (removed int) {
	r.finger = nil
	n, step := r.head, r.after
	if backward {
		n, step = r.tail(), r.before
	}
	leftmost, visited := r.head, 0
	for ; n != nil && removed < limit; n = step(n) {
		removed += n.remove(value, limit-removed, backward)
		visited++
		if backward {
			leftmost = n
		}
	}
	r.count -= removed
	r.compact(leftmost, visited)
	return removed
}

// deleteInNode removes the elements for which del is true, from a position to the
// end of its node, and returns the position that then follows them. The position
// need not be the node's first: compacting may have joined it to the one before.
func (r *ring) deleteInNode(position int, del func(string) bool) (next int) {
	n, index := r.locateForEdit(position)
	deleted := n.deleteFunc(index, del)
	r.count -= deleted
	next = position - index + n.len()
	r.compact(n, 1)
	return next
}

// compact restores the invariants after a run of nodes that starts at n has shrunk.
// It unlinks the empty ones, and joins small neighbours.
func (r *ring) compact(n *node, nodes int) {
	left := r.before(n)
	for range nodes {
		next := r.after(n)
		switch {
		case n.len() == 0:
			r.unlink(n)
		case canJoin(left, n):
			r.join(left, n)
		default:
			left = n
		}
		n = next
	}
	r.join(left, n)
}

// canJoin reports whether two neighbours, either of which may be nil, are ziplists
// that fit in half a node. The margin keeps a split from being undone at once.
func canJoin(left, right *node) bool {
	return left != nil && right != nil && left.bare == "" && right.bare == "" &&
		left.entries.End()+right.entries.End() <= nodeSize/2
}

// join moves right into its neighbour left, if [canJoin] allows.
func (r *ring) join(left, right *node) {
	if canJoin(left, right) {
		left.appendFrom(right, 0)
		r.unlink(right)
	}
}

func (r *ring) clone() *ring {
	c := &ring{count: r.count}
	for n := r.head; n != nil; n = r.after(n) {
		c.link(c.tail(), &node{entries: n.entries.Clone(), bare: n.bare})
	}
	return c
}
