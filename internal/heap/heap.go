// Package heap is a binary min-heap. container/heap would allocate for each
// value and compare through an interface.
package heap

import "cmp"

// An Item is a value with its priority, which must not be NaN.
type Item[P cmp.Ordered, V any] struct {
	Priority P
	Value    V
}

// A Min is a heap whose lowest priority is at index 0. The children of item i are
// at 2i+1 and 2i+2, and neither has a lower priority than item i. The zero value
// is empty, and h[:0] empties a heap but keeps its memory.
type Min[P cmp.Ordered, V any] []Item[P, V]

// Push adds a value.
func (h *Min[P, V]) Push(priority P, value V) {
	items := append(*h, Item[P, V]{})
	hole := len(items) - 1
	for hole > 0 {
		parent := (hole - 1) / 2
		if items[parent].Priority <= priority {
			break
		}
		items[hole] = items[parent]
		hole = parent
	}
	items[hole] = Item[P, V]{priority, value}
	*h = items
}

// Pop removes and returns the lowest item. The heap must not be empty.
func (h *Min[P, V]) Pop() Item[P, V] {
	items := *h
	end := len(items) - 1
	lowest, last := items[0], items[end]
	items[end] = Item[P, V]{} // so that the value can be collected
	*h = items[:end]
	if end > 0 {
		h.ReplaceMin(last.Priority, last.Value)
	}
	return lowest
}

// ReplaceMin is Pop and then Push in one pass. The heap must not be empty.
func (h *Min[P, V]) ReplaceMin(priority P, value V) {
	items := *h
	hole := 0
	for child := 1; child < len(items); child = 2*hole + 1 {
		if child+1 < len(items) {
			// Either child is as likely, so a branch would often be mispredicted.
			child += oneIf(items[child+1].Priority < items[child].Priority)
		}
		if priority <= items[child].Priority {
			break
		}
		items[hole] = items[child]
		hole = child
	}
	items[hole] = Item[P, V]{priority, value}
}

// oneIf compiles to an instruction that sets a register, with no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
