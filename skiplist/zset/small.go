package zset

import (
	"encoding/binary"
	"math"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/view"
)

// The limits of the packed form, both inclusive.
const (
	maxPackedLen    = 128
	maxPackedMember = 64
)

// small is the packed form: member, score, member, score, in ascending order.
//
// A whole score is an integer entry. Redis keeps any other as decimal text, and
// parses it at each comparison; here it is a mark and the eight bytes of the
// float64. The mark keeps those from ever spelling an integer.
type small struct{ pairs rawziplist.List }

const floatMark = 'f'

// scoreEntry returns the entry for a score, which may point into buf.
func scoreEntry(score float64, buf *[9]byte) rawziplist.Entry {
	if math.Abs(score) <= 1<<62 && score == math.Trunc(score) {
		return rawziplist.OfInt(int64(score))
	}
	buf[0] = floatMark
	binary.LittleEndian.PutUint64(buf[1:], math.Float64bits(score))
	return rawziplist.Of(view.String(buf[:]))
}

// scoreAt reads the score at an offset, and returns that of the next member.
func (s *small) scoreAt(at int) (score float64, next int) {
	e, next := s.pairs.Read(at)
	if whole, ok := e.Int(); ok {
		return float64(whole), next
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(view.Bytes(e.Shared())[1:])), next
}

func (s *small) len() int { return s.pairs.Len() / 2 }

func (s *small) offset(rank int) int { return s.pairs.Offset(2 * rank) }

// read returns a copy of the pair at an offset.
func (s *small) read(at int) item {
	member, at := s.pairs.Read(at)
	score, _ := s.scoreAt(at)
	return item{Score: score, Member: member.String()}
}

// runLen is how many pairs a loop copies out at a time.
const runLen = 16

// readRun fills buf with a rank and as many as fit of those that a walk meets
// next. It returns them in ascending order, and the index of the rank. Their
// members share one allocation.
func (s *small) readRun(buf []entry, rank, step int) (run []entry, i int) {
	if step == down {
		i = min(rank, len(buf)-1)
	}
	run = buf[:min(len(buf), s.len()-(rank-i))]
	var bounds [runLen + 1]int
	text := make([]byte, 0, runLen*maxPackedMember)
	at := s.offset(rank - i)
	for j := range run {
		member, next := s.pairs.Read(at)
		text = member.AppendTo(text)
		bounds[j+1] = len(text)
		run[j].Key.Score, at = s.scoreAt(next)
	}
	members := string(text)
	for j := range run {
		run[j].Key.Member = members[bounds[j]:bounds[j+1]]
	}
	return run, i
}

func (s *small) score(member string) (score float64, present bool) {
	at, _, present := s.pairs.FindKey(member)
	if present {
		score, _ = s.scoreAt(s.pairs.Skip(at, 1))
	}
	return score, present
}

func (s *small) rank(member string) (int, bool) {
	_, index, present := s.pairs.FindKey(member)
	return index / 2, present
}

// search returns the offset of the first pair from start on that is not below it,
// and how many pairs it has passed.
func (s *small) search(start int, it item) (at, passed int, present bool) {
	for at = start; at < s.pairs.End(); passed++ {
		score, next := s.scoreAt(s.pairs.Skip(at, 1))
		if score > it.Score {
			break
		}
		if score == it.Score {
			member, _ := s.pairs.Read(at)
			if order := member.Compare(it.Member); order >= 0 {
				return at, passed, order == 0
			}
		}
		at = next
	}
	return at, passed, false
}

// put changes nothing unless the member fits.
func (s *small) put(it item) (added, fits bool) {
	at, _, present := s.pairs.FindKey(it.Member)
	switch {
	case present:
		s.pairs.Splice(at, 2)
	case s.len() == maxPackedLen || len(it.Member) > maxPackedMember:
		return false, false
	default:
		at = s.pairs.End()
	}
	// Scores mostly rise, so the place is often at or soon after at. Search from
	// there if the pair before it is lower, and else from the start.
	if at > 0 {
		if before, _ := s.scoreAt(s.pairs.Prev(at)); before >= it.Score {
			at = 0
		}
	}
	var buf [9]byte
	at, _, _ = s.search(at, it)
	s.pairs.Splice(at, 0, rawziplist.Of(it.Member), scoreEntry(it.Score, &buf))
	return !present, true
}

func (s *small) delete(member string) bool {
	at, _, present := s.pairs.FindKey(member)
	if present {
		s.pairs.Splice(at, 2)
	}
	return present
}

func (s *small) deleteSlice(from, to int) { s.pairs.Splice(s.offset(from), 2*(to-from)) }

// unpack returns the same members in the large form.
func (s *small) unpack() *large {
	l := &large{scores: new(dict.Map[string, float64])}
	for at := 0; at < s.pairs.End(); at = s.pairs.Skip(at, 2) {
		l.put(s.read(at))
	}
	return l
}
