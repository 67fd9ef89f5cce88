// Package countmin compares marrow's count-min sketch with that of tylertreat/BoomFilters.
package countmin

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	boom "github.com/tylertreat/BoomFilters"

	"github.com/marrow/marrow/bloom/countmin"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

const peerName = "tylertreat/BoomFilters"

// The two libraries size a sketch by different formulas. Both sides get the shape that the
// peer derives from these parameters.
const (
	delta, depth = 0.01, 5

	coarse = 0.001    // 2,719 counters in each row
	fine   = 0.000001 // a thousand times as many, which no cache holds
)

// Rows lists the comparisons.
var Rows = slices.Concat(
	workload{"", "5 rows, 100k keys", coarse, testkit.Keys, oneByOne}.rows(),
	workload{"", "5 rows, 100k mixed keys", coarse, testkit.MixedKeys, oneByOne}.rows(),
	workload{"batch ", "5 rows of 2.7M, 100k mixed keys", fine, testkit.MixedKeys, inBatches}.rows(),
)

// A contender is a sketch. Each function has a loop of its own, so that no side pays for an
// indirect call for each key.
type contender struct {
	add      func(keys [][]byte)
	estimate func(keys [][]byte) (sum int)
}

func newSketch(epsilon float64) *countmin.Sketch {
	return testkit.Must(countmin.NewFixed(int(math.Ceil(math.E/epsilon)), depth))
}

func inBatches(epsilon float64) contender {
	s, estimates := newSketch(epsilon), make([]uint32, 1024)
	return contender{
		add: func(keys [][]byte) { s.AddBatch(nil, keys, 1) },
		estimate: func(keys [][]byte) (sum int) {
			for batch := range slices.Chunk(keys, len(estimates)) {
				s.EstimateBatch(estimates[:len(batch)], batch)
				for _, estimate := range estimates[:len(batch)] {
					sum += int(estimate)
				}
			}
			return sum
		},
	}
}

func oneByOne(epsilon float64) contender {
	s := newSketch(epsilon)
	return contender{
		add: func(keys [][]byte) {
			for _, key := range keys {
				s.Add(key, 1)
			}
		},
		estimate: func(keys [][]byte) (sum int) {
			for _, key := range keys {
				sum += int(s.Estimate(key))
			}
			return sum
		},
	}
}

// theirs does less than we do: its Add returns no estimate.
//
// It must not be inlined, or the compiler inlines nothing in its closures.
//
//go:noinline
func theirs(epsilon float64) contender {
	s := boom.NewCountMinSketch(epsilon, delta)
	return contender{
		add: func(keys [][]byte) {
			for _, key := range keys {
				s.Add(key)
			}
		},
		estimate: func(keys [][]byte) (sum int) {
			for _, key := range keys {
				sum += int(s.Count(key))
			}
			return sum
		},
	}
}

// A workload is a size of sketch, a kind of keys, and the methods of ours that take them.
type workload struct {
	manner, setting string
	epsilon         float64
	generate        func(seed uint64, n int) []string
	ours            func(epsilon float64) contender
}

func (w workload) rows() []measure.Row {
	return []measure.Row{w.row("add", w.add), w.row("estimate", w.estimate)}
}

func (w workload) row(work string, run func(c contender, n int) measure.Round) measure.Row {
	return measure.Row{
		Package: "countmin", Work: w.manner + work + "; " + w.setting, Peer: peerName, Size: 100_000, Other: 1_000_000, Vector: true,
		Ours:   func(n int) measure.Round { return run(w.ours(w.epsilon), n) },
		Theirs: func(n int) measure.Round { return run(theirs(w.epsilon), n) },
		Agree:  w.agree,
	}
}

func (w workload) keys(n int) [][]byte {
	all := make([][]byte, n)
	for i, key := range w.generate(1, n) {
		all[i] = view.Bytes(key)
	}
	return all
}

func (w workload) add(c contender, n int) measure.Round {
	keys := w.keys(n)
	return measure.Timed(n, func() int {
		c.add(keys)
		return n
	})
}

func (w workload) estimate(c contender, n int) measure.Round {
	keys := w.keys(n)
	c.add(keys)
	return measure.Timed(n, func() int { return c.estimate(keys) })
}

// agree gives each side a Zipf stream of the keys. No estimate may be too low, and at most a
// share delta of them too high by over epsilon times the total.
func (w workload) agree(n int) error {
	keys, zipf := w.keys(n), rand.NewZipf(testkit.Rand(2), 1.1, 1, uint64(n-1))
	stream, counts := make([][]byte, n), map[string]int{}
	for i := range stream {
		stream[i] = keys[zipf.Uint64()]
		counts[string(stream[i])]++
	}
	for side, c := range map[string]contender{"marrow": w.ours(w.epsilon), peerName: theirs(w.epsilon)} {
		c.add(stream)
		tooHigh := 0
		for i, key := range keys {
			switch excess := c.estimate(keys[i:i+1]) - counts[string(key)]; {
			case excess < 0:
				return fmt.Errorf("%s counts %q too low by %d", side, key, -excess)
			case excess > int(math.Ceil(w.epsilon*float64(n))):
				tooHigh++
			}
		}
		if float64(tooHigh) > delta*float64(n) {
			return fmt.Errorf("%s is far too high for %d of %d keys", side, tooHigh, n)
		}
	}
	return nil
}
