package trie

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// maxInline is the most children whose labels fit in their parent.
const maxInline = 16

// A node with a word-sized value fills one cache line. Its invariants:
//
//   - Except for the root, it has a value or at least two children.
//   - The key of each child starts with its own key and then the child's label.
//   - The children's labels rise strictly.
//   - It has an index exactly when it has more than maxInline children.
type node[V any] struct {
	// key is the whole path from the root. A node without a value borrows the
	// bytes from some key below it.
	key    string
	first  *node[V]        // the children, sorted by label; see children
	index  *[256]uint8     // past maxInline children: the position for each label
	labels [maxInline]byte // up to maxInline children: their labels
	count  uint16          // of children
	label  byte            // the byte of key that follows the parent's key
	has    bool            // whether key is in the tree
	stamp  uint32          // when key was added, counted from the tree's epoch
	value  V
}

// children rebuilds the slice that setChildren took apart. A slice header in
// every node would cost 14 more bytes and a second cache line.
func (n *node[V]) children() []node[V] { return unsafe.Slice(n.first, n.count) }

func (n *node[V]) setChildren(children []node[V]) {
	n.first, n.count = nil, uint16(len(children))
	if len(children) > 0 {
		n.first = &children[0]
	}
	if len(children) <= maxInline {
		n.index = nil
		for i := range children {
			n.labels[i] = children[i].label
		}
		return
	}
	if n.index == nil {
		n.index = new([256]uint8)
	} else {
		clear(n.index[:])
	}
	for i := range children {
		n.index[children[i].label] = uint8(i)
	}
}

// child returns the child with the given label, or nil.
func (n *node[V]) child(label byte) *node[V] {
	var i int
	if n.index != nil {
		i = int(n.index[label])
	} else {
		i = indexByte(&n.labels, label)
	}
	if i >= int(n.count) {
		return nil
	}
	if c := &n.children()[i]; c.label == label {
		return c
	}
	return nil
}

// indexByte returns the first position of b in labels, or maxInline.
//
// It compares eight bytes at a time, without branches. The XOR turns each byte that
// equals b to zero. Subtracting 1 from every byte then sets a top bit that was clear
// in the lowest zero byte, and in no byte below it.
func indexByte(labels *[maxInline]byte, b byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	lo := binary.LittleEndian.Uint64(labels[:]) ^ ones*uint64(b)
	hi := binary.LittleEndian.Uint64(labels[8:]) ^ ones*uint64(b)
	i := bits.TrailingZeros64((lo - ones) &^ lo & tops)
	j := bits.TrailingZeros64((hi - ones) &^ hi & tops)
	return (i + j&-(i>>6)) >> 3 // j counts only when i is 64
}

// rank returns how many children have a smaller label.
func (n *node[V]) rank(label byte) int {
	children := n.children()
	lo, hi := 0, len(children)
	for lo < hi {
		if mid := (lo + hi) / 2; children[mid].label < label {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// insert adds a child and returns its place. The array has no spare capacity:
// most nodes keep two or three children for life.
func (n *node[V]) insert(c node[V]) *node[V] {
	old, i := n.children(), n.rank(c.label)
	children := make([]node[V], len(old)+1)
	copy(children, old[:i])
	children[i] = c
	copy(children[i+1:], old[i:])
	n.setChildren(children)
	return &children[i]
}

func (n *node[V]) remove(label byte) {
	old, i := n.children(), n.rank(label)
	n.setChildren(slices.Concat(old[:i], old[i+1:]))
}

// split turns n into a node for the first depth bytes of its key, with what it
// was as the only child.
func (n *node[V]) split(depth int) {
	below := []node[V]{*n}
	below[0].label = n.key[depth]
	*n = node[V]{key: n.key[:depth], label: n.label}
	n.setChildren(below)
}

// merge undoes a split: the only child takes the place of n.
func (n *node[V]) merge() {
	label := n.label
	*n = *n.first
	n.label = label
}

// commonLen returns the length of the longest common prefix of a and b.
func commonLen(a, b string) int {
	const stride = 64
	n, i := min(len(a), len(b)), 0
	if a[:n] == b[:n] {
		return n
	}
	for i+stride <= n && a[i:i+stride] == b[i:i+stride] {
		i += stride
	}
	for a[i] == b[i] {
		i++
	}
	return i
}
