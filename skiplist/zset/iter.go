package zset

import (
	"cmp"
	"iter"

	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// The step from one rank to the next.
const (
	up   = 1
	down = -1
)

// All yields each member and its score, lowest first. If the loop changes the
// set, it goes on with the first member above the score and member just yielded,
// and yields no more members than the set had at its start. A member whose score
// is changed on its own turn does not come again.
func (s *Set) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(0, up, s.Len(), nil, yield) }
}

// Backward is [Set.All] in the other direction, highest first.
func (s *Set) Backward() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(s.Len()-1, down, s.Len(), nil, yield) }
}

// Slice is [Set.All] for the ranks [from, to), clamped to the set, as ZRANGE is.
// A loop that changes the set gets no more members than the range had at its
// start, and none beyond the score and member that ended it.
func (s *Set) Slice(from, to int) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		if from, to := bptree.Clamp(from, to, s.Len()); from < to {
			last := s.at(to - 1)
			s.walk(from, up, to-from, &last, yield)
		}
	}
}

// BackwardSlice is [Set.Slice] highest first, with positions counted from the
// highest, as ZRANGE with REV is: (0, 10) is the top ten. The ranks [from, to)
// are the positions [Len()-to, Len()-from).
func (s *Set) BackwardSlice(from, to int) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		if from, to := bptree.Clamp(from, to, s.Len()); from < to {
			last := s.at(s.Len() - to)
			s.walk(s.Len()-1-from, down, to-from, &last, yield)
		}
	}
}

// walk yields up to limit members from a rank on, and none beyond last if there is
// one. It reads a batch at a time, until the loop's body writes to the set.
func (s *Set) walk(rank, step, limit int, last *item, yield func(string, float64) bool) {
	var buf [runLen]entry
	writes := s.writes
	for limit > 0 {
		batch, i := s.batchAt(rank, step, buf[:min(len(buf), limit)])
		for ; uint(i) < uint(len(batch)); i += step { // -1 is a huge uint
			it := batch[i].Key
			if !yield(it.Member, it.Score) {
				return
			}
			limit--
			if limit == 0 {
				return
			}
			if s.writes != writes {
				s.walkAfterWrite(it, step, limit, last, yield)
				return
			}
			rank += step
		}
	}
}

// walkAfterWrite goes on with a walk whose body changed the set on being given it.
// After each write it finds its place again by score and member, which works even
// if the form has changed.
func (s *Set) walkAfterWrite(it item, step, limit int, last *item, yield func(string, float64) bool) {
	// A member that is moved ahead on its turn would use up the limit by coming
	// again, and another would never come.
	movedAhead := map[string]bool{}
	resume := func(yielded item) (rank int) {
		rank, present := s.search(yielded)
		if !present {
			score, kept := s.Score(yielded.Member)
			if kept && cmp.Compare(score, yielded.Score) == step {
				movedAhead[yielded.Member] = true
			}
		}
		if step == up && !present {
			return rank // which its successor has taken
		}
		return rank + step
	}

	var buf [1]entry // more writes are likely, so copy no more than is needed
	rank := resume(it)
	for 0 <= rank && rank < s.Len() {
		batch, i := s.batchAt(rank, step, buf[:])
		writes := s.writes
		for ; uint(i) < uint(len(batch)); i += step {
			it := batch[i].Key
			if last != nil && it.Compare(*last) == step {
				return
			}
			rank += step
			if movedAhead[it.Member] {
				continue
			}
			if !yield(it.Member, it.Score) {
				return
			}
			limit--
			if limit == 0 {
				return
			}
			if s.writes != writes {
				rank = resume(it)
				break
			}
		}
	}
}

// batchAt returns neighbouring entries in ascending order, and the index among them
// of a rank, which must be in range. A packed set copies them to buf.
func (s *Set) batchAt(rank, step int, buf []entry) (batch []entry, i int) {
	if s.large != nil {
		return s.large.order.Leaf(rank)
	}
	return s.small.readRun(buf, rank, step)
}
