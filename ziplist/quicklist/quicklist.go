package quicklist

import (
	"math"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
)

// The limits of the packed form, both inclusive.
const (
	maxPackedLen   = 512
	maxPackedValue = 64
)

// A List is a sequence of strings. The zero List is empty and ready to use.
// Copy one with [List.Clone], not by assignment.
type List struct {
	_ nocopy.Marker
	listState
}

// listState is embedded so that the methods in text.go work on a List that is passed
// by value.
//
// Invariants:
//   - While ring is nil, small has the elements, within the limits of the packed form.
//   - Otherwise small is empty, and ring is not.
type listState struct {
	small  rawziplist.List
	ring   *ring
	writes uint64 // tells a loop that its cursor is stale
}

// Len returns the number of elements.
func (l *List) Len() int {
	if l.ring != nil {
		return l.ring.count
	}
	return l.small.Len()
}

// Packed reports whether the list is still a single ziplist.
func (l *List) Packed() bool { return l.ring == nil }

// beforeWrite prepares a write of value that lengthens the list by added elements.
// It leaves the packed form if that cannot take it.
func (l *List) beforeWrite(value string, added int) {
	l.writes++
	if l.ring == nil && (len(value) > maxPackedValue || l.small.Len()+added > maxPackedLen) {
		l.unpack()
	}
}

// unpack changes a packed list to a ring.
func (l *List) unpack() {
	l.ring = new(ring)
	var scratch [redisint.MaxDigits]byte
	for at := 0; at < l.small.End(); {
		e, next := l.small.Read(at)
		l.ring.pushBack(e.View(&scratch)) // short, so it is copied
		at = next
	}
	l.small = rawziplist.List{}
}

// afterDelete ends a write that took elements out.
func (l *List) afterDelete() {
	l.writes++
	if l.ring != nil && l.ring.count == 0 {
		l.ring = nil
	}
}

// PushBack appends value, as RPUSH does.
func (l *List) PushBack(value string) {
	l.beforeWrite(value, 1)
	if l.ring == nil {
		l.small.Push(rawziplist.Of(value))
	} else {
		l.ring.pushBack(value)
	}
}

// PushFront puts value first, as LPUSH does.
func (l *List) PushFront(value string) { l.Insert(0, value) }

// PopBack removes and returns the last element, as RPOP does.
func (l *List) PopBack() (string, bool) { return l.pop(l.Len() - 1) }

// PopFront removes and returns the first element, as LPOP does.
func (l *List) PopFront() (string, bool) { return l.pop(0) }

func (l *List) pop(i int) (string, bool) {
	if l.Len() == 0 {
		return "", false
	}
	c := l.seek(i)
	value := c.value()
	if c.node == nil {
		l.small.Splice(c.at, 1)
	} else {
		l.ring.pop(c.node, c.at)
	}
	l.afterDelete()
	return value, true
}

// At returns element i, counting from 0, as LINDEX does.
func (l *List) At(i int) (string, bool) {
	if i < 0 || i >= l.Len() {
		return "", false
	}
	c := l.seek(i)
	return c.value(), true
}

// Index returns the position of the first element equal to value, as LPOS does.
func (l *List) Index(value string) (int, bool) {
	if l.ring != nil {
		return l.ring.index(value)
	}
	_, i, ok := l.small.Find(value)
	return i, ok
}

// Set replaces element i, as LSET does, and reports whether there is one.
func (l *List) Set(i int, value string) bool {
	if i < 0 || i >= l.Len() {
		return false
	}
	l.beforeWrite(value, 0)
	if l.ring == nil {
		l.small.Splice(l.small.Offset(i), 1, rawziplist.Of(value))
	} else {
		l.ring.set(i, value)
	}
	return true
}

// Insert puts value before element i, or at the end if i is Len. It reports
// false for any other i. With [List.Index] it does the work of LINSERT.
func (l *List) Insert(i int, value string) bool {
	if i < 0 || i > l.Len() {
		return false
	}
	l.beforeWrite(value, 1)
	if l.ring == nil {
		l.small.Splice(l.small.Offset(i), 0, rawziplist.Of(value))
	} else {
		l.ring.insert(i, value)
	}
	return true
}

// Remove removes elements equal to value and returns how many, as LREM does:
// the first count of them if count is positive, the last -count if it is
// negative, and all if it is 0.
func (l *List) Remove(value string, count int) (removed int) {
	limit := max(count, -count)
	if limit <= 0 { // the negation of the lowest int is negative too
		limit = math.MaxInt
	}
	if l.ring != nil {
		removed = l.ring.remove(value, limit, count < 0)
	} else {
		removed = removeEntries(&l.small, value, limit, count < 0)
	}
	l.afterDelete()
	return removed
}

// DeleteFunc removes the elements for which del is true, and returns how many they
// were. It calls del once for each element, first to last, and takes linear time.
// It panics if del is nil or changes the list.
func (l *List) DeleteFunc(del func(string) bool) int {
	if del == nil {
		panic("quicklist: nil del function")
	}
	writes := l.writes
	guarded := func(element string) bool {
		doomed := del(element)
		if l.writes != writes {
			panic("quicklist: the list was changed during DeleteFunc")
		}
		return doomed
	}
	before := l.Len()
	if l.ring == nil {
		deleteEntries(&l.small, 0, guarded)
		l.afterDelete()
		return before - l.Len()
	}
	// The list is whole after each node, so del may read it, or panic.
	for position := 0; position < l.Len(); {
		position = l.ring.deleteInNode(position, guarded)
		l.afterDelete()
		writes = l.writes
	}
	return before - l.Len()
}

// DeleteSlice removes the elements at positions [from, to), clamped to the
// list, and returns how many they were.
func (l *List) DeleteSlice(from, to int) int {
	from, to = max(from, 0), min(to, l.Len())
	if from >= to {
		return 0
	}
	if l.ring != nil {
		l.ring.delete(from, to-from)
	} else {
		l.small.Splice(l.small.Offset(from), to-from)
	}
	l.afterDelete()
	return to - from
}

// Trim keeps only the elements at positions [from, to), as LTRIM does, and
// returns how many it removed.
func (l *List) Trim(from, to int) int {
	behind := l.DeleteSlice(to, l.Len()) // first, while to still means what it did
	return behind + l.DeleteSlice(0, from)
}

// Clear removes all elements and releases their memory.
func (l *List) Clear() { l.listState = listState{writes: l.writes + 1} }

// Clone returns an independent copy.
func (l *List) Clone() *List {
	c := new(List)
	if l.ring != nil {
		c.ring = l.ring.clone()
	} else {
		c.small = l.small.Clone()
	}
	return c
}
