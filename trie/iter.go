package trie

import (
	"iter"
	"strings"
)

// All yields every key and value in byte order.
//
// The loop may write to the tree. It yields each key that the tree held when the loop
// began and that has not been deleted since, with its current value. It skips the keys
// added meanwhile, and so always ends.
func (t *Tree[V]) All() iter.Seq2[string, V] { return t.From("") }

// Keys is like [Tree.All], but yields only the keys.
func (t *Tree[V]) Keys() iter.Seq[string] {
	return func(yield func(string) bool) { t.walk("", "", func(key string, _ V) bool { return yield(key) }) }
}

// Values is like [Tree.All], but yields only the values.
func (t *Tree[V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) { t.walk("", "", func(_ string, value V) bool { return yield(value) }) }
}

// From is like [Tree.All], but starts at the first key that is not less than key.
func (t *Tree[V]) From(key string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { t.walk("", key, yield) }
}

// WithPrefix is like [Tree.All], but yields only the keys that start with prefix.
func (t *Tree[V]) WithPrefix(prefix string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) { t.walk(prefix, prefix, yield) }
}

// Prefixes is like [Tree.All], but yields only the keys that s starts with, s included,
// and so goes from the shortest to the longest.
func (t *Tree[V]) Prefixes(s string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		start := t.version
		yielded := -1 // the length of the last key
		for n := &t.root; n != nil; {
			depth := len(n.key)
			if depth > yielded && t.heldAt(n, start) {
				version := t.version
				if !yield(n.key, n.value) {
					return
				}
				yielded = depth
				if version != t.version { // the nodes may have moved
					n, depth = &t.root, 0
				}
			}
			if depth == len(s) {
				return
			}
			n = n.child(s[depth])
			if n != nil && !strings.HasPrefix(s[depth:], n.key[depth:]) {
				return
			}
		}
	}
}

// walk yields the keys that start with prefix, beginning at from, which does too.
func (t *Tree[V]) walk(prefix, from string, yield func(string, V) bool) {
	var buffer [16][]node[V] // keeps the stack of most walks off the heap
	start := t.version
	n, rest := t.seek(buffer[:0], prefix, from)
	for n != nil {
		if t.heldAt(n, start) {
			key, version := n.key, t.version
			if !yield(key, n.value) {
				return
			}
			if version != t.version { // the nodes may have moved
				n, rest = t.seek(rest[:0], prefix, key)
				if n == nil || n.key != key {
					continue // key is gone, and n is already past it
				}
			}
		}
		n, rest = rest.next()
	}
}

// descendants yields n and every node below it, in key order.
func (n *node[V]) descendants(yield func(*node[V]) bool) {
	rest := stack[V]{}.push(n.children())
	for n != nil && yield(n) {
		n, rest = rest.next()
	}
}

// seek returns the first node under prefix whose key is not less than from, or
// nil, and what follows it.
func (t *Tree[V]) seek(rest stack[V], prefix, from string) (*node[V], stack[V]) {
	_, n := t.subtree(prefix)
	for depth := 0; n != nil; {
		// The first depth bytes of n.key and from are known to be equal.
		if n.key[depth:] >= from[depth:] {
			return n, rest.push(n.children())
		}
		if !strings.HasPrefix(from[depth:], n.key[depth:]) {
			break
		}
		depth = len(n.key)
		later := n.children()[n.rank(from[depth]):]
		n = n.child(from[depth])
		if n != nil {
			later = later[1:]
		}
		rest = rest.push(later)
	}
	return rest.next()
}

// A stack is what remains of a walk: for each level, the siblings still to visit.
// No level is empty, so a chain of nested keys takes no space.
type stack[V any] [][]node[V]

func (s stack[V]) push(siblings []node[V]) stack[V] {
	if len(siblings) == 0 {
		return s
	}
	return append(s, siblings)
}

// next returns the next node in key order, or nil, and what follows it.
func (s stack[V]) next() (*node[V], stack[V]) {
	if len(s) == 0 {
		return nil, s
	}
	siblings := s[len(s)-1]
	n := &siblings[0]
	return n, s[:len(s)-1].push(siblings[1:]).push(n.children())
}
