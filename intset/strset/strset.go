package strset

import (
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/intset"
)

// maxPackedLen is the inclusive limit of the packed form.
const maxPackedLen = 512

// A Set holds distinct strings. The zero Set is empty and ready to use. Copy
// one with [Set.Clone], not by assignment.
type Set struct {
	_ nocopy.Marker
	setState
}

// setState is embedded so that the methods in text.go work on a Set that is passed
// by value.
//
// Invariants:
//   - At most one of small and large is not nil.
//   - small has at most maxPackedLen members, and large has at least one.
type setState struct {
	small *intset.Set
	large *dict.Map[string, struct{}]
}

// noInts stands in for a nil small. Nothing writes to it.
var noInts intset.Set

// ints returns the members of a packed set for reading, and none for a large one.
func (s *Set) ints() *intset.Set {
	if s.small == nil {
		return &noInts
	}
	return s.small
}

// Len returns the number of members.
func (s *Set) Len() int {
	if s.large != nil {
		return s.large.Len()
	}
	return s.ints().Len()
}

// Packed reports whether the set is still an intset.
func (s *Set) Packed() bool { return s.large == nil }

// Contains reports whether member is in the set, as SISMEMBER does.
func (s *Set) Contains(member string) bool {
	if s.large != nil {
		_, present := s.large.Get(member)
		return present
	}
	v, isInt := redisint.Parse(member)
	return isInt && s.ints().Contains(v)
}

// Add adds member, as SADD does, and reports whether it was new.
func (s *Set) Add(member string) bool {
	if s.large == nil {
		v, isInt := redisint.Parse(member)
		if isInt && (s.Len() < maxPackedLen || s.small.Contains(v)) {
			if s.small == nil {
				s.small = new(intset.Set)
			}
			return s.small.Add(v)
		}
		s.unpack()
	}
	_, present := s.large.Set(member, struct{}{})
	return !present
}

// unpack changes a packed set to the large form.
func (s *Set) unpack() {
	s.large = new(dict.Map[string, struct{}])
	for v := range s.ints().All() {
		s.large.Set(strconv.FormatInt(v, 10), struct{}{})
	}
	s.small = nil
}

// Delete removes member, as SREM does, and reports whether it was there.
func (s *Set) Delete(member string) bool {
	if s.large == nil {
		v, isInt := redisint.Parse(member)
		return isInt && s.small != nil && s.small.Delete(v)
	}
	_, present := s.large.Delete(member)
	if s.large.Len() == 0 {
		s.Clear()
	}
	return present
}

// Random returns a member picked at random, as SRANDMEMBER does, or false if
// the set is empty.
func (s *Set) Random() (string, bool) {
	if s.large != nil {
		member, _, ok := s.large.Random()
		return member, ok
	}
	if s.ints().Len() == 0 {
		return "", false
	}
	v, _ := s.small.At(rand.IntN(s.ints().Len()))
	return strconv.FormatInt(v, 10), true
}

// Pop removes and returns a member picked at random, as SPOP does, or false if
// the set is empty.
func (s *Set) Pop() (string, bool) {
	member, ok := s.Random()
	if ok {
		s.Delete(member)
	}
	return member, ok
}

// All yields the members in no particular order, as SMEMBERS does. The loop may
// change the set: a member that stays is yielded once; one deleted before its turn
// is not yielded, nor is a new one.
func (s *Set) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		if large := s.large; large != nil {
			for member := range large.All() {
				// Clear and UnmarshalBinary replace the dict, and leave the old one full.
				if s.large != large || !yield(member) {
					return
				}
			}
			return
		}
		// The copy holds the loop's place through any write, even a change of
		// form.
		for v := range s.ints().Clone().All() {
			member := strconv.FormatInt(v, 10)
			present := s.ints().Contains(v) || s.Contains(member) // the first spares parsing
			if present && !yield(member) {
				return
			}
		}
	}
}

// Clear removes all members and releases their memory.
func (s *Set) Clear() { s.setState = setState{} }

// Clone returns an independent copy.
func (s *Set) Clone() *Set {
	if s.large != nil {
		return &Set{setState: setState{large: s.large.Clone()}}
	}
	return ofInts(s.ints().Clone())
}
