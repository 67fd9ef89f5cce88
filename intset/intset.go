package intset

import (
	"fmt"
	"iter"
	"log/slog"
	"slices"

	"github.com/marrow/marrow/internal/nocopy"
)

// A Set holds distinct int64 values in ascending order. The zero Set is empty
// and ready to use. Copy one with [Set.Clone], not by assignment. A nil *Set
// passed as an argument counts as empty, like a missing key in Redis.
type Set struct {
	_ nocopy.Marker
	state
}

// state is apart from Set so that it can have value methods: see internal/textform.
//
// Invariants: the array that width names is strictly ascending, and the other two
// are empty.
type state struct {
	width width
	v16   []int16
	v32   []int32
	v64   []int64
}

type member interface{ int16 | int32 | int64 }

// A width says which of the three arrays holds the members.
type width uint8

const (
	width16 width = iota
	width32
	width64
)

func (w width) bytes() int { return 2 << w }

func widthOf(v int64) width {
	switch v {
	case int64(int16(v)):
		return width16
	case int64(int32(v)):
		return width32
	}
	return width64
}

// Of returns the set of the values, which may repeat and come in any order.
func Of(values ...int64) *Set {
	return fromSorted(distinctSorted(values))
}

// distinctSorted leaves its argument as it is.
func distinctSorted(values []int64) []int64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// fromSorted copies distinct ascending values into the narrowest set that
// holds them.
func fromSorted[T member](values []T) *Set {
	s := new(Set)
	if len(values) > 0 {
		s.state = stateOf(values, widthOfAll(values))
	}
	return s
}

// widthOfAll returns the narrowest width for ascending values, of which there is at
// least one.
func widthOfAll[T member](values []T) width {
	return max(widthOf(int64(values[0])), widthOf(int64(values[len(values)-1])))
}

// stateOf copies distinct ascending values, which must fit the width.
func stateOf[T member](values []T, w width) state {
	switch w {
	case width16:
		return state{width: w, v16: convert[int16](values)}
	case width32:
		return state{width: w, v32: convert[int32](values)}
	}
	return state{width: w, v64: convert[int64](values)}
}

// widen makes the set at least as wide as w.
func (s *Set) widen(w width) {
	switch {
	case w <= s.width:
	case s.width == width16:
		s.state = stateOf(s.v16, w)
	default:
		s.state = stateOf(s.v32, w)
	}
}

func convert[To, From member](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

// Len returns the number of members.
func (s *Set) Len() int { return len(s.v16) + len(s.v32) + len(s.v64) }

// String gives the number of members, and none of them.
func (s state) String() string {
	return fmt.Sprintf("intset.Set{%d members}", (&Set{state: s}).Len())
}

// LogValue makes log/slog print String.
func (s state) LogValue() slog.Value { return slog.StringValue(s.String()) }

// Size returns the bytes that the members take.
func (s *Set) Size() int { return s.Len() * s.width.bytes() }

// Contains reports whether v is a member.
func (s *Set) Contains(v int64) bool {
	_, present := s.Rank(v)
	return present
}

// Rank returns how many members are smaller than v, and whether v is one.
func (s *Set) Rank(v int64) (rank int, present bool) {
	switch s.width {
	case width16:
		return search(s.v16, v)
	case width32:
		return search(s.v32, v)
	}
	return search(s.v64, v)
}

// At returns the member of the given rank, counting from 0.
func (s *Set) At(rank int) (int64, bool) {
	switch i := uint(rank); {
	case i < uint(len(s.v16)):
		return int64(s.v16[i]), true
	case i < uint(len(s.v32)):
		return int64(s.v32[i]), true
	case i < uint(len(s.v64)):
		return s.v64[i], true
	}
	return 0, false
}

// Add adds v and reports whether it was new.
func (s *Set) Add(v int64) bool {
	i, present := s.Rank(v)
	if present {
		return false
	}
	s.widen(widthOf(v))
	switch s.width {
	case width16:
		s.v16 = slices.Insert(s.v16, i, int16(v))
	case width32:
		s.v32 = slices.Insert(s.v32, i, int32(v))
	default:
		s.v64 = slices.Insert(s.v64, i, v)
	}
	return true
}

// AddBatch adds the values, which may repeat and come in any order, and returns how
// many were new. It sorts a copy of them and merges that in, so no member moves more
// than once, where a loop of Add moves the members for each value.
func (s *Set) AddBatch(values []int64) (added int) {
	fresh := slices.DeleteFunc(distinctSorted(values), s.Contains)
	if len(fresh) == 0 {
		return 0
	}
	s.widen(widthOfAll(fresh))
	switch s.width {
	case width16:
		s.v16 = insertAll(s.v16, fresh)
	case width32:
		s.v32 = insertAll(s.v32, fresh)
	default:
		s.v64 = insertAll(s.v64, fresh)
	}
	return len(fresh)
}

// insertAll merges ascending values, none of which is a member yet, into the members.
// It works from the back, where the array has grown, and so needs no second array.
func insertAll[T member](members []T, fresh []int64) []T {
	unmoved := len(members)
	members = slices.Grow(members, len(fresh))[:unmoved+len(fresh)]
	for i, v := range slices.Backward(fresh) {
		// The members above v move up by one for v and for each of the i values before it.
		rank, _ := search(members[:unmoved], v)
		copy(members[rank+i+1:], members[rank:unmoved])
		members[rank+i] = T(v)
		unmoved = rank
	}
	return members
}

// Delete removes v and reports whether it was a member.
func (s *Set) Delete(v int64) bool {
	i, present := s.Rank(v)
	if !present {
		return false
	}
	switch s.width {
	case width16:
		s.v16 = remove(s.v16, i)
	case width32:
		s.v32 = remove(s.v32, i)
	default:
		s.v64 = remove(s.v64, i)
	}
	return true
}

// remove deletes values[i], and gives up an array that is mostly unused.
func remove[T member](values []T, i int) []T {
	values = slices.Delete(values, i, i+1)
	if cap(values) > 4*len(values)+16 {
		return append([]T(nil), values...)
	}
	return values
}

// All yields the members in ascending order. The loop may change the set: it
// goes on with the first member above the one just yielded, and yields no more
// members than the set had at the start.
func (s *Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		i := 0
		for range s.Len() {
			v, ok := s.At(i)
			if !ok || !yield(v) {
				return
			}
			// Unless a write has moved v, the next member is the one after it.
			now, present := s.At(i)
			if !present || now != v {
				i, present = s.Rank(v)
			}
			if present {
				i++
			}
		}
	}
}

// Equal reports whether both sets have the same members, whatever their widths.
func (s *Set) Equal(other *Set) bool {
	return s.Len() == other.orEmpty().Len() && s.IntersectionLen(other) == s.Len()
}

// Clear removes all members and releases their memory.
func (s *Set) Clear() { s.state = state{} }

// Clone returns an independent copy.
func (s *Set) Clone() *Set {
	return &Set{state: state{s.width, slices.Clone(s.v16), slices.Clone(s.v32), slices.Clone(s.v64)}}
}
