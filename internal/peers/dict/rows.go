// Package dict compares marrow's dict with the built-in map.
package dict

import (
	"runtime"
	"slices"
	"time"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

const peer = "built-in map"

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "dict", Work: "get; 1M int keys", Peer: peer,
		Size: 1_000_000, Other: 100_000, Ours: get(ints), Theirs: builtinGet(ints),
	},
	{
		Package: "dict", Work: "get; 1M string keys", Peer: peer,
		Size: 1_000_000, Other: 100_000, Ours: get(texts), Theirs: builtinGet(texts),
	},
	{
		Package: "dict", Work: "set; 1M string keys", Peer: peer,
		Size: 1_000_000, Other: 100_000, Rounds: 5, Ours: set, Theirs: builtinSet,
	},
	{
		Package: "dict", Work: "99.99th percentile of set; 10M string keys", Peer: peer,
		Size: 10_000_000, Other: 1_000_000, Rounds: 1, Ours: tail, Theirs: builtinTail,
	},
	{
		Package: "dict", Work: "memory of an entry; 1M int keys and values", Peer: peer, Unit: "bytes",
		Size: 1_000_000, Other: 100_000, Rounds: 1, Ours: memory(1), Theirs: builtinMemory(1),
	},
	{
		Package: "dict", Work: "memory of a remaining entry after deleting 99% of 10M", Peer: peer, Unit: "bytes",
		Size: 10_000_000, Other: 1_000_000, Rounds: 1, Ours: memory(100), Theirs: builtinMemory(100),
	},
}

func ints(n int) []int {
	r, keys := testkit.Rand(1), make([]int, n)
	for i := range keys {
		keys[i] = r.Int()
	}
	return keys
}

func texts(n int) []string { return testkit.Keys(1, n) }

func fill[K comparable](keys []K) *dict.Map[K, int] {
	m := new(dict.Map[K, int])
	for i, key := range keys {
		m.Set(key, i)
	}
	return m
}

func builtinFill[K comparable](keys []K) map[K]int {
	m := map[K]int{}
	for i, key := range keys {
		m[key] = i
	}
	return m
}

// probes returns stored keys in random order: too many for the cache, unless
// the whole table fits. Strings are equal to those stored but not the same bytes.
func probes[K any](keys func(int) []K, n int) []K {
	return testkit.Shuffled(keys(n))[:min(n, 400_000)]
}

func get[K comparable](keys func(int) []K) func(int) measure.Round {
	return func(n int) measure.Round {
		m, probes := fill(keys(n)), probes(keys, n)
		return measure.Timed(len(probes), func() (sum int) {
			for _, key := range probes {
				v, _ := m.Get(key)
				sum += v
			}
			return sum
		})
	}
}

func builtinGet[K comparable](keys func(int) []K) func(int) measure.Round {
	return func(n int) measure.Round {
		m, probes := builtinFill(keys(n)), probes(keys, n)
		return measure.Timed(len(probes), func() (sum int) {
			for _, key := range probes {
				sum += m[key]
			}
			return sum
		})
	}
}

func set(n int) measure.Round {
	keys := texts(n)
	return measure.TimedFresh(n, func() func() int { return func() int { return fill(keys).Len() } })
}

func builtinSet(n int) measure.Round {
	keys := texts(n)
	return measure.TimedFresh(n, func() func() int { return func() int { return len(builtinFill(keys)) } })
}

// slowSet times each set of n new keys, and returns the time that one in 10,000
// exceeds. It includes one reading of the clock.
func slowSet(n int, set func(key string, value int)) float64 {
	keys, times := texts(n), make([]int32, n)
	clear(times) // maps its pages now
	runtime.GC()
	start, before := time.Now(), time.Duration(0)
	for i, key := range keys {
		set(key, i)
		now := time.Since(start)
		times[i], before = int32(min(now-before, time.Second)), now
	}
	slices.Sort(times)
	return float64(times[n-1-n/10_000])
}

func tail(n int) measure.Round {
	return func() float64 {
		var m dict.Map[string, int]
		return slowSet(n, func(key string, value int) { m.Set(key, value) })
	}
}

func builtinTail(n int) measure.Round {
	return func() float64 {
		m := map[string]int{}
		return slowSet(n, func(key string, value int) { m[key] = value })
	}
}

// memory fills a map and deletes all but one in every keys.
func memory(every int) func(int) measure.Round {
	return func(n int) measure.Round {
		return func() float64 {
			keys, kept := ints(n), n/every
			return testkit.Retained(func() *dict.Map[int, int] {
				m := fill(keys)
				for _, key := range keys[kept:] {
					m.Delete(key)
				}
				return m
			}) / float64(kept)
		}
	}
}

func builtinMemory(every int) func(int) measure.Round {
	return func(n int) measure.Round {
		return func() float64 {
			keys, kept := ints(n), n/every
			return testkit.Retained(func() map[int]int {
				m := builtinFill(keys)
				for _, key := range keys[kept:] {
					delete(m, key)
				}
				return m
			}) / float64(kept)
		}
	}
}
