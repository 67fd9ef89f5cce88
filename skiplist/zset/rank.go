package zset

import "math"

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

// at returns the item of a rank, which must be in range.
func (s *Set) at(rank int) item {
	if s.large != nil {
		it, _, _ := s.large.order.At(rank)
		return it
	}
	return s.small.read(s.small.offset(rank))
}

// Ranks returns the ranks [from, to) of the members whose scores lie in
// [low, high], for ZCOUNT and the commands that go BYSCORE. If low is above high,
// or either is NaN, from equals to.
//
// To leave out the low bound itself, start at the to of Ranks(low, low); to leave
// out the high one, end at the from of Ranks(high, high). That holds for the
// infinities too, which math.Nextafter cannot pass.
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

// search returns how many items are below it, and whether it is there.
func (s *Set) search(it item) (rank int, present bool) {
	if s.large != nil {
		return s.large.search(it)
	}
	_, rank, present = s.small.search(0, it)
	return rank, present
}
