package strset

import (
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/redisint"
	"github.com/marrow/marrow/intset"
)

// maxPackedLen is the inclusive limit of the packed form.
const maxPackedLen = 512

// A Set holds distinct strings. The zero Set is empty and ready to use. Copy
// one with [Set.Clone], not by assignment.
type Set struct {
	small intset.Set                  // in use while large is nil
	large *dict.Map[string, struct{}] // never empty
}

// Len returns the number of members.
func (s *Set) Len() int {
	if s.large != nil {
		return s.large.Len()
	}
	return s.small.Len()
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
	return isInt && s.small.Contains(v)
}

// Add adds member, as SADD does, and reports whether it was new.
func (s *Set) Add(member string) bool {
	if s.large == nil {
		if v, isInt := redisint.Parse(member); isInt && (s.small.Len() < maxPackedLen || s.small.Contains(v)) {
			return s.small.Add(v)
		}
		s.unpack()
	}
	_, present := s.large.Set(member, struct{}{})
	return !present
}

func (s *Set) unpack() {
	large := new(dict.Map[string, struct{}])
	for v := range s.small.All() {
		large.Set(strconv.FormatInt(v, 10), struct{}{})
	}
	*s = Set{large: large}
}

// Delete removes member, as SREM does, and reports whether it was there.
func (s *Set) Delete(member string) bool {
	if s.large == nil {
		v, isInt := redisint.Parse(member)
		return isInt && s.small.Delete(v)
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
	if s.small.Len() == 0 {
		return "", false
	}
	v, _ := s.small.At(rand.IntN(s.small.Len()))
	return strconv.FormatInt(v, 10), true
}

// Pop removes and returns a member picked at random, as SPOP does, or false if
// the set is empty.
func (s *Set) Pop() (string, bool) {
	member, ok := s.Random()
	return member, ok && s.Delete(member)
}

// All yields the members in no particular order, as SMEMBERS does. The loop may
// change the set, with the promises of a built-in map: a member that stays is
// yielded once; one deleted before its turn is not yielded; one added may or
// may not be.
func (s *Set) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		if large := s.large; large != nil {
			for member := range large.All() {
				if s.large != large || !yield(member) {
					return
				}
			}
			return
		}
		// The copy holds the loop's place through any write, even a change of
		// form.
		for v := range s.small.Clone().All() {
			member := strconv.FormatInt(v, 10)
			if (s.small.Contains(v) || s.Contains(member)) && !yield(member) {
				return
			}
		}
	}
}

// Clear removes all members and releases their memory.
func (s *Set) Clear() { *s = Set{} }

// Clone returns an independent copy.
func (s *Set) Clone() *Set {
	if s.large != nil {
		return &Set{large: s.large.Clone()}
	}
	return &Set{small: *s.small.Clone()}
}
