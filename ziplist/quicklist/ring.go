package quicklist

import "github.com/marrow/marrow/internal/rawziplist"

// A ring is the large form. Between writes no node is empty, and no two
// neighbouring ziplists would fit in half a node, so the number of nodes stays
// in proportion to the bytes held.
type ring struct {
	head  *node // head.prev is the tail
	count int   // of elements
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
		r.head, n.prev, n.next = n, n, n
		return
	}
	if left == nil {
		left, r.head = r.head.prev, n
	}
	n.prev, n.next = left, left.next
	n.prev.next, n.next.prev = n, n
}

func (r *ring) unlink(n *node) {
	if n == r.head {
		r.head = r.after(n)
	}
	n.prev.next, n.next.prev = n.next, n.prev
}

// locate returns the node that holds element i, and the index within it.
func (r *ring) locate(i int) (*node, int) {
	n := r.head
	if i <= r.count/2 {
		for ; i >= n.len(); n = n.next {
			i -= n.len()
		}
		return n, i
	}
	for i -= r.count; i < 0; i += n.len() {
		n = n.prev
	}
	return n, i
}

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

func (r *ring) insert(i int, value string) {
	if i == r.count {
		r.pushBack(value)
		return
	}
	switch n, i := r.locate(i); {
	case i == 0:
		r.insertBetween(r.before(n), n, value)
	case n.fits(value):
		n.add(n.entries.Offset(i), value)
		r.count++
	default:
		right := n.split(i)
		r.link(n, right)
		r.insertBetween(n, right, value)
		r.join(right, r.after(right))
		r.join(r.before(n), n)
	}
}

func (r *ring) set(i int, value string) {
	n, k := r.locate(i)
	if n.bare == "" && len(value) <= maxEntry {
		at := n.entries.Offset(k)
		if kept := n.entries.End() - (n.entries.Skip(at, 1) - at); kept+len(value)+rawziplist.MaxOverhead <= nodeSize {
			n.entries.Splice(at, 1, rawziplist.Of(value))
			r.tidy(n)
			return
		}
	}
	r.delete(i, 1)
	r.insert(i, value)
}

// cut takes count elements out of n, from an offset on. The caller tidies up.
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
	first, i := r.locate(from)
	n, nodes := first, 0
	for ; count > 0; n, i = n.next, 0 {
		part := min(count, n.len()-i)
		r.cut(n, n.entries.Offset(i), part)
		count -= part
		nodes++
	}
	r.tidyRun(first, nodes)
}

func (r *ring) remove(value string, limit int, backward bool) (removed int) {
	n, step, nodes := r.head, r.after, 0
	if backward {
		n, step = r.tail(), r.before
	}
	first := r.head
	for ; n != nil && removed < limit; n = step(n) {
		if n.bare != "" && n.bare == value {
			n.bare = ""
			removed++
		}
		removed += removeEntries(&n.entries, value, limit-removed, backward)
		if nodes++; backward {
			first = n
		}
	}
	r.count -= removed
	r.tidyRun(first, nodes)
	return removed
}

// tidy restores the ring's rules after n has shrunk.
func (r *ring) tidy(n *node) { r.tidyRun(n, 1) }

// tidyRun is tidy for a run of nodes that starts at n.
func (r *ring) tidyRun(n *node, nodes int) {
	left := r.before(n)
	for range nodes {
		next := r.after(n)
		if n.len() == 0 {
			r.unlink(n)
		} else if !r.join(left, n) {
			left = n
		}
		n = next
	}
	r.join(left, n)
}

// join moves right into its neighbour left if they fit in half a node, and
// reports whether it did. The margin keeps a split from being undone at once.
func (r *ring) join(left, right *node) bool {
	if left == nil || right == nil || left.bare != "" || right.bare != "" ||
		left.entries.End()+right.entries.End() > nodeSize/2 {
		return false
	}
	left.appendFrom(right, 0)
	r.unlink(right)
	return true
}

func (r *ring) clone() *ring {
	c := &ring{count: r.count}
	for n := r.head; n != nil; n = r.after(n) {
		c.link(c.tail(), &node{entries: n.entries.Clone(), bare: n.bare})
	}
	return c
}
