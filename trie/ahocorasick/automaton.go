package ahocorasick

// A state stands for a suffix of some pattern: the longest one that the text
// starts with at the byte last read. Zero is the empty suffix, and a state is odd
// exactly when it has an output.
//
// In a table, a state is the offset of its row. Rows lie at even offsets, and shift
// by one if the state is odd:
//
//	| next state for class 0 | ... | for the last class | output | spare |
//
// In a double array, the state of nodes[i] is 2i, or one more.
type state = uint32

// An automaton holds its states in one of two forms: exactly one of table and nodes is
// set. The kernels rely on this invariant of each:
//
//   - Every transition in table leads to a state whose row is within table.
//   - For every node, base plus any class is within nodes.
type automaton struct {
	table      []state    // every transition of every state
	nodes      []node     // only the edges of the trie, for when table would be too large
	class      [256]uint8 // bytes that no pattern tells apart share a class
	classes    uint32
	outputs    []output // output 0 means none
	wholeWords bool
}

// A node is a state in a double array (Aoe, 1989). The child of state s for class c can
// only be at nodes[base+c]. The children of other states fill the gaps between those of
// s, so that place holds a child of s only if it names s as its parent.
//
//	             base of s
//	             v  +1      +2      +3
//	parent   ... |  s   |   t   |   s   | ...     s has children for classes 1 and 3
type node struct {
	base   uint32
	parent state // noState in the root and in a free place
	fail   state // the longest proper prefix that is a state
	output uint32
}

const noState = ^state(0)

// An output is a pattern, in a chain of those that match wherever it does.
//
// Under WholeWords a chain leaves out the patterns that end inside a word. For all but
// the first, that end lies within the state's own bytes and is known when building, so a
// search does not have to hunt along a chain.
type output struct {
	pattern uint32
	length  uint32
	shorter uint32 // the next in the chain that is not as long
	next    uint32 // an equal pattern, or else shorter
}

// step returns the state after reading a byte of the given class, to the left.
func (a *automaton) step(s state, class uint8) state {
	if a.table != nil {
		return a.table[s+uint32(class)]
	}
	return stepNodes(a.nodes, s, class)
}

// stepNodes is step in a double array. Each failure link shortens the suffix, which only
// grows by a byte a step, so a text takes fewer than two rounds a byte.
func stepNodes(nodes []node, s state, class uint8) state {
	for {
		from := &nodes[s/2]
		at := from.base + uint32(class)
		if child := &nodes[at]; child.parent == s {
			return 2*at + min(child.output, 1)
		}
		if s == 0 {
			return 0
		}
		s = from.fail
	}
}

// read returns the state after reading all of text, from the right.
func (a *automaton) read(text []byte) (s state) {
	for i := len(text) - 1; i >= 0; i-- {
		s = a.step(s, a.class[text[i]])
	}
	return s
}

// output returns the longest pattern that s starts with.
func (a *automaton) output(s state) uint32 {
	if a.table != nil {
		return a.table[s+a.classes]
	}
	return a.nodes[s/2].output
}
