// Package collections compares the memory of a small list, hash and set with
// that of the plain slice or map, the bytes of its strings included.
package collections

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/marrow/marrow/dict/strmap"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/intset/strset"
	"github.com/marrow/marrow/ziplist/quicklist"
)

// Rows lists the comparisons. Both sides grow one entry at a time, unless the
// peer's name says otherwise.
var Rows = []measure.Row{
	{
		Package: "quicklist", Work: "memory; 100 elements of 8 bytes", Peer: "[]string",
		Unit: "bytes", Size: 100, Other: 1000, Rounds: 1, Ours: memory(list), Theirs: memory(appended), Agree: listsAgree(appended),
	},
	{
		Package: "quicklist", Work: "memory; 100 elements of 8 bytes", Peer: "[]string made to size",
		Unit: "bytes", Size: 100, Other: 1000, Rounds: 1, Ours: memory(list), Theirs: memory(sized), Agree: listsAgree(sized),
	},
	{
		Package: "strmap", Work: "memory; 100 fields and values of 8 bytes", Peer: "map[string]string",
		Unit: "bytes", Size: 100, Other: 1000, Rounds: 1, Ours: memory(hash), Theirs: memory(builtinHash), Agree: hashesAgree,
	},
	{
		Package: "strset", Work: "memory; 100 integers of 8 digits", Peer: "map[string]struct{}",
		Unit: "bytes", Size: 100, Other: 1000, Rounds: 1, Ours: memory(set), Theirs: memory(builtinSet), Agree: setsAgree,
	},
}

// memory gives the heap bytes of one collection of n entries, its header
// included. It builds many, so that stray allocations do not show.
func memory[T any](build func(n int) *T) func(n int) measure.Round {
	return func(n int) measure.Round {
		return func() float64 {
			all := make([]*T, 1+100_000/n)
			return testkit.Retained(func() []*T {
				for i := range all {
					all[i] = build(n)
				}
				return all
			}) / float64(len(all))
		}
	}
}

// number and word return 8 bytes in an allocation of their own. No word is a
// number, which would pack smaller.
func number(i int) string { return strconv.Itoa(10_000_000 + i) }
func word(i int) string   { return strconv.FormatInt(0xa000_0000+int64(i), 16) }

func list(n int) *quicklist.List {
	l := new(quicklist.List)
	for i := range n {
		l.PushBack(word(i))
	}
	return l
}

func appended(n int) *[]string {
	var l []string
	for i := range n {
		l = append(l, word(i))
	}
	return &l
}

func sized(n int) *[]string {
	l := make([]string, n)
	for i := range l {
		l[i] = word(i)
	}
	return &l
}

func hash(n int) *strmap.Map {
	m := new(strmap.Map)
	for i := range n {
		m.Set(word(i), word(n+i))
	}
	return m
}

func builtinHash(n int) *map[string]string {
	m := map[string]string{}
	for i := range n {
		m[word(i)] = word(n + i)
	}
	return &m
}

func set(n int) *strset.Set {
	s := new(strset.Set)
	for i := range n {
		s.Add(number(i))
	}
	return s
}

func builtinSet(n int) *map[string]struct{} {
	s := map[string]struct{}{}
	for i := range n {
		s[number(i)] = struct{}{}
	}
	return &s
}

func listsAgree(theirs func(int) *[]string) func(int) error {
	return func(n int) error {
		var ours []string
		for _, element := range list(n).All() {
			ours = append(ours, element)
		}
		return measure.Same(ours, *theirs(n))
	}
}

func hashesAgree(n int) error {
	if !maps.Equal(maps.Collect(hash(n).All()), *builtinHash(n)) {
		return errors.New("the fields or their values differ")
	}
	return nil
}

func setsAgree(n int) error {
	return measure.Same(slices.Sorted(set(n).All()), slices.Sorted(maps.Keys(*builtinSet(n))))
}
