package zset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/marrow/marrow/dict"
)

// An Aggregate says how [Union] and [Intersection] combine the scores that a
// member has in several sets.
type Aggregate int

// The choices of Redis's AGGREGATE.
const (
	Sum Aggregate = iota
	Min
	Max
)

func (a Aggregate) combine(x, y float64) float64 {
	switch a {
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	}
	return asScore(x + y)
}

// asScore turns NaN and -0 into 0.
func asScore(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return positiveZero(score)
}

func orEmpty(s *Set) *Set {
	if s == nil {
		return new(Set)
	}
	return s
}

// An operand is one set of a union or intersection.
type operand struct {
	set    *Set
	weight float64
}

// weigh converts its product so that no machine fuses it with the sum.
func (o operand) weigh(score float64) float64 { return asScore(float64(score * o.weight)) }

// operands pairs sets with weights, smallest set first. That is the fast order
// for an intersection, and the one in which Redis adds, so sums round alike.
func operands(sets []*Set, weights []float64, how Aggregate) ([]operand, error) {
	switch {
	case how < Sum || how > Max:
		return nil, fmt.Errorf("%w: aggregate %d is not Sum, Min or Max", ErrInvalid, how)
	case len(weights) > 0 && len(weights) != len(sets):
		return nil, fmt.Errorf("%w: %d weights for %d sets", ErrInvalid, len(weights), len(sets))
	case slices.ContainsFunc(weights, math.IsNaN):
		return nil, fmt.Errorf("%w: a weight is not a number", ErrInvalid)
	}
	ops := make([]operand, len(sets))
	for i, s := range sets {
		ops[i] = operand{orEmpty(s), 1}
		if len(weights) > 0 {
			ops[i].weight = weights[i]
		}
	}
	slices.SortStableFunc(ops, func(a, b operand) int { return cmp.Compare(a.set.Len(), b.set.Len()) })
	return ops, nil
}

// Union returns a new set of the members that are in any of sets, as ZUNION and
// ZUNIONSTORE do. Each score is multiplied by its set's weight, or by 1 if there
// are no weights, and a member's products are then combined. A product or sum
// that is not a number, such as 0 times infinity, counts as 0.
//
// A nil set is empty. A NaN weight, a wrong number of weights or an unknown
// aggregate gives [ErrInvalid].
func Union(sets []*Set, weights []float64, how Aggregate) (*Set, error) {
	ops, err := operands(sets, weights, how)
	if err != nil {
		return nil, err
	}
	scores := new(dict.Map[string, float64])
	for _, o := range ops {
		for member, score := range o.set.All() {
			score = o.weigh(score)
			before, present := scores.Set(member, score)
			if present {
				scores.Set(member, how.combine(before, score))
			}
		}
	}
	return fromScores(scores), nil
}

// fromScores builds a set around a dict, which it may keep.
func fromScores(scores *dict.Map[string, float64]) *Set {
	if scores.Len() <= maxPackedLen {
		s := new(Set)
		for member, score := range scores.All() {
			s.put(member, score)
		}
		return s
	}
	l := &large{scores: scores}
	for member, score := range scores.All() {
		l.link(item{Score: score, Member: member})
	}
	return &Set{setState: setState{large: l}}
}

// Intersection is [Union] for the members that are in all of sets, as ZINTER and
// ZINTERSTORE are. It takes one lookup in each other set for each member of the
// smallest. With no sets the result is empty.
func Intersection(sets []*Set, weights []float64, how Aggregate) (*Set, error) {
	ops, err := operands(sets, weights, how)
	if err != nil {
		return nil, err
	}
	common := new(Set)
	if len(ops) == 0 {
		return common, nil
	}
members:
	for member, score := range ops[0].set.All() {
		score = ops[0].weigh(score)
		for _, o := range ops[1:] {
			other, present := o.set.Score(member)
			if !present {
				continue members
			}
			score = how.combine(score, o.weigh(other))
		}
		common.put(member, score)
	}
	return common, nil
}

// Difference returns a new set of the members that are in none of the others,
// with their scores, as ZDIFF and ZDIFFSTORE do. A nil set is empty.
func (s *Set) Difference(others ...*Set) *Set {
	s = orEmpty(s)
	excluded := memberOfAny(others, s.Len())
	rest := new(Set)
	for member, score := range s.All() {
		if !excluded(member) {
			rest.put(member, score)
		}
	}
	return rest
}

// memberOfAny returns a test of whether any of sets has a member, which is to be
// called the given number of times.
func memberOfAny(sets []*Set, calls int) func(member string) bool {
	sets = slices.DeleteFunc(slices.Clone(sets), func(s *Set) bool { return s == nil })
	total := 0
	for _, s := range sets {
		total += s.Len()
	}
	// Looking a member up in every set is the slower way when they are many and
	// small: then it pays to gather them in one.
	if len(sets) > 1 && total/len(sets) < calls/4 {
		var all dict.Map[string, struct{}]
		for _, s := range sets {
			for member := range s.All() {
				all.Set(member, struct{}{})
			}
		}
		return func(member string) bool {
			_, present := all.Get(member)
			return present
		}
	}
	return func(member string) bool {
		return slices.ContainsFunc(sets, func(s *Set) bool {
			_, present := s.Score(member)
			return present
		})
	}
}
