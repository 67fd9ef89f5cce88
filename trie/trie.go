package trie

import (
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/textform"
)

// A Tree maps strings to values, in byte order. The zero value is an empty
// tree. A Tree must not be copied after first use: call [Tree.Clone].
//
// A Tree has no stored form, so encoding/json gives an error for it.
type Tree[V any] struct {
	_ nocopy.Marker
	treeState
	root   node[V]  // nothing points to it, so a Tree may be moved
	latest *node[V] // of the last key added; nil if that is "", or after a deletion
}

// treeState is embedded so that a Tree passed by value has its methods too.
// Its invariants:
//
//   - len is the number of nodes that have a value.
//   - version - epoch fits a node's 32-bit stamp whenever a key is added.
type treeState struct {
	len     int
	version uint64 // rises with each change to the set of keys
	epoch   uint64 // the version from which the nodes' stamps count
}

// String returns a summary, without the keys.
func (t treeState) String() string { return fmt.Sprintf("trie.Tree{%d keys}", t.len) }

// LogValue gives log/slog the same summary.
func (t treeState) LogValue() slog.Value { return slog.StringValue(t.String()) }

// MarshalText gives an error that matches [errors.ErrUnsupported].
func (treeState) MarshalText() ([]byte, error) {
	return nil, textform.Refuse("trie", "Tree", "range over All to save it")
}

// UnmarshalText gives an error that matches [errors.ErrUnsupported].
func (*Tree[V]) UnmarshalText([]byte) error {
	return textform.Refuse("trie", "Tree", "call Set for each key to load it")
}

// Len returns the number of keys.
func (t *Tree[V]) Len() int { return t.len }

// Get returns the value of key.
func (t *Tree[V]) Get(key string) (V, bool) {
	n := &t.root
	for n != nil && len(n.key) < len(key) {
		n = n.child(key[len(n.key)])
	}
	if n == nil || !n.has || n.key != key {
		var zero V
		return zero, false
	}
	return n.value, true
}

// LongestPrefix returns the longest key that s starts with, which may be s.
func (t *Tree[V]) LongestPrefix(s string) (key string, value V, ok bool) {
	n := t.deepest(s)
	if n != nil && !strings.HasPrefix(s, n.key) {
		// The keys differ in a skipped byte. Up to that byte nothing can.
		n = t.deepest(s[:commonLen(s, n.key)])
	}
	if n == nil {
		return "", value, false
	}
	return n.key, n.value, true
}

// deepest returns the last node with a value on the way to s, judging only by
// the bytes at which the tree branches.
func (t *Tree[V]) deepest(s string) (last *node[V]) {
	for n := &t.root; n != nil && len(n.key) <= len(s); n = n.child(s[len(n.key)]) {
		if n.has {
			last = n
		}
		if len(n.key) == len(s) {
			break
		}
	}
	return last
}

// Set gives key a value and returns the one that it had.
func (t *Tree[V]) Set(key string, value V) (prev V, present bool) {
	n := &t.root
	if t.latest != nil && strings.HasPrefix(key, t.latest.key) {
		n = t.latest // nested keys that arrive in order skip the way down
	}
	n = n.findOrAdd(key)
	prev, present = n.value, n.has
	n.value = value
	if present {
		return prev, true
	}
	n.key, n.has = key, true
	t.len++
	t.version++
	if t.version-t.epoch > math.MaxUint32 {
		t.advanceEpoch()
	}
	n.stamp = uint32(t.version - t.epoch)
	t.latest = n
	if n == &t.root {
		t.latest = nil
	}
	return prev, false
}

// advanceEpoch makes space for more stamps, once in two billion writes. The keys
// that were added before the new epoch all get the stamp 0.
func (t *Tree[V]) advanceEpoch() {
	step := t.version - t.epoch - math.MaxUint32/2
	t.epoch += step
	for n := range t.root.descendants {
		n.stamp = uint32(max(uint64(n.stamp), step) - step)
	}
}

// heldAt reports whether n has a key that was added no later than the given version.
func (t *Tree[V]) heldAt(n *node[V], version uint64) bool {
	return n.has && (t.epoch+uint64(n.stamp) <= version || n.stamp == 0)
}

// findOrAdd returns the node for key, which starts with n.key, and makes it if need be.
func (n *node[V]) findOrAdd(key string) *node[V] {
	// Any node as far down as the labels lead shows where key leaves the tree.
	end := n
	for len(end.key) < len(key) {
		c := end.child(key[len(end.key)])
		if c == nil {
			break
		}
		end = c
	}
	depth := commonLen(key, end.key)
	if depth < len(end.key) {
		// That is above end, so go down again as far as that byte.
		end = n
		for len(end.key) < depth {
			end = end.child(key[len(end.key)])
		}
		if len(end.key) > depth {
			end.split(depth)
		}
	}
	if depth == len(key) {
		return end
	}
	return end.insert(node[V]{key: key, label: key[depth]})
}

// Delete removes key and returns the value that it had.
func (t *Tree[V]) Delete(key string) (prev V, present bool) {
	parent, n := t.subtree(key)
	if n == nil || !n.has || len(n.key) != len(key) {
		return prev, false
	}
	var zero V
	prev = n.value
	n.value, n.has = zero, false
	if n.count == 0 && parent != nil {
		parent.remove(n.label)
		n = parent
	}
	t.repair(n, 1)
	return prev, true
}

// DeletePrefix removes every key that starts with prefix and returns how many
// there were.
func (t *Tree[V]) DeletePrefix(prefix string) int {
	parent, n := t.subtree(prefix)
	if n == nil {
		return 0
	}
	if parent == nil {
		deleted := t.len
		t.Clear()
		return deleted
	}
	deleted := 0
	for below := range n.descendants {
		if below.has {
			deleted++
		}
	}
	parent.remove(n.label)
	t.repair(parent, deleted)
	return deleted
}

// subtree returns the highest node whose key starts with prefix, or nil.
func (t *Tree[V]) subtree(prefix string) (parent, n *node[V]) {
	n = &t.root
	for n != nil && len(n.key) < len(prefix) {
		parent, n = n, n.child(prefix[len(n.key)])
	}
	if n == nil || !strings.HasPrefix(n.key, prefix) {
		return nil, nil
	}
	return parent, n
}

// repair restores the invariants after n has lost its value or a child.
func (t *Tree[V]) repair(n *node[V], deleted int) {
	t.len -= deleted
	t.version++
	t.latest = nil
	if n == &t.root {
		n.key = ""
		return
	}
	if !n.has && n.count == 1 {
		n.merge()
	}
	// A node on the way may have borrowed its bytes from a deleted key, which
	// would keep all of that string alive. It borrows from a survivor instead.
	survivor := n.key
	if !n.has {
		survivor = n.first.key
	}
	for above := &t.root; above != n; {
		above = above.child(survivor[len(above.key)])
		if !above.has {
			above.key = survivor[:len(above.key)]
		}
	}
}

// Clear removes every key and releases the memory.
func (t *Tree[V]) Clear() {
	*t = Tree[V]{treeState: treeState{version: t.version + 1, epoch: t.epoch}}
}

// Clone returns an independent tree. Values are copied by assignment.
func (t *Tree[V]) Clone() *Tree[V] {
	clone := &Tree[V]{treeState: t.treeState, root: t.root}
	// shared holds the clone's nodes that still point to the original's children.
	for shared := []*node[V]{&clone.root}; len(shared) > 0; {
		n := shared[len(shared)-1]
		shared = shared[:len(shared)-1]
		children := slices.Clone(n.children())
		n.index = nil
		n.setChildren(children)
		for i := range children {
			if children[i].count > 0 {
				shared = append(shared, &children[i])
			}
		}
	}
	return clone
}
