package structures

import (
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/skiplist/zset"
)

// score favours ties, and values that the servers spell in different ways.
var score = rapid.SampledFrom([]float64{
	1, 0, 2, -1, 0.1, 2.5, math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1e17, 1e23, 860255.216923,
	1 << 53, 1<<62 + 1024, -1 << 63, 1.234e-5, math.MaxFloat64, math.SmallestNonzeroFloat64,
})

func parseFloat(t rapid.TB, text string) float64 {
	t.Helper()
	f, err := strconv.ParseFloat(text, 64)
	must(t, err)
	return f
}

// respell writes a score as flatten does. Some servers keep the sign of -0.
func respell(t rapid.TB, text string) string { return flatten(parseFloat(t, text) + 0)[0] }

// expectScore is expect for a score, whatever its spelling.
func (s server) expectScore(t rapid.TB, ours float64, command ...any) {
	t.Helper()
	agree(t, flatten(ours), []string{respell(t, s.one(t, command...))}, command)
}

// expectScored is expect for members that alternate with their scores.
func (s server) expectScored(t rapid.TB, ours iter.Seq2[string, float64], command ...any) {
	t.Helper()
	theirs := s.ask(t, command...)
	for i := 1; i < len(theirs); i += 2 {
		theirs[i] = respell(t, theirs[i])
	}
	agree(t, scored(ours), theirs, command)
}

func scored(seq iter.Seq2[string, float64]) (all []string) {
	for member, score := range seq {
		all = append(all, member, flatten(score)[0])
	}
	return all
}

// only yields a member that was popped, if one was.
func only(member string, score float64, ok bool) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { _ = ok && yield(member, score) }
}

// A sortedSet drives a set and its twin under name.
type sortedSet struct {
	server
	name string
	set  *zset.Set
}

func (s server) sortedSet(t *rapid.T, name string, score *rapid.Generator[float64]) sortedSet {
	z := sortedSet{s, name, new(zset.Set)}
	members := numbered("", 0, rapid.SampledFrom([]int{1, 3, 10, 20, 125, 300}).Draw(t, "n"))
	scores := rapid.SliceOfN(score, 1, 7).Draw(t, "scores")
	var args []any
	for i, member := range append(members, rapid.SliceOfN(text, 0, 3).Draw(t, "more")...) {
		_, err := z.set.Add(member, scores[i%len(scores)])
		must(t, err)
		args = append(args, scores[i%len(scores)], member)
	}
	s.expect(t, z.set.Len(), "ZADD", name, args)
	return z
}

func (z sortedSet) same(t *rapid.T) {
	z.expectScored(t, z.set.All(), "ZRANGE", z.name, 0, -1, "WITHSCORES")
}

func (z sortedSet) add(t *rapid.T) {
	member, score := text.Draw(t, "member"), score.Draw(t, "score")
	var when zset.Condition
	options := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"GT", "XX", "LT", "NX"}), 0, 2, rapid.ID).Draw(t, "options")
	for _, option := range options {
		when |= map[string]zset.Condition{"NX": zset.NX, "XX": zset.XX, "GT": zset.GT, "LT": zset.LT}[option]
	}
	switch added, updated, err := z.set.AddIf(member, score, when); {
	case errors.Is(err, zset.ErrInvalid):
		z.expect(t, refusal("not compatible"), "ZADD", z.name, options, score, member)
	case rapid.Bool().Draw(t, "CH"):
		z.expect(t, added || updated, "ZADD", z.name, options, "CH", score, member)
	default:
		z.expect(t, added, "ZADD", z.name, options, score, member)
	}
}

func (z sortedSet) incr(t *rapid.T) {
	member, by := text.Draw(t, "member"), score.Draw(t, "by")
	if sum, err := z.set.Incr(member, by); errors.Is(err, zset.ErrInvalid) {
		z.expect(t, refusal("not a number"), "ZINCRBY", z.name, by, member)
	} else {
		z.expectScore(t, sum, "ZINCRBY", z.name, by, member)
	}
}

func (z sortedSet) look(t *rapid.T) {
	member := text.Draw(t, "member")
	z.expect(t, maybe(z.set.Rank(member)), "ZRANK", z.name, member)
	z.expect(t, maybe(z.set.BackwardRank(member)), "ZREVRANK", z.name, member)
	if score, ok := z.set.Score(member); ok {
		z.expectScore(t, score, "ZSCORE", z.name, member)
	} else {
		z.expect(t, nil, "ZSCORE", z.name, member)
	}
	if member, score, ok := z.set.Random(); ok {
		z.expectScore(t, score, "ZSCORE", z.name, member)
	}
}

func (z sortedSet) byRank(t *rapid.T) {
	start, stop, from, to := span(t, z.set.Len())
	z.expectScored(t, z.set.Slice(from, to), "ZRANGE", z.name, start, stop, "WITHSCORES")
	z.expectScored(t, z.set.BackwardSlice(from, to), "ZRANGE", z.name, start, stop, "REV", "WITHSCORES")
	if to-from < 5 {
		z.expect(t, z.set.DeleteSlice(from, to), "ZREMRANGEBYRANK", z.name, start, stop)
	}
}

// scoreBound draws a bound, and spells it as Redis does.
func scoreBound(t *rapid.T) (spelled string, bound float64, open bool) {
	bound = score.Draw(t, "bound")
	if rapid.Bool().Draw(t, "open") {
		return "(" + flatten(bound)[0], bound, true
	}
	return flatten(bound)[0], bound, false
}

func (z sortedSet) byScore(t *rapid.T) {
	lowText, low, lowOpen := scoreBound(t)
	highText, high, highOpen := scoreBound(t)
	from, to := scoreRanks(z.set, low, high, lowOpen, highOpen)
	z.expect(t, to-from, "ZCOUNT", z.name, lowText, highText)
	skip, count := rapid.IntRange(0, 5).Draw(t, "skip"), rapid.IntRange(0, 50).Draw(t, "count")
	z.expectScored(t, z.set.Slice(from+skip, min(from+skip+count, to)),
		"ZRANGE", z.name, lowText, highText, "BYSCORE", "LIMIT", skip, count, "WITHSCORES")
	z.expectScored(t, z.set.BackwardSlice(z.set.Len()-to, z.set.Len()-from),
		"ZRANGE", z.name, highText, lowText, "BYSCORE", "REV", "WITHSCORES")
	if to-from < 20 {
		z.expect(t, z.set.DeleteSlice(from, to), "ZREMRANGEBYSCORE", z.name, lowText, highText)
	}
}

// byMember needs a set whose scores are all 0.
func (z sortedSet) byMember(t *rapid.T) {
	low, high := text.Draw(t, "low"), text.Draw(t, "high")
	lowText, highText := "["+low, "("+high
	if rapid.Bool().Draw(t, "the other ends") {
		lowText, highText, low, high = "("+low, "["+high, low+"\x00", high+"\x00"
	}
	from, to := z.set.RankFor(low, 0), z.set.RankFor(high, 0)
	var members []string
	for member := range z.set.Slice(from, to) {
		members = append(members, member)
	}
	z.expect(t, members, "ZRANGE", z.name, lowText, highText, "BYLEX")
	z.expect(t, max(to-from, 0), "ZLEXCOUNT", z.name, lowText, highText)
	if to-from < 5 {
		z.expect(t, z.set.DeleteSlice(from, to), "ZREMRANGEBYLEX", z.name, lowText, highText)
	}
}

func (z sortedSet) combine(t *rapid.T, other sortedSet) {
	sets := []*zset.Set{z.set, other.set}
	command := rapid.SampledFrom([]string{"ZUNION", "ZINTER", "ZDIFF"}).Draw(t, "command")
	if command == "ZDIFF" {
		z.expectScored(t, z.set.Difference(other.set).All(), command, 2, z.name, other.name, "WITHSCORES")
		return
	}
	weights := rapid.SliceOfN(rapid.SampledFrom([]float64{1, 2, -1, 0.1, 0}), 2, 2).Draw(t, "weights")
	how, op := zset.Aggregate(rapid.IntRange(0, 2).Draw(t, "aggregate")), zset.Union
	if command == "ZINTER" {
		op = zset.Intersection
		// A server's ZINTER counts 0 times infinity as 0 only in its smallest set.
		if slices.Contains(weights, 0) && (hasInfinity(z.set) || hasInfinity(other.set)) {
			weights = []float64{1, 1}
		}
	}
	result, err := op(sets, weights, how)
	must(t, err)
	aggregate := map[zset.Aggregate]string{zset.Sum: "SUM", zset.Min: "MIN", zset.Max: "MAX"}[how]
	z.expectScored(t, result.All(), command, 2, z.name, other.name, "WEIGHTS", weights[0], weights[1], "AGGREGATE", aggregate, "WITHSCORES")
}

func hasInfinity(set *zset.Set) bool {
	from, to := set.Ranks(-math.MaxFloat64, math.MaxFloat64)
	return to-from < set.Len()
}

func TestSortedSet(t *testing.T) {
	drive(t, func(t *rapid.T, s server) twin {
		z, other, tied := s.sortedSet(t, key, score), s.sortedSet(t, "other", score), s.sortedSet(t, "tied", rapid.Just(0.0))
		return s.asPayload(z.set, z.same, actions{
			"ZADD":    z.add,
			"ZINCRBY": z.incr,
			"ZREM": func(t *rapid.T) {
				member := text.Draw(t, "member")
				s.expect(t, z.set.Delete(member), "ZREM", key, member)
				s.expect(t, z.set.Len(), "ZCARD", key)
			},
			"ZPOPMIN":   func(t *rapid.T) { s.expectScored(t, only(z.set.PopMin()), "ZPOPMIN", key) },
			"ZPOPMAX":   func(t *rapid.T) { s.expectScored(t, only(z.set.PopMax()), "ZPOPMAX", key) },
			"look":      z.look,
			"by rank":   z.byRank,
			"by score":  z.byScore,
			"by member": tied.byMember,
			"combine":   func(t *rapid.T) { z.combine(t, other) },
		})
	})
}
