package zset

import (
	"iter"
	"math"

	"github.com/marrow/marrow/skiplist/internal/bptree"
)

// Rank returns how many members come before a member, as ZRANK does, or 0 and
// false if it is not there.
func (s *Set) Rank(member string) (int, bool) {
	if s.large == nil {
		return s.small.rank(member)
	}
	score, present := s.large.scores.Get(member)
	if !present {
		return 0, false
	}
	return s.large.search(item{Score: score, Member: member})
}

// BackwardRank is [Set.Rank] counted from the highest, as ZREVRANK is.
func (s *Set) BackwardRank(member string) (int, bool) {
	if rank, present := s.Rank(member); present {
		return s.Len() - 1 - rank, true
	}
	return 0, false
}

// At returns the member of a rank and its score, or false if there is none.
func (s *Set) At(rank int) (string, float64, bool) {
	if rank < 0 || rank >= s.Len() {
		return "", 0, false
	}
	it := s.at(rank)
	return it.Member, it.Score, true
}

func (s *Set) at(rank int) item {
	if s.large != nil {
		it, _, _ := s.large.order.At(rank)
		return it
	}
	return s.small.read(s.small.offset(rank))
}

// Ranks returns the ranks [from, to) of the members whose scores lie in
// [low, high], for ZCOUNT and the commands that go BYSCORE. To leave out a bound
// itself, move it inward with math.Nextafter. If low is above high, or either is
// NaN, from equals to.
//
// Members of equal score share a place: Len()-to members beat a score, where to
// comes from Ranks(score, score).
func (s *Set) Ranks(low, high float64) (from, to int) {
	from = s.RankFor("", low)
	switch {
	case high >= low && math.IsInf(high, 1):
		return from, s.Len()
	case high >= low:
		return from, s.RankFor("", math.Nextafter(high, math.Inf(1)))
	}
	return from, from
}

// RankFor returns how many members come before the given member and score,
// whether or not the set holds them. For NaN it returns 0.
//
// Among members of one score it gives ranges in member order, for ZLEXCOUNT and
// the commands that go BYLEX: those from a up to but not including b have the
// ranks [RankFor(a, score), RankFor(b, score)). The string right after b is
// b+"\x00".
func (s *Set) RankFor(member string, score float64) int {
	if math.IsNaN(score) {
		return 0
	}
	rank, _ := s.search(item{Score: score, Member: member})
	return rank
}

func (s *Set) search(it item) (rank int, present bool) {
	if s.large != nil {
		return s.large.search(it)
	}
	_, rank, present = s.small.search(0, it)
	return rank, present
}

// The step from one rank to the next.
const (
	up   = 1
	down = -1
)

// All yields each member and its score, lowest first. If the loop changes the
// set, it goes on with the first member above the score and member just yielded.
func (s *Set) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(0, up, math.MaxInt, nil, yield) }
}

// Backward is [Set.All] in the other direction, highest first.
func (s *Set) Backward() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(s.Len()-1, down, math.MaxInt, nil, yield) }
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

// walk yields up to limit members from a rank on, and none beyond last if there
// is one. It reads a batch at a time, and after a write finds its place again by
// key, which works even if the form has changed.
func (s *Set) walk(rank, step, limit int, last *item, yield func(string, float64) bool) {
	var buf [runLen]entry
	for start := s.writes; 0 <= rank && rank < s.Len(); {
		var batch []entry
		var i int
		writes := s.writes
		switch {
		case s.large != nil:
			batch, i = s.large.order.Leaf(rank)
		case writes == start:
			batch, i = s.small.readRun(buf[:min(len(buf), limit)], rank, step)
		default:
			batch, i = s.small.readRun(buf[:1], rank, step) // more writes are likely
		}
		bounded := last != nil && writes != start // until a write, limit is enough
		for ; uint(i) < uint(len(batch)); i += step {
			it := batch[i].Key
			if limit--; bounded && it.Compare(*last) == step || !yield(it.Member, it.Score) || limit == 0 {
				return
			}
			if s.writes != writes {
				rank = s.rankAfter(it, step)
				break
			}
			rank += step
		}
	}
}

func (s *Set) rankAfter(it item, step int) int {
	rank, present := s.search(it)
	if step == up && !present {
		return rank
	}
	return rank + step
}
