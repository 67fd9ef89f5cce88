package skiplist

import (
	"strings"

	gopkg "github.com/bytedance/gopkg/collection/zset"
	"github.com/tidwall/btree"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/skiplist/zset"
)

func members(n int) []string { return testkit.Keys(1, n) }

func mixedMembers(n int) []string { return testkit.MixedKeys(1, n) }

// zsetFill and the two that follow give the members the same random scores.
func zsetFill(members []string) *zset.Set {
	s, r := new(zset.Set), testkit.Rand(1)
	for _, member := range members {
		testkit.Must(s.Add(member, r.Float64()))
	}
	return s
}

func gopkgFill(members []string) *gopkg.Float64Set {
	s, r := gopkg.NewFloat64(), testkit.Rand(1)
	for _, member := range members {
		s.Add(r.Float64(), member)
	}
	return s
}

type scored struct {
	score  float64
	member string
}

// btreeAndMapFill builds the sorted set that one would write by hand: a tree for the
// order and a map for the scores. It cannot give a member's rank.
func btreeAndMapFill(members []string) *btree.BTreeG[scored] {
	less := func(a, b scored) bool { return a.score < b.score || a.score == b.score && a.member < b.member }
	order := btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
	scores, r := map[string]float64{}, testkit.Rand(1)
	for _, member := range members {
		if old, present := scores[member]; present {
			order.Delete(scored{old, member})
		}
		score := r.Float64()
		scores[member] = score
		order.Set(scored{score, member})
	}
	return order
}

// add times the filling of a sorted set.
func add[S interface{ Len() int }](generate func(int) []string, build func([]string) S) func(int) measure.Round {
	return func(n int) measure.Round {
		names := generate(n)
		return measure.TimedFresh(n, func() func() int { return func() int { return build(names).Len() } })
	}
}

const (
	rankProbes = 40_000
	pages      = 5000
	pageLen    = 100
)

// queries returns random members, laid out in the order in which they are asked
// for, as if read from requests.
func queries(n int) []string {
	return strings.Fields(strings.Join(sample(members(n), rankProbes), " "))
}

func rank(n int) measure.Round {
	s, names := zsetFill(members(n)), queries(n)
	return measure.Timed(rankProbes, func() (sum int) {
		for _, member := range names {
			r, _ := s.Rank(member)
			sum += r
		}
		return sum
	})
}

func gopkgRank(n int) measure.Round {
	s, names := gopkgFill(members(n)), queries(n)
	return measure.Timed(rankProbes, func() (sum int) {
		for _, member := range names {
			sum += s.Rank(member)
		}
		return sum
	})
}

// page and gopkgPage read each member and score of a range by the means that
// their side offers: an iterator, and a new slice.
func page(n int) measure.Round {
	s, starts := zsetFill(members(n)), picks(pages, n-pageLen)
	return measure.Timed(pages, func() (sum int) {
		for _, from := range starts {
			for member, score := range s.Slice(from, from+pageLen) {
				sum += len(member) + int(score)
			}
		}
		return sum
	})
}

func gopkgPage(n int) measure.Round {
	s, starts := gopkgFill(members(n)), picks(pages, n-pageLen)
	return measure.Timed(pages, func() (sum int) {
		for _, from := range starts {
			for _, node := range s.Range(from, from+pageLen-1) {
				sum += len(node.Value) + int(node.Score)
			}
		}
		return sum
	})
}

func memberMemory[S any](build func([]string) S) func(int) measure.Round {
	return func(n int) measure.Round {
		return func() float64 { return testkit.Retained(func() S { return build(members(n)) }) / float64(n) }
	}
}

// smallMemory returns the mean size of many collections of n members, each
// with its own strings.
func smallMemory[S any](n int, build func(members []string) S) measure.Round {
	const copies = 200
	return func() float64 {
		all := make([]S, copies)
		return testkit.Retained(func() []S {
			for i := range all {
				names := members(n)
				for j, name := range names {
					names[j] = strings.Clone("m" + name[:7])
				}
				all[i] = build(names)
			}
			return all
		}) / copies
	}
}

// numbered and builtinNumbered give each member its index as its score.
func numbered(members []string) *zset.Set {
	s := new(zset.Set)
	for i, member := range members {
		testkit.Must(s.Add(member, float64(i)))
	}
	return s
}

func builtinNumbered(members []string) map[string]float64 {
	m := make(map[string]float64, len(members))
	for i, member := range members {
		m[member] = float64(i)
	}
	return m
}

func packedMemory(n int) measure.Round { return smallMemory(n, numbered) }

func builtinMemory(n int) measure.Round { return smallMemory(n, builtinNumbered) }
