package segment

import "math/bits"

// An edge leads from a node of the trie, by one character, to the node that is
// numbered after the edge's slot. The zero edge is an empty slot.
//
//	| node: 34 bits | character: 21 | endsWord: 1 | hints: 8 |
type edge uint64

const (
	endsWord edge = 1 << 8
	flagBits      = 9
	runeBits      = 21

	root      = 1 // not 0, so that no edge is zero
	firstNode = 2 // the node of slot 0

	slotsPerEdge = 2
)

// hint returns the bit that an edge has if r may follow it. Most words have no
// continuation or one, so this saves the lookup that would fail.
func hint(r rune) edge { return 1 << (r & 7) }

// edges is a hash table with linear probing. It is at most half full, so a probe always
// ends, and an edge never moves.
type edges struct {
	slots []edge
	seed  uint64
}

func key(node int, r rune) uint64 { return uint64(node)<<runeBits | uint64(r) }

// find returns the edge from node by r and the node that it leads to. If there
// is none it returns zero, and the node that a new edge would lead to.
func (t *edges) find(node int, r rune) (int, edge) {
	k := key(node, r)
	hi, lo := bits.Mul64(k^t.seed, 0x9E3779B97F4A7C15)
	home, _ := bits.Mul64(hi^lo, uint64(len(t.slots))) // scales the hash to the table, with no division
	for i := int(home); ; {
		if e := t.slots[i]; uint64(e>>flagBits) == k || e == 0 {
			return i + firstNode, e
		}
		i++
		if i == len(t.slots) {
			i = 0
		}
	}
}

// into returns the edge that leads to a node other than the root.
func (t *edges) into(node int) *edge { return &t.slots[node-firstNode] }

// add returns the node that r leads to from node, and whether that edge is new.
func (t *edges) add(node int, r rune) (next int, added bool) {
	next, e := t.find(node, r)
	if e != 0 {
		return next, false
	}
	*t.into(next) = edge(key(node, r) << flagBits)
	if node != root {
		*t.into(node) |= hint(r)
	}
	return next, true
}
