package bptree

const (
	// width is the room in a node. One short of 64 leaves space for the header
	// that Go's allocator adds, which would else cost a larger size class. No
	// node stays full, so an insert always fits and is balanced afterwards.
	width = 63
	// minLen is the least that a node holds, unless its lane has only one or two.
	// It bounds the memory: 1,024 bytes for 39 pairs of int64, and a little for
	// the lanes above, is under 28 bytes a pair.
	minLen = 39
	// Balancing aims for lengths from lowLen to highLen, so that the next few
	// writes cannot call for it again.
	lowLen, highLen = minLen + 2, width - 3
)

// joinTotal[n] is the most entries at which n neighbours give up a node.
var joinTotal = [...]int{2: 48, 3: 3*lowLen - 1}

// growRoot doubles the root's room, so that a small list takes little memory.
func (l *Tree[K, V]) growRoot() {
	l.room = 2*l.room + 1
	if l.height == 0 {
		reallocate[K, V](&l.root, l.room)
	} else {
		reallocate[K, link](&l.root, l.room)
	}
}

// rekey copies the first key of a spot's leaf to the lanes above that hold it.
func (l *Tree[K, V]) rekey(s Path[K], first K) {
	to := &l.root
	for lane := l.height; lane > 0; lane-- {
		e := &entries[K, link](to)[s.slot(lane)]
		if to = &e.Value; s&(1<<(uint(lane)*slotBits&63)-1) == 0 {
			e.Key = first
		}
	}
}

// repair restores the lengths and first keys of the nodes above a spot that was
// just written.
func (l *Tree[K, V]) repair(s Path[K]) {
	if l.height > 0 {
		repairUnder[K, V](&l.root, l.height, s)
	}
	switch {
	case l.root.len == width:
		below := l.root
		l.root, l.room = link{count: below.count}, 3
		reallocate[K, link](&l.root, l.room)
		open[K, link](&l.root, 0, 1)[0].Value = below
		l.height++
		repairChild[K, V](&l.root, l.height, 0)
	case l.root.len == 1 && l.height > 0:
		l.root, l.room = entries[K, link](&l.root)[0].Value, width
		l.height--
	case l.root.len == 0:
		l.Clear()
	}
}

func repairUnder[K, V any](to *link, lane int, s Path[K]) {
	if lane > 1 {
		repairUnder[K, V](&entries[K, link](to)[s.slot(lane)].Value, lane-1, s)
	}
	repairChild[K, V](to, lane, s.slot(lane))
}

func repairChild[K, V any](parent *link, lane, slot int) {
	if lane == 1 {
		balance(parent, slot, func(leaf []Entry[K, V]) int { return len(leaf) })
	} else {
		balance(parent, slot, countUnder[K])
	}
}

// balance mends the child in one slot of an index. A child that is full or short
// shares with two neighbours, and the three become four or two if they
// must. Splitting one node in halves, as a B-tree does, would leave a list that
// was filled in order half empty.
//
//	| 45 | 63 | 48 |   becomes   | 52 | 52 | 52 |
//	| 60 | 63 | 61 |   becomes   | 46 | 46 | 46 | 46 |
//	| 40 | 38 | 42 |   becomes   | 60 | 60 |
func balance[K, X any](parent *link, slot int, count func([]Entry[K, X]) int) {
	index := entries[K, link](parent)
	if child := &index[slot]; minLen <= child.Value.len && child.Value.len < width {
		child.Key = entries[K, X](&child.Value)[0].Key
		return
	}
	have := min(3, len(index))
	from, total := min(max(slot-1, 0), len(index)-have), 0
	for i := range have {
		total += index[from+i].Value.len
	}
	// A node at the end of an index is likely to see more of the same, as in a
	// queue or a log. So if full it keeps little, and if short it takes much.
	leaning := even
	if slot == 0 || slot == len(index)-1 {
		if leaning = leftward; (slot == 0) == (index[slot].Value.len == width) {
			leaning = rightward
		}
	}
	want := have
	switch {
	case total > have*highLen:
		want++
		added := &open[K, link](parent, from+have/2, 1)[0]
		added.Value = link{}
		reallocate[K, X](&added.Value, width)
	case total <= joinTotal[have]:
		want--
	}
	group := entries[K, link](parent)[from : from+max(have, want)]
	deal[K, X](group, borders(total, want, leaning))
	for i := range want {
		node := entries[K, X](&group[i].Value)
		group[i].Key, group[i].Value.count = node[0].Key, count(node)
	}
	if want < have {
		cut[K, link](parent, from+want, 1)
	}
}

// A lean says which nodes of a group get more than an even share.
type lean int

const (
	even lean = iota
	leftward
	rightward
)

// borders shares total entries among n nodes, and returns how many lie in the
// first one, two and three.
func borders(total, n int, to lean) (upTo [3]int) {
	for i := range upTo {
		switch left, right := i+1, n-i-1; {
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

// deal moves entries between the nodes of a group until the borders are as
// given. Entries that must cross a full or empty node take a second pass.
func deal[K, X any](group []Entry[K, link], upTo [3]int) {
	for done := false; !done; {
		done = true
		before := 0 // the entries left of the border being moved
		for i := 1; i < len(group); i++ {
			left, right, want := &group[i-1].Value, &group[i].Value, upTo[i-1]
			if surplus := before + left.len - want; surplus > 0 {
				moveRight[K, X](left, right, min(surplus, left.len, width-right.len))
			} else if surplus < 0 {
				moveLeft[K, X](left, right, min(-surplus, right.len, width-left.len))
			}
			before += left.len
			done = done && before == want
		}
	}
}

func moveRight[K, X any](left, right *link, n int) {
	copy(open[K, X](right, 0, n), entries[K, X](left)[left.len-n:])
	cut[K, X](left, left.len-n, n)
}

func moveLeft[K, X any](left, right *link, n int) {
	copy(open[K, X](left, left.len, n), entries[K, X](right))
	cut[K, X](right, 0, n)
}
