package acl

import (
	"hash/maphash"
	"net/http"
)

// A tree is a trie of path segments in flat arrays. The nodes that one rule adds
// are neighbours, so that among many rules a check waits for memory only a few
// times. Its invariants:
//
//   - Index 0 of nodes and of verdicts means none.
//   - Every node but the root is its parent's first, its parent's wild, or in siblings.
//   - siblings has a power of two of slots, and at least one is empty.
//   - A list of verdicts has at most one for each method.
type tree struct {
	nodes    []node
	verdicts []verdict
	labels   string
	siblings []sibling // a hash table of the plain children that are not a node's first
	seed     maphash.Seed

	// canonical says that patterns and paths are in canonical spelling. That has no
	// final slash, and an empty segment in it stands for one that was not empty.
	canonical bool
}

const root = 1

type node struct {
	label        int    // where the segment that leads here starts in labels
	labelLen     uint16 // and its length
	branches     bool   // there are more plain children than first
	parent       uint32
	first, wild  uint32 // children
	exact, below uint32 // the verdicts for this path, and for the paths under it
}

type sibling struct{ hash, node uint32 }

// A verdict is the winning rule for one method on one path, in a list of those for
// the other methods.
type verdict struct {
	method string // empty for any
	shape  shape
	rule   int // its index
	next   uint32
	allow  bool
}

// A nil verdict neither allows nor denies.
func (v *verdict) allows() bool { return v != nil && v.allow }
func (v *verdict) denies() bool { return v != nil && !v.allow }

// match returns the most specific verdict under node at for the rest of a path, or
// nil. It tries the choices in order of specificity, so the first found is that.
func (t *tree) match(at uint32, method, path string) *verdict {
	n := &t.nodes[at]
	if path == "" {
		v := t.pick(n.exact, method)
		if v == nil && t.canonical {
			return t.pick(n.below, method) // "/a/*" covers "/a/", which "/a" also spells
		}
		return v
	}
	segment, rest := cutSegment(path)
	if child := t.child(at, segment); child != 0 {
		if v := t.match(child, method, rest); v != nil {
			return v
		}
	}
	if n.wild != 0 && (segment != "" || t.canonical) {
		if v := t.match(n.wild, method, rest); v != nil {
			return v
		}
	}
	return t.pick(n.below, method)
}

// child returns the plain child of a node for a segment, or 0.
func (t *tree) child(parent uint32, segment string) uint32 {
	n := &t.nodes[parent]
	if n.first == 0 || t.label(n.first) == segment {
		return n.first
	}
	if !n.branches {
		return 0
	}
	hash := t.hash(parent, segment)
	mask := uint32(len(t.siblings) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		s := t.siblings[i]
		if s.node == 0 {
			return 0
		}
		if s.hash == hash && t.nodes[s.node].parent == parent && t.label(s.node) == segment {
			return s.node
		}
	}
}

func (t *tree) label(at uint32) string {
	n := &t.nodes[at]
	return t.labels[n.label : n.label+int(n.labelLen)]
}

func (t *tree) hash(parent uint32, segment string) uint32 {
	return uint32(maphash.String(t.seed, segment)) + parent*0x9E3779B1
}

// pick returns the most specific verdict in a list that covers method, or nil.
func (t *tree) pick(list uint32, method string) (best *verdict) {
	for list != 0 {
		v := &t.verdicts[list]
		switch {
		case v.method == method:
			return v
		case v.method == "" && best == nil, v.method == http.MethodGet && method == http.MethodHead:
			best = v
		}
		list = v.next
	}
	return best
}
