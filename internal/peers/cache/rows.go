// Package cache compares marrow's cache with otter and with golang-lru.
package cache

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"

	"github.com/marrow/marrow/dict/cache"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

// Rows lists the comparisons.
var Rows = slices.Concat([]measure.Row{
	speed("get; 100k entries with TTL", job{keys: uniform}),
	speed("get; 100k entries with TTL, Zipf", job{keys: zipf}),
	speed("set; 100k entries with TTL", job{keys: uniform, write: true}),
	speed("set, evicting; 100k entries with TTL", job{keys: overflowing, write: true}),
	speed("get; 100k entries with TTL, all cores", job{keys: uniform, contend: true}),
	speed("get; 100k entries with TTL, Zipf, all cores", job{keys: zipf, contend: true}),
	speed("set; 100k entries with TTL, all cores", job{keys: uniform, write: true, contend: true}),
}, missRows())

// A store is a cache with string keys, behind the two calls that are compared.
type store struct {
	get func(key string) (int, bool)
	set func(key string, value int)
}

func ours(c cache.Config) store {
	made := testkit.Must(cache.New[string, int](c))
	return store{made.Get, made.Set}
}

func ofOtter(o *otter.Options[string, int]) store {
	made := otter.Must(o)
	return store{made.GetIfPresent, func(key string, value int) { made.Set(key, value) }}
}

func ofLRU(capacity int) store {
	made := testkit.Must(lru.New[string, int](capacity))
	return store{made.Get, func(key string, value int) { made.Add(key, value) }}
}

// These return a source of key numbers for a cache of n entries, at most 4n.
func uniform(r *rand.Rand, n int) func() int     { return func() int { return r.IntN(n) } }
func overflowing(r *rand.Rand, n int) func() int { return uniform(r, 4*n) }
func zipf(r *rand.Rand, n int) func() int {
	z := rand.NewZipf(r, 1.01, 1, uint64(n-1))
	return func() int { return int(z.Uint64()) }
}

type job struct {
	keys           func(r *rand.Rand, n int) func() int
	write, contend bool
}

func speed(work string, j job) measure.Row {
	row := measure.Row{
		Package: "cache", Work: work, Peer: "otter", Size: 100_000,
		Ours: func(n int) measure.Round { return j.round(ours(cache.Config{Capacity: n, TTL: time.Hour}), n) },
		Theirs: func(n int) measure.Round {
			return j.round(ofOtter(&otter.Options[string, int]{MaximumSize: n, ExpiryCalculator: otter.ExpiryWriting[string, int](time.Hour)}), n)
		},
	}
	if !j.contend {
		row.Other = 10_000
	}
	return row
}

func (j job) round(s store, n int) measure.Round {
	keys := testkit.Keys(1, 4*n)
	for i, key := range keys[:n] {
		s.set(key, i)
	}
	next, requests := j.keys(testkit.Rand(2), n), make([]string, 2*n)
	for i := range requests {
		requests[i] = keys[next()]
	}
	work := func(requests []string) (sum int) {
		for i, key := range requests {
			if j.write {
				s.set(key, i)
			} else {
				value, _ := s.get(key)
				sum += value
			}
		}
		return sum
	}
	if !j.contend {
		return measure.Timed(len(requests), func() int { return work(requests) })
	}
	sums := make([]int, runtime.GOMAXPROCS(0))
	return measure.Timed(len(requests), func() int {
		var wg sync.WaitGroup
		for i := range sums {
			wg.Go(func() { sums[i] = work(requests[i*len(requests)/len(sums) : (i+1)*len(requests)/len(sums)]) })
		}
		wg.Wait()
		return slices.Max(sums)
	})
}
