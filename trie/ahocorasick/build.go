package ahocorasick

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/view"
	"github.com/marrow/marrow/trie/internal/word"
)

// A reversed is a pattern as the automaton reads it: byte classes, last first.
type reversed struct {
	classes string
	index   int
}

// A branch is a state whose children are still to be made.
type branch struct {
	state, fail state
	from, to    int // the sorted patterns that pass through it and are longer
}

type builder struct {
	automaton
	patterns []string
	sorted   []reversed // sorted[i] is output i+1
	stride   int        // of the table's rows
	rows     int        // in use
	packer   packer     // of the double array
	labels   []uint8    // the classes that lead from the branch being expanded
}

// build makes the states breadth first, in a table if that takes at most maxTable bytes.
// In sorted order the patterns that share a state are neighbours, so there is no trie of
// pointers to make and throw away.
func build(patterns []string, opts Options, maxTable int) (automaton, error) {
	b := builder{patterns: patterns}
	b.wholeWords = opts.WholeWords
	b.classify(opts.IgnoreCase)
	b.sort()
	if err := b.allocate(maxTable); err != nil {
		return automaton{}, err
	}
	level := []branch{{to: len(patterns)}}
	var below []branch
	for depth := 0; len(level) > 0; depth++ {
		for _, parent := range level {
			var err error
			below, err = b.expand(below, parent, depth)
			if err != nil {
				return automaton{}, err
			}
		}
		level, below = below, level[:0]
	}
	return b.automaton, nil
}

func (b *builder) classify(ignoreCase bool) {
	var used [256]bool
	for _, p := range b.patterns {
		for i := range len(p) {
			used[p[i]] = true
		}
	}
	if slices.Contains(used[:], false) {
		b.classes = 1 // class 0 is every byte that no pattern has
	}
	for c := range used {
		if used[c] {
			b.class[c] = uint8(b.classes)
			b.classes++
		}
	}
	if ignoreCase {
		copy(b.class['a':'z'+1], b.class['A':]) // folded patterns are in upper case
	}
}

func (b *builder) sort() {
	total := 0
	for _, p := range b.patterns {
		total += len(p)
	}
	all := make([]byte, 0, total)
	b.sorted = make([]reversed, len(b.patterns))
	for i, p := range b.patterns {
		for j := len(p) - 1; j >= 0; j-- {
			all = append(all, b.class[p[j]])
		}
		b.sorted[i] = reversed{view.String(all[len(all)-len(p):]), i}
	}
	slices.SortFunc(b.sorted, func(x, y reversed) int {
		return cmp.Or(strings.Compare(x.classes, y.classes), x.index-y.index)
	})
}

// countStates returns the number of distinct suffixes, the empty one included.
func (b *builder) countStates() int {
	states, prev := 1, ""
	for _, p := range b.sorted {
		shared := 0
		for shared < len(prev) && prev[shared] == p.classes[shared] {
			shared++
		}
		states += len(p.classes) - shared
		prev = p.classes
	}
	return states
}

// allocate chooses the form of the automaton, and makes its root.
func (b *builder) allocate(maxTable int) error {
	b.outputs = make([]output, len(b.sorted)+1)
	states := b.countStates()
	b.stride = int(b.classes+3) &^ 1 // the classes, the output and a spare, made even
	rowBytes := 4 * b.stride
	if states > maxTable/rowBytes {
		b.packer.place([]uint8{0}) // the root
		return b.growNodes(states + states/64 + int(b.classes))
	}
	if !memlimit.Allows(uint64(states * rowBytes)) {
		return errMemory
	}
	b.table = make([]state, states*b.stride)
	b.rows = 1
	return nil
}

// growNodes extends the double array to n nodes.
func (b *builder) growNodes(n int) error {
	if n > maxNodes || !memlimit.Allows(uint64(n)*uint64(unsafe.Sizeof(node{}))) {
		return errMemory
	}
	nodes := make([]node, n)
	for i := copy(nodes, b.nodes); i < n; i++ {
		nodes[i].parent = noState
	}
	b.nodes = nodes
	return nil
}

// expand makes the children of parent, which is depth bytes long, and appends them
// to below. All shorter states are complete, so step works on them.
func (b *builder) expand(below []branch, parent branch, depth int) ([]branch, error) {
	first := len(below)
	b.labels = b.labels[:0]
	for i := parent.from; i < parent.to; i++ {
		class := b.sorted[i].classes[depth]
		if i == parent.from || class != b.labels[len(b.labels)-1] {
			b.labels = append(b.labels, class)
			below = append(below, branch{from: i})
		}
		below[len(below)-1].to = i + 1
	}
	if err := b.prepare(parent); err != nil {
		return nil, err
	}
	for i, class := range b.labels {
		child := &below[first+i]
		if depth > 0 {
			child.fail = b.step(parent.fail, class)
		}
		out := b.chain(child, depth+1)
		child.state = b.addChild(parent.state, class, child.fail, out)
	}
	return below, nil
}

// prepare readies parent for children with b.labels.
func (b *builder) prepare(parent branch) error {
	if b.table != nil {
		// Where it has no child, a state goes wherever its failure link would.
		copy(b.table[parent.state:][:b.classes], b.table[parent.fail:])
		return nil
	}
	if len(b.labels) == 0 {
		return nil // any base will do, as no node names this parent
	}
	base := b.packer.place(b.labels)
	b.nodes[parent.state/2].base = uint32(base)
	if need := base + int(b.classes); need > len(b.nodes) {
		return b.growNodes(need + need/8)
	}
	return nil
}

// addChild numbers a new state and records what is known of it.
func (b *builder) addChild(parent state, class uint8, fail state, out uint32) state {
	odd := min(out, 1)
	if b.table == nil {
		at := b.nodes[parent/2].base + uint32(class)
		b.nodes[at] = node{parent: parent, fail: fail, output: out}
		return 2*at + odd
	}
	s := state(b.rows*b.stride) + odd
	b.rows++
	b.table[s+b.classes] = out
	b.table[parent+uint32(class)] = s
	return s
}

// chain returns the output of a new state of the given length, and takes the
// patterns that end there off its range.
func (b *builder) chain(c *branch, length int) uint32 {
	shorter := b.output(c.fail)
	if b.wholeWords && shorter != 0 {
		p := b.patterns[b.sorted[c.from].index]
		if boundary, known := word.Nearby(p[len(p)-length:], int(b.outputs[shorter].length)); known && !boundary {
			shorter = b.outputs[shorter].shorter
		}
	}
	start := c.from
	for c.from < c.to && len(b.sorted[c.from].classes) == length {
		o := uint32(c.from + 1)
		b.outputs[o] = output{pattern: uint32(b.sorted[c.from].index), length: uint32(length), shorter: shorter, next: o + 1}
		c.from++
	}
	if c.from == start {
		return shorter
	}
	b.outputs[c.from].next = shorter // the last of the equal patterns
	return uint32(start + 1)
}
