package strset

import (
	"iter"

	"github.com/marrow/marrow/intset"
)

// Union returns a new set of the members of either set, as SUNION does. Here
// and in the other operations on two sets, a nil set is empty.
func (s *Set) Union(other *Set) *Set {
	s, other = orEmpty(s), orEmpty(other)
	if s.Packed() && other.Packed() {
		return ofInts(s.ints().Union(other.ints()))
	}
	smaller, larger := bySize(s, other)
	result := larger.Clone()
	for member := range smaller.All() {
		result.Add(member)
	}
	return result
}

// Intersection returns a new set of the members of both sets, as SINTER does.
// It takes time in proportion to the smaller set.
func (s *Set) Intersection(other *Set) *Set {
	s, other = orEmpty(s), orEmpty(other)
	if s.Packed() && other.Packed() {
		return ofInts(s.ints().Intersection(other.ints()))
	}
	smaller, larger := bySize(s, other)
	return collect(smaller.filter(larger, true))
}

// Difference returns a new set of the members of s that other lacks, as SDIFF
// does.
func (s *Set) Difference(other *Set) *Set {
	s, other = orEmpty(s), orEmpty(other)
	if s.Packed() && other.Packed() {
		return ofInts(s.ints().Difference(other.ints()))
	}
	return collect(s.filter(other, false))
}

// IntersectionLen counts the members of both sets, as SINTERCARD does.
func (s *Set) IntersectionLen(other *Set) (count int) {
	s, other = orEmpty(s), orEmpty(other)
	if s.Packed() && other.Packed() {
		return s.ints().IntersectionLen(other.ints())
	}
	smaller, larger := bySize(s, other)
	for range smaller.filter(larger, true) {
		count++
	}
	return count
}

// Equal reports whether both sets have the same members, whatever their forms.
func (s *Set) Equal(other *Set) bool {
	s, other = orEmpty(s), orEmpty(other)
	return s.Len() == other.Len() && s.IntersectionLen(other) == s.Len()
}

func orEmpty(s *Set) *Set {
	if s == nil {
		return new(Set)
	}
	return s
}

// ofInts builds a set around an intset, which it may keep.
func ofInts(ints *intset.Set) *Set {
	s := &Set{setState: setState{small: ints}}
	if s.Len() > maxPackedLen {
		s.unpack()
	}
	return s
}

func bySize(a, b *Set) (smaller, larger *Set) {
	if a.Len() > b.Len() {
		return b, a
	}
	return a, b
}

// filter yields the members of s that are in other, or those that are not.
func (s *Set) filter(other *Set, in bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for member := range s.All() {
			if other.Contains(member) == in && !yield(member) {
				return
			}
		}
	}
}

func collect(members iter.Seq[string]) *Set {
	s := new(Set)
	for member := range members {
		s.Add(member)
	}
	return s
}
