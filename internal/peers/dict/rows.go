// Package dict compares marrow's dict with the built-in map.
package dict

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

const peer = "built-in map"

// Rows lists the comparisons. A dict takes no size in advance. The built-in map grows
// from empty too, unless the peer's name says otherwise.
var Rows = []measure.Row{
	{
		Package: "dict", Work: "get; 1M int keys", Peer: peer,
		Size: 1_000_000, Other: 100_000, Ours: get(ints), Theirs: builtinGet(ints), Agree: agree(ints, 1),
	},
	{
		Package: "dict", Work: "get; 1M string keys", Peer: peer,
		Size: 1_000_000, Other: 100_000, Ours: get(texts), Theirs: builtinGet(texts), Agree: agree(texts, 1),
	},
	{
		Package: "dict", Work: "get; 1M mixed keys", Peer: peer,
		Size: 1_000_000, Ours: get(mixed), Theirs: builtinGet(mixed), Agree: agree(mixed, 1),
	},
	{
		Package: "dict", Work: "set; 1M string keys", Peer: peer, Vector: true,
		Size: 1_000_000, Other: 100_000, Rounds: 5, Ours: set(texts), Theirs: builtinSet(texts, false), Agree: agree(texts, 1),
	},
	{
		Package: "dict", Work: "set; 1M string keys", Peer: peer + " made to size", Vector: true,
		Size: 1_000_000, Rounds: 5, Ours: set(texts), Theirs: builtinSet(texts, true), Agree: agree(texts, 1),
	},
	{
		Package: "dict", Work: "set; 1M mixed keys", Peer: peer, Vector: true,
		Size: 1_000_000, Rounds: 5, Ours: set(mixed), Theirs: builtinSet(mixed, false), Agree: agree(mixed, 1),
	},
	{
		Package: "dict", Work: "99.99th percentile of set; 2M string keys", Peer: peer,
		Size: 2_000_000, Other: 200_000, Rounds: 1, Ours: tail, Theirs: builtinTail, Agree: agree(texts, 1),
	},
	{
		Package: "dict", Work: "memory of an entry; 1M int keys and values", Peer: peer, Unit: "bytes",
		Size: 1_000_000, Other: 100_000, Rounds: 1, Ours: memory(1), Theirs: builtinMemory(1), Agree: agree(ints, 1),
	},
	{
		Package: "dict", Work: "memory of a remaining entry after deleting 99% of 10M", Peer: peer, Unit: "bytes",
		Size: 10_000_000, Other: 1_000_000, Rounds: 1, Ours: memory(100), Theirs: builtinMemory(100), Agree: agree(ints, 100),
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

func mixed(n int) []string { return testkit.MixedKeys(1, n) }

// agree fills both maps, deletes all but one in every keys, and compares what is left.
func agree[K comparable](generate func(int) []K, every int) func(int) error {
	return func(n int) error {
		keys := generate(n)
		ours, theirs := fill(keys), builtinFill(keys, 0)
		for _, key := range keys[n/every:] {
			ours.Delete(key)
			delete(theirs, key)
		}
		if ours.Len() != len(theirs) {
			return fmt.Errorf("%d entries against %d", ours.Len(), len(theirs))
		}
		for key, want := range theirs {
			if got, ok := ours.Get(key); got != want || !ok {
				return fmt.Errorf("key %v gives %d, %t against %d", key, got, ok, want)
			}
		}
		return nil
	}
}

func fill[K comparable](keys []K) *dict.Map[K, int] {
	m := new(dict.Map[K, int])
	for i, key := range keys {
		m.Set(key, i)
	}
	return m
}

func builtinFill[K comparable](keys []K, size int) map[K]int {
	m := make(map[K]int, size)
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
		m, probes := builtinFill(keys(n), 0), probes(keys, n)
		return measure.Timed(len(probes), func() (sum int) {
			for _, key := range probes {
				sum += m[key]
			}
			return sum
		})
	}
}

func set(generate func(int) []string) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := generate(n)
		return measure.TimedFresh(n, func() func() int { return func() int { return fill(keys).Len() } })
	}
}

func builtinSet(generate func(int) []string, madeToSize bool) func(int) measure.Round {
	return func(n int) measure.Round {
		keys, size := generate(n), 0
		if madeToSize {
			size = n
		}
		return measure.TimedFresh(n, func() func() int { return func() int { return len(builtinFill(keys, size)) } })
	}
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
		times[i] = int32(min(now-before, time.Second))
		before = now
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
				m := builtinFill(keys, 0)
				for _, key := range keys[kept:] {
					delete(m, key)
				}
				return m
			}) / float64(kept)
		}
	}
}
