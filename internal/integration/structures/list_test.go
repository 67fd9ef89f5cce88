package structures

import (
	"iter"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/ziplist/quicklist"
)

// element adds lengths that widen a ziplist's fields, that we keep bare, that a
// server keeps bare, and at which the servers' listpacks differ.
var element = rapid.OneOf(text, text, rapid.Map(rapid.SampledFrom([]int{250, 300, 1025, 9000, 16378}),
	func(n int) string { return strings.Repeat("x", n) }))

func elements(seq iter.Seq2[int, string]) (all []string) {
	for _, v := range seq {
		all = append(all, v)
	}
	return all
}

// span draws Redis's start and stop in a sequence of n, and returns them with
// the positions [from, to) that they mean.
func span(t *rapid.T, n int) (start, stop, from, to int) {
	bound := rapid.IntRange(-n-2, n+2)
	start, stop = bound.Draw(t, "start"), bound.Draw(t, "stop")
	return start, stop, position(start, n), position(stop, n) + 1
}

func position(index, n int) int {
	if index < 0 {
		return n + index
	}
	return index
}

func TestList(t *testing.T) {
	drive(t, func(t *rapid.T, s server) twin {
		l := new(quicklist.List)
		push := func(t *rapid.T, values ...string) {
			for _, v := range values {
				l.PushBack(v)
			}
			s.expect(t, l.Len(), "RPUSH", key, values)
		}
		index := func(t *rapid.T) int { return rapid.IntRange(-l.Len()-1, l.Len()).Draw(t, "index") }
		push(t, numbered("", 0, rapid.SampledFrom([]int{1, 5, 20, 510, 1200}).Draw(t, "n"))...)

		same := func(t *rapid.T) { s.expect(t, elements(l.All()), "LRANGE", key, 0, -1) }
		return s.asPayload(l, same, actions{
			"RPUSH": func(t *rapid.T) { push(t, rapid.SliceOfN(element, 1, 4).Draw(t, "values")...) },
			"LPUSH": func(t *rapid.T) {
				v := element.Draw(t, "v")
				l.PushFront(v)
				s.expect(t, l.Len(), "LPUSH", key, v)
			},
			"LPOP": func(t *rapid.T) { s.expect(t, maybe(l.PopFront()), "LPOP", key) },
			"RPOP": func(t *rapid.T) { s.expect(t, maybe(l.PopBack()), "RPOP", key) },
			"LINDEX": func(t *rapid.T) {
				i := index(t)
				s.expect(t, maybe(l.At(position(i, l.Len()))), "LINDEX", key, i)
			},
			"LSET": func(t *rapid.T) {
				i, v := index(t), element.Draw(t, "v")
				var want any = refusal("out of range")
				if l.Set(position(i, l.Len()), v) {
					want = "OK"
				} else if l.Len() == 0 {
					want = refusal("no such key")
				}
				s.expect(t, want, "LSET", key, i, v)
			},
			"LINSERT": func(t *rapid.T) {
				pivot, v, after := element.Draw(t, "pivot"), element.Draw(t, "v"), rapid.IntRange(0, 1).Draw(t, "after")
				i, found := l.Index(pivot)
				s.expect(t, maybe(i, found), "LPOS", key, pivot)
				want := -min(l.Len(), 1)
				if found && l.Insert(i+after, v) {
					want = l.Len()
				}
				s.expect(t, want, "LINSERT", key, []string{"BEFORE", "AFTER"}[after], pivot, v)
			},
			"LREM": func(t *rapid.T) {
				v, count := element.Draw(t, "v"), rapid.SampledFrom([]int{1, -1, 0, 2, -2, math.MaxInt32}).Draw(t, "count")
				s.expect(t, l.Remove(v, count), "LREM", key, count, v)
			},
			"LRANGE": func(t *rapid.T) {
				start, stop, from, to := span(t, l.Len())
				s.expect(t, elements(l.Slice(from, to)), "LRANGE", key, start, stop)
			},
			"LTRIM": func(t *rapid.T) {
				start, stop := rapid.IntRange(0, 3).Draw(t, "start"), rapid.SampledFrom([]int{-1, -2, 600, -300}).Draw(t, "stop")
				l.Trim(start, position(stop, l.Len())+1)
				s.expect(t, "OK", "LTRIM", key, start, stop)
				s.expect(t, l.Len(), "LLEN", key)
			},
		})
	})
}
