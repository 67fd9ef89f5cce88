package geoset

import (
	"math"
	"math/bits"

	"github.com/marrow/marrow/geohash"
)

const leafSize = 128

// A node is a leaf, which has points, or a branch, which has two children.
//
// Invariants:
//   - A node's box holds every point below it, and lies on one side of its parent's cut.
//   - A branch's cut is that of its box. The points below it are in low, the rest in high.
//   - A leaf has 1 to leafSize points, and is Index.leaves[id].
//
// A search may be under way whenever the tree changes, and it may hold any node
// and any leaf's slices. So a point keeps its slot for as long as those slices
// are in use, and whatever leaves the tree is left as it is: to the search it is
// a snapshot, whose points need only be checked against the hash table.
type node[K comparable] struct {
	box       box // deleting need not shrink it
	low, high *node[K]
	cut       cut

	contents[K]
	parent *node[K]
	id     uint32
	turn   bool // which child takes the next point, in a branch with no cut
}

// contents is what a leaf holds. A copy of it is a search's snapshot.
type contents[K comparable] struct {
	points []geohash.Point // by slot; NaN where vacant
	keys   []K
	used   [leafSize / 64]uint64 // a bit a slot
}

func (n *node[K]) isLeaf() bool { return n.low == nil }

// count returns the number of points in a leaf.
func (n *node[K]) count() (count int) {
	for _, word := range n.used {
		count += bits.OnesCount64(word)
	}
	return count
}

// slots yields the slots of a leaf that are in use.
func (n *node[K]) slots(yield func(int) bool) {
	for i, word := range n.used {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// isHigh picks the side of a branch for a new point. Keys that share one point
// belong on either, and take turns so that their subtree stays level.
func (n *node[K]) isHigh(p geohash.Point) bool {
	if n.cut.axis == noAxis {
		n.turn = !n.turn
		return n.turn
	}
	return n.cut.above(p)
}

func (n *node[K]) childFor(p geohash.Point) *node[K] {
	if n.isHigh(p) {
		return n.high
	}
	return n.low
}

// leafFor returns a leaf with a vacant slot for p, and widens the boxes above it.
func (x *Index[K]) leafFor(p geohash.Point) *node[K] {
	if x.root == nil {
		x.root = x.newLeaf(nil, 1)
	}
	for n := x.root; ; n = n.childFor(p) {
		if n.isLeaf() {
			if n.count() < leafSize {
				return n
			}
			x.split(n)
		}
		if n.box.holds(p) {
			continue
		}
		// A box may grow only while the same line cuts it.
		if wider := n.box.with(p); wider.cut() == n.cut {
			n.box = wider
		} else {
			n = x.branchAbove(n, wider, p)
		}
	}
}

// branchAbove handles a point that a rounder line than n's own cut parts from all
// of n. It returns a new branch over n and an empty leaf.
func (x *Index[K]) branchAbove(n *node[K], wider box, p geohash.Point) *node[K] {
	branch := &node[K]{box: wider, cut: wider.cut()}
	x.replace(n, branch)
	n.parent = branch
	branch.low = n
	branch.high = x.newLeaf(branch, 1)
	if !branch.cut.above(p) {
		branch.low, branch.high = branch.high, branch.low
	}
	return branch
}

// replace hangs n where old hangs.
func (x *Index[K]) replace(old, n *node[K]) {
	n.parent = old.parent
	switch {
	case n.parent == nil:
		x.root = n
	case n.parent.low == old:
		n.parent.low = n
	default:
		n.parent.high = n
	}
}

// split turns a full leaf into a branch.
func (x *Index[K]) split(n *node[K]) {
	points, keys := n.points, n.keys
	x.retire(n)
	*n = node[K]{box: boxAt(points[0]), parent: n.parent}
	for _, p := range points {
		n.box = n.box.with(p)
	}
	n.cut = n.box.cut()
	highs := 0
	for _, p := range points {
		if n.isHigh(p) {
			highs++
		}
	}
	n.low = x.newLeaf(n, leafSize-highs)
	n.high = x.newLeaf(n, highs)
	for slot, p := range points {
		x.transfer(n.childFor(p), keys[slot], p)
	}
}

// transfer is put for a key that only the reshaping of the tree has moved.
func (x *Index[K]) transfer(leaf *node[K], key K, p geohash.Point) {
	old, _ := x.places.Get(key)
	x.put(leaf, key, p, old.stamp())
}

// put stores a point in the first vacant slot of a leaf that is not full.
func (x *Index[K]) put(leaf *node[K], key K, p geohash.Point, stamp uint64) {
	if len(leaf.points) == 0 {
		leaf.box = boxAt(p)
	} else if !leaf.box.holds(p) {
		leaf.box = leaf.box.with(p)
	}
	word := 0
	for leaf.used[word] == math.MaxUint64 {
		word++
	}
	slot := 64*word + bits.TrailingZeros64(^leaf.used[word])
	if slot == len(leaf.points) {
		leaf.points = extend(leaf.points)
		leaf.keys = extend(leaf.keys)
	}
	leaf.used[word] |= 1 << (slot % 64)
	leaf.points[slot] = p
	leaf.keys[slot] = key
	x.places.Set(key, newPlace(leaf.id, slot, stamp))
}

// extend adds one slot. It grows in small steps, where append would double.
func extend[T any](s []T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, min(2*len(s), len(s)+leafSize/8, leafSize)), s...)
	}
	return s[:len(s)+1]
}

// vacate empties a slot, and gives memory back where the tree has thinned out.
func (x *Index[K]) vacate(leaf *node[K], slot int) {
	var zero K
	leaf.points[slot].Lat = math.NaN()
	leaf.keys[slot] = zero
	leaf.used[slot/64] &^= 1 << (slot % 64)

	count, branch := leaf.count(), leaf.parent
	switch {
	case count == 0 && branch == nil:
		x.dropTree()
	case count == 0:
		sibling := branch.low
		if sibling == leaf {
			sibling = branch.high
		}
		x.retire(leaf)
		x.replace(branch, sibling)
		x.join(sibling.parent)
	case count < leafSize/2 && branch.isUnderfull():
		x.join(branch)
	case count < cap(leaf.points)/2:
		old := *leaf
		x.repack(leaf, &old)
	}
}

func (x *Index[K]) dropTree() {
	x.root = nil
	x.leaves = nil
	x.spareIDs = nil
}

// join makes a leaf of a branch that is underfull, and goes on with its parent.
func (x *Index[K]) join(branch *node[K]) {
	for ; branch.isUnderfull(); branch = branch.parent {
		x.repack(branch, branch.low, branch.high)
	}
}

// isUnderfull reports whether a branch, which may be nil, has two leaves that would
// only half fill one.
func (n *node[K]) isUnderfull() bool {
	return n != nil && n.low.isLeaf() && n.high.isLeaf() && n.low.count()+n.high.count() <= leafSize/2
}

// repack makes n a new leaf with the points of the given ones.
func (x *Index[K]) repack(n *node[K], leaves ...*node[K]) {
	count := 0
	for _, leaf := range leaves {
		count += leaf.count()
		x.retire(leaf)
	}
	x.makeLeaf(n, n.parent, count)
	for _, leaf := range leaves {
		for slot := range leaf.slots {
			x.transfer(n, leaf.keys[slot], leaf.points[slot])
		}
	}
}

func (x *Index[K]) newLeaf(parent *node[K], capacity int) *node[K] {
	n := new(node[K])
	x.makeLeaf(n, parent, capacity)
	return n
}

// makeLeaf turns n into an empty leaf with an id. The capacity is at least 1.
func (x *Index[K]) makeLeaf(n, parent *node[K], capacity int) {
	*n = node[K]{parent: parent}
	n.points = make([]geohash.Point, 0, capacity)
	n.keys = make([]K, 0, capacity)
	if last := len(x.spareIDs) - 1; last >= 0 {
		n.id = x.spareIDs[last]
		x.spareIDs = x.spareIDs[:last]
		x.leaves[n.id] = n
		return
	}
	n.id = uint32(len(x.leaves))
	x.leaves = append(x.leaves, n)
}

// retire takes back a leaf's id.
func (x *Index[K]) retire(leaf *node[K]) {
	x.leaves[leaf.id] = nil
	x.spareIDs = append(x.spareIDs, leaf.id)
}
