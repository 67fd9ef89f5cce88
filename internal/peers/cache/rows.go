// Package cache compares marrow's cache with otter and with golang-lru.
package cache

import (
	"fmt"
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
	speed("get; 100k entries with TTL", job{pick: uniform}),
	speed("get; 100k entries with TTL, Zipf", job{pick: zipf}),
	speed("get; 100k entries with TTL, Zipf, mixed keys", job{pick: zipf, mixed: true}),
	speed("set; 100k entries with TTL", job{pick: uniform, write: true}),
	speed("set, evicting; 100k entries with TTL", job{pick: overflowing, write: true}),
	speed("get; 100k entries with TTL, all cores", job{pick: uniform, contend: true}),
	speed("get; 100k entries with TTL, Zipf, all cores", job{pick: zipf, contend: true}),
	speed("get; 100k entries, Zipf, all cores", job{pick: zipf, contend: true, noTTL: true}),
	speed("set; 100k entries with TTL, all cores", job{pick: uniform, write: true, contend: true}),
}, missRows())

// A store is a cache with string keys, behind the calls that are compared.
type store struct {
	get func(key string) (int, bool)
	set func(key string, value int)
	len func() int
}

type builder = func(capacity int) store

func ours(c cache.Config) store {
	made := testkit.Must(cache.New[string, int](c))
	return store{made.Get, made.Set, made.Len}
}

func ofOtter(o *otter.Options[string, int]) store {
	made := otter.Must(o)
	return store{made.GetIfPresent, func(key string, value int) { made.Set(key, value) }, made.EstimatedSize}
}

func ofLRU(capacity int) store {
	made := testkit.Must(lru.New[string, int](capacity))
	return store{made.Get, func(key string, value int) { made.Add(key, value) }, made.Len}
}

// These return a source of key numbers for a cache of n entries, below 4n.
func uniform(r *rand.Rand, n int) func() int     { return func() int { return r.IntN(n) } }
func overflowing(r *rand.Rand, n int) func() int { return uniform(r, 4*n) }
func zipf(r *rand.Rand, n int) func() int {
	z := rand.NewZipf(r, 1.01, 1, uint64(n-1))
	return func() int { return int(z.Uint64()) }
}

// A job is the work of one timed row.
type job struct {
	pick                         func(r *rand.Rand, n int) func() int
	write, contend, mixed, noTTL bool
}

func speed(work string, j job) measure.Row {
	row := measure.Row{
		Package: "cache", Work: work, Peer: "otter", Size: 100_000,
		Ours:   func(n int) measure.Round { return j.round(j.ours(n), n) },
		Theirs: func(n int) measure.Round { return j.round(j.otter(n), n) },
		Agree:  j.agree,
	}
	if !j.contend {
		row.Other = 10_000
	}
	return row
}

func (j job) ours(n int) store {
	config := cache.Config{Capacity: n}
	if !j.noTTL {
		config.TTL = time.Hour
	}
	return ours(config)
}

func (j job) otter(n int) store {
	options := &otter.Options[string, int]{MaximumSize: n}
	if !j.noTTL {
		options.ExpiryCalculator = otter.ExpiryWriting[string, int](time.Hour)
	}
	return ofOtter(options)
}

// fill sets n keys in s, and returns the keys of the requests to come.
func (j job) fill(s store, n int) (requests []string) {
	keys := testkit.Keys(1, 4*n)
	if j.mixed {
		keys = testkit.MixedKeys(1, 4*n)
	}
	for i, key := range keys[:n] {
		s.set(key, i)
	}
	next := j.pick(testkit.Rand(2), n)
	requests = make([]string, 2*n)
	for i := range requests {
		requests[i] = keys[next()]
	}
	return requests
}

func (j job) work(s store, requests []string) (sum int) {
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

func (j job) round(s store, n int) measure.Round {
	requests := j.fill(s, n)
	if !j.contend {
		return measure.Timed(len(requests), func() int { return j.work(s, requests) })
	}
	sums := make([]int, runtime.GOMAXPROCS(0))
	return measure.Timed(len(requests), func() int {
		var wg sync.WaitGroup
		for i := range sums {
			share := requests[i*len(requests)/len(sums) : (i+1)*len(requests)/len(sums)]
			wg.Go(func() { sums[i] = j.work(s, share) })
		}
		wg.Wait()
		return slices.Max(sums)
	})
}

// agree does the work on each side and on a map. A cache may lack keys only if they
// cannot all fit, and then the two may choose differently, but no value may be wrong.
func (j job) agree(n int) error {
	want := map[string]int{}
	model := store{
		get: func(key string) (int, bool) { return want[key], true },
		set: func(key string, value int) { want[key] = value },
	}
	j.work(model, j.fill(model, n))
	for name, s := range map[string]store{"marrow": j.ours(n), "otter": j.otter(n)} {
		j.work(s, j.fill(s, n))
		found := 0
		for key, value := range want {
			got, ok := s.get(key)
			if !ok {
				continue
			}
			found++
			if got != value {
				return fmt.Errorf("%s has %d under %q, want %d", name, got, key, value)
			}
		}
		if fits := len(want) <= n; fits && found < len(want) || !fits && found < n*9/10 {
			return fmt.Errorf("%s holds %d keys of %d, with room for %d", name, found, len(want), n)
		}
	}
	return nil
}
