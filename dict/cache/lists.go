package cache

import "slices"

// lists is a fixed number of doubly linked lists of slots, held in one array. Each
// list is a circle through a sentinel node. The sentinels come first, so list n is
// node n, and slot i is node count+i. A slot is in at most one list.
type lists struct {
	count int32
	nodes []link // empty until the first slot comes
}

type link struct{ prev, next int32 }

// include makes a node for slot i, if that is a new one.
func (l *lists) include(i int32) {
	for node := int32(len(l.nodes)); node <= l.count+i; node++ {
		l.nodes = append(l.nodes, link{node, node})
	}
}

func (l *lists) isEmpty(list int32) bool { return l.nodes[list].next == list }

// front returns the first slot of a list that is not empty.
func (l *lists) front(list int32) int32 { return l.nodes[list].next - l.count }

// pushBack appends slot i, which is in no list.
func (l *lists) pushBack(list, i int32) { l.appendChain(list, l.count+i, l.count+i) }

func (l *lists) remove(i int32) {
	node := l.nodes[l.count+i]
	l.nodes[node.prev].next = node.next
	l.nodes[node.next].prev = node.prev
}

// moveAll appends the whole of one list to another, without visiting its slots.
func (l *lists) moveAll(from, to int32) {
	if l.isEmpty(from) {
		return
	}
	sentinel := l.nodes[from]
	l.nodes[from] = link{from, from}
	l.appendChain(to, sentinel.next, sentinel.prev)
}

// appendChain appends the linked nodes from first to last.
func (l *lists) appendChain(list, first, last int32) {
	tail := l.nodes[list].prev
	l.nodes[tail].next = first
	l.nodes[first].prev = tail
	l.nodes[last].next = list
	l.nodes[list].prev = last
}

func (l *lists) clone() lists { return lists{l.count, slices.Clone(l.nodes)} }
