package zset

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// ErrInvalid reports a score or weight that is NaN, or options that make no
// sense together.
var ErrInvalid = errors.New("zset: invalid argument")

// An item is a member and its score: the key by which both forms are ordered.
type item = bptree.Scored

// A Set holds a score for each of its members. The zero Set is empty and ready
// to use. Copy one with [Set.Clone], not by assignment.
type Set struct {
	_ nocopy.Marker
	setState
}

// setState is embedded so that the methods in text.go work on a Set that is passed
// by value.
//
// Invariants:
//   - While large is nil, small has the members, within the limits of the packed form.
//   - Otherwise small is empty, and large is not.
//   - No score is NaN or -0.
type setState struct {
	small  small
	large  *large
	writes uint64 // tells a loop that its place is stale
}

// Len returns the number of members, as ZCARD does.
func (s *Set) Len() int {
	if s.large != nil {
		return s.large.order.Len()
	}
	return s.small.len()
}

// Packed reports whether the set is still a ziplist.
func (s *Set) Packed() bool { return s.large == nil }

// Score returns the score of a member, as ZSCORE does.
func (s *Set) Score(member string) (float64, bool) {
	if s.large != nil {
		return s.large.scores.Get(member)
	}
	return s.small.score(member)
}

// Add gives a member a score, as ZADD does, and reports whether the member is
// new. A NaN score gives [ErrInvalid].
func (s *Set) Add(member string, score float64) (added bool, err error) {
	if math.IsNaN(score) {
		return false, errNaN(member)
	}
	return s.put(member, score), nil
}

func errNaN(member string) error {
	return fmt.Errorf("%w: the score of %.40q is not a number", ErrInvalid, member)
}

// put is Add for a score that is a number.
func (s *Set) put(member string, score float64) (added bool) {
	it := item{Score: positiveZero(score), Member: member}
	s.writes++
	if s.large == nil {
		added, fits := s.small.put(it)
		if fits {
			return added
		}
		s.large = s.small.unpack()
		s.small = small{}
	}
	return s.large.put(it)
}

// positiveZero turns -0 into 0.
func positiveZero(score float64) float64 {
	if score == 0 {
		return 0
	}
	return score
}

// A Condition limits what [Set.AddIf] may do. Combine them with |.
type Condition uint8

// The options of ZADD. GT and LT do not keep a new member out; XX does.
const (
	NX Condition = 1 << iota // only add a new member
	XX                       // only update a member that is there
	GT                       // only update to a greater score
	LT                       // only update to a lesser score
)

// AddIf is [Set.Add] under a condition, as ZADD with options is. It reports
// whether the member is new, and whether an old member's score has changed;
// ZADD's CH counts both. Condition 0 allows everything. NX with any other
// condition, GT with LT, or a NaN score gives [ErrInvalid].
func (s *Set) AddIf(member string, score float64, when Condition) (added, updated bool, err error) {
	switch when {
	case 0, NX, XX, GT, LT, XX | GT, XX | LT:
	default:
		return false, false, fmt.Errorf("%w: condition %#b; use one of NX, XX, GT and LT, or XX with GT or LT", ErrInvalid, when)
	}
	if math.IsNaN(score) {
		return false, false, errNaN(member)
	}
	if old, present := s.Score(member); present {
		mayRise := when&(NX|LT) == 0
		mayFall := when&(NX|GT) == 0
		updated = score > old && mayRise || score < old && mayFall
	} else {
		added = when&XX == 0
	}
	if added || updated {
		s.put(member, score)
	}
	return added, updated, nil
}

// Incr adds by to the score of a member and returns the sum, as ZINCRBY does. A
// missing member starts at 0. A sum that is NaN, as that of opposite infinities
// is, gives [ErrInvalid] and changes nothing.
func (s *Set) Incr(member string, by float64) (float64, error) {
	old, _ := s.Score(member)
	sum := old + by
	if math.IsNaN(sum) {
		return 0, fmt.Errorf("%w: the score of %.40q would be %v plus %v, which is not a number", ErrInvalid, member, old, by)
	}
	s.put(member, sum)
	return sum, nil
}

// Delete removes a member, as ZREM does, and reports whether it was there.
func (s *Set) Delete(member string) (present bool) {
	if s.large != nil {
		present = s.large.delete(member)
	} else {
		present = s.small.delete(member)
	}
	if present {
		s.afterDelete()
	}
	return present
}

// DeleteSlice removes the members of ranks [from, to), clamped to the set, and
// returns how many they were. It stands for the ZREMRANGEBY commands.
func (s *Set) DeleteSlice(from, to int) int {
	from, to = bptree.Clamp(from, to, s.Len())
	switch {
	case from == to:
	case to-from == s.Len():
		s.Clear()
	case s.large != nil:
		s.large.deleteSlice(from, to)
		s.afterDelete()
	default:
		s.small.deleteSlice(from, to)
		s.afterDelete()
	}
	return to - from
}

// afterDelete ends a write that took members out.
func (s *Set) afterDelete() {
	s.writes++
	if s.Len() == 0 {
		s.Clear()
	}
}

// PopMin removes and returns the member of rank 0, as ZPOPMIN does, or false if
// the set is empty.
func (s *Set) PopMin() (string, float64, bool) { return s.pop(0) }

// PopMax removes and returns the member of the highest rank, as ZPOPMAX does, or
// false if the set is empty.
func (s *Set) PopMax() (string, float64, bool) { return s.pop(s.Len() - 1) }

func (s *Set) pop(rank int) (member string, score float64, ok bool) {
	member, score, ok = s.At(rank)
	s.DeleteSlice(rank, rank+1)
	return member, score, ok
}

// Random returns a member and its score, each with the same chance, as
// ZRANDMEMBER does, or false if the set is empty.
func (s *Set) Random() (string, float64, bool) { return s.At(rand.IntN(max(s.Len(), 1))) }

// Clear removes all members and releases their memory.
func (s *Set) Clear() { s.setState = setState{writes: s.writes + 1} }

// Clone returns an independent copy.
func (s *Set) Clone() *Set {
	c := new(Set)
	if s.large != nil {
		c.large = &large{s.large.order.Clone(), s.large.scores.Clone()}
	} else {
		c.small.pairs = s.small.pairs.Clone()
	}
	return c
}
