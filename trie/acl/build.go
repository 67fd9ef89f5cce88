package acl

import (
	"hash/maphash"
	"math/bits"
)

// A builder grows a tree rule by rule, with maps that the finished tree does without.
type builder struct {
	tree
	rules    []Rule
	text     []byte // becomes the tree's labels
	children map[edge]uint32
	labelAt  map[string]int    // each distinct label is stored once
	interned map[string]string // and so is each method and shape
}

type edge struct {
	parent uint32
	label  string
}

func newBuilder(rules []Rule) *builder {
	return &builder{
		tree:     tree{nodes: make([]node, root+1), verdicts: make([]verdict, 1), seed: maphash.MakeSeed()},
		rules:    rules,
		children: map[edge]uint32{},
		labelAt:  map[string]int{},
		interned: map[string]string{},
	}
}

// add records that p is the pattern of the rule with the given index.
func (b *builder) add(p pattern, rule int) {
	at := uint32(root)
	for _, s := range p.segments {
		at = b.descend(at, s)
	}
	list := &b.nodes[at].exact
	if p.below {
		list = &b.nodes[at].below
	}
	r := b.rules[rule]
	if v := b.pick(*list, p.method); v != nil && v.method == p.method {
		if beats(r, b.rules[v.rule]) {
			v.rule, v.allow = rule, r.Allow
		}
		return
	}
	b.verdicts = append(b.verdicts, verdict{
		method: b.intern(p.method),
		shape:  shape(b.intern(string(p.shape))),
		rule:   rule,
		next:   *list,
		allow:  r.Allow,
	})
	*list = uint32(len(b.verdicts) - 1)
}

// beats chooses between two rules for the same method and path. Between equals the
// lesser pattern wins, so that even Match does not depend on the order of the rules.
func beats(r, other Rule) bool {
	if r.Allow != other.Allow {
		return !r.Allow
	}
	return r.Pattern < other.Pattern
}

func (b *builder) intern(s string) string {
	if known, ok := b.interned[s]; ok {
		return known
	}
	b.interned[s] = s
	return s
}

// descend returns the child of a node for s, and makes it if need be.
func (b *builder) descend(at uint32, s segment) uint32 {
	parent := &b.nodes[at]
	child := uint32(len(b.nodes))
	if s.wild {
		if parent.wild != 0 {
			return parent.wild
		}
		parent.wild = child
	} else {
		if known := b.children[edge{at, s.text}]; known != 0 {
			return known
		}
		b.children[edge{at, s.text}] = child
		if parent.first == 0 {
			parent.first = child
		} else {
			parent.branches = true
		}
	}
	label, ok := b.labelAt[s.text]
	if !ok {
		label = len(b.text)
		b.labelAt[s.text] = label
		b.text = append(b.text, s.text...)
	}
	b.nodes = append(b.nodes, node{label: label, labelLen: uint16(len(s.text)), parent: at})
	return child
}

// finish fills the hash table of siblings, whose size is known at last.
func (b *builder) finish() tree {
	b.labels = string(b.text)
	var siblings []sibling
	for at := uint32(root + 1); int(at) < len(b.nodes); at++ {
		parent := b.nodes[at].parent
		if at != b.nodes[parent].first && at != b.nodes[parent].wild {
			siblings = append(siblings, sibling{b.hash(parent, b.label(at)), at})
		}
	}
	b.siblings = make([]sibling, 2<<bits.Len(uint(len(siblings)))) // under half full
	mask := uint32(len(b.siblings) - 1)
	for _, s := range siblings {
		i := s.hash & mask
		for b.siblings[i].node != 0 {
			i = (i + 1) & mask
		}
		b.siblings[i] = s
	}
	return b.tree
}
