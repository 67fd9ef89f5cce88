package bptree

const (
	// nodeCap is the capacity of a node. One short of 64 leaves space for the header
	// that Go's allocator adds, which would else cost a larger size class. No
	// node stays full, so an insert always fits and is balanced afterwards.
	nodeCap = 63
	// minLen is the least that a node holds, unless its level has only one or two.
	// It bounds the memory: 1,024 bytes for 39 pairs of int64, and a little for
	// the levels above, is under 28 bytes a pair.
	minLen = 39
	// Balancing aims for lengths from lowLen to highLen, so that the next few
	// writes cannot call for it again.
	lowLen, highLen = minLen + 2, nodeCap - 3
)

// joinTotal[n] is the most entries at which n neighbours give up a node.
var joinTotal = [...]int{2: 48, 3: 3*lowLen - 1}

// growRoot doubles the root's capacity, so that a small tree takes little memory.
func (t *Tree[K, V]) growRoot() {
	t.rootCap = 2*t.rootCap + 1
	if t.height == 0 {
		reallocate[K, V](&t.root, t.rootCap)
	} else {
		reallocate[K, link](&t.root, t.rootCap)
	}
}

// updateFirstKey copies the new first key of a path's leaf to the indexes above.
// An index has that key if the path takes slot 0 in every level below it.
func (t *Tree[K, V]) updateFirstKey(p Path[K], first K) {
	to := &t.root
	for level := t.height; level > 0; level-- {
		e := &entries[K, link](to)[p.slot(level)]
		slotsBelow := p & (1<<(uint(level)*slotBits&63) - 1)
		if slotsBelow == 0 {
			e.Key = first
		}
		to = &e.Value
	}
}

// rebalance restores the lengths and first keys of the nodes on a path that was
// just written, from the leaf up.
func (t *Tree[K, V]) rebalance(p Path[K]) {
	if t.height > 0 {
		rebalanceUnder[K, V](&t.root, t.height, p)
	}
	switch {
	case t.root.len == nodeCap: // put a new root above, and split the old one
		old := t.root
		t.root = link{count: old.count}
		t.rootCap = 3
		reallocate[K, link](&t.root, t.rootCap)
		gap := openGap[K, link](&t.root, 0, 1)
		gap[0].Value = old
		t.height++
		rebalanceChild[K, V](&t.root, t.height, 0)
	case t.root.len == 1 && t.height > 0: // the only child becomes the root
		t.root = entries[K, link](&t.root)[0].Value
		t.rootCap = nodeCap
		t.height--
	case t.root.len == 0:
		t.Clear()
	}
}

func rebalanceUnder[K, V any](to *link, level int, p Path[K]) {
	if level > 1 {
		rebalanceUnder[K, V](&entries[K, link](to)[p.slot(level)].Value, level-1, p)
	}
	rebalanceChild[K, V](to, level, p.slot(level))
}

// rebalanceChild calls balance for the kind of node that the level below has.
func rebalanceChild[K, V any](parent *link, level, slot int) {
	if level == 1 {
		balance(parent, slot, func(leaf []Entry[K, V]) int { return len(leaf) })
	} else {
		balance(parent, slot, countUnder[K])
	}
}

// balance mends the child in one slot of an index. A child that is full or short
// shares with two neighbours, and the three become four or two if they
// must, as in a B* tree. Splitting one node in halves would leave a tree that was
// filled in order half empty. count gives the number of entries under a child.
//
//	| 45 | 63 | 48 |   becomes   | 52 | 52 | 52 |
//	| 60 | 63 | 61 |   becomes   | 46 | 46 | 46 | 46 |
//	| 40 | 38 | 42 |   becomes   | 60 | 60 |
func balance[K, X any](parent *link, slot int, count func([]Entry[K, X]) int) {
	index := entries[K, link](parent)
	child := &index[slot]
	if minLen <= child.Value.len && child.Value.len < nodeCap {
		child.Key = entries[K, X](&child.Value)[0].Key
		return
	}

	// The group is the child and its two nearest siblings.
	have := min(3, len(index))
	from := min(max(slot-1, 0), len(index)-have)
	total := 0
	for i := range have {
		total += index[from+i].Value.len
	}
	favoured := biasFor(slot, len(index), child.Value.len == nodeCap)

	want := have
	switch {
	case total > have*highLen:
		want++
		gap := openGap[K, link](parent, from+have/2, 1)
		gap[0].Value = link{}
		reallocate[K, X](&gap[0].Value, nodeCap)
	case total <= joinTotal[have]:
		want--
	}

	group := entries[K, link](parent)[from : from+max(have, want)]
	redistribute[K, X](group, borders(total, want, favoured))
	for i := range want {
		node := entries[K, X](&group[i].Value)
		group[i].Key = node[0].Key
		group[i].Value.count = count(node)
	}
	if want < have { // the last node has been emptied
		deleteEntries[K, link](parent, from+want, 1)
	}
}

// A bias says which nodes of a group get more than an even share.
type bias int

const (
	even bias = iota
	leftward
	rightward
)

// biasFor chooses the bias for a child that is full or else short. One at an end of
// its index is likely to see more of the same, as in a queue or a log. So if full
// it keeps little, and if short it takes much.
func biasFor(slot, children int, full bool) bias {
	first, last := slot == 0, slot == children-1
	switch {
	case !first && !last:
		return even
	case first == full:
		return rightward
	}
	return leftward
}

// borders shares total entries among n nodes, and returns how many lie in the
// first one, two and three.
func borders(total, n int, to bias) (upTo [3]int) {
	for i := range upTo {
		left, right := i+1, n-i-1 // nodes on each side of the border
		switch {
		case right <= 0:
			upTo[i] = total
		case to == even || total < n*lowLen || total > n*highLen:
			upTo[i] = total * left / n
		case to == leftward:
			upTo[i] = min(left*highLen, total-right*lowLen)
		default:
			upTo[i] = max(left*lowLen, total-right*highLen)
		}
	}
	return upTo
}

// redistribute moves entries between the nodes of a group until the borders are as
// given. Entries that must cross a full or empty node take a second pass.
func redistribute[K, X any](group []Entry[K, link], upTo [3]int) {
	for done := false; !done; {
		done = true
		before := 0 // the entries left of the border being moved
		for i := 1; i < len(group); i++ {
			left, right := &group[i-1].Value, &group[i].Value
			want := upTo[i-1]
			if surplus := before + left.len - want; surplus > 0 {
				moveRight[K, X](left, right, min(surplus, left.len, nodeCap-right.len))
			} else if surplus < 0 {
				moveLeft[K, X](left, right, min(-surplus, right.len, nodeCap-left.len))
			}
			before += left.len
			done = done && before == want
		}
	}
}

// moveRight moves the last n entries of left to the start of right.
func moveRight[K, X any](left, right *link, n int) {
	gap := openGap[K, X](right, 0, n)
	copy(gap, entries[K, X](left)[left.len-n:])
	deleteEntries[K, X](left, left.len-n, n)
}

// moveLeft moves the first n entries of right to the end of left.
func moveLeft[K, X any](left, right *link, n int) {
	gap := openGap[K, X](left, left.len, n)
	copy(gap, entries[K, X](right))
	deleteEntries[K, X](right, 0, n)
}
