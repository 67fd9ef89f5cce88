package redisfilter

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestBadArgumentsAreRefused(t *testing.T) {
	do := replying(nil)
	for want, configs := range map[error][]Config{
		ErrInvalid: {
			{}, {Capacity: 10}, {ErrorRate: 0.1}, {Capacity: -1, ErrorRate: 0.1}, {Capacity: 10, ErrorRate: 1},
			{Capacity: 10, ErrorRate: -0.1}, {Capacity: 10, ErrorRate: math.NaN()}, {Capacity: 10, ErrorRate: 1e-300},
			{Bits: 10}, {Hashes: 3}, {Bits: 10, Hashes: 65}, {Capacity: 10, ErrorRate: 0.1, Hashes: 3},
			{Bits: 10, Hashes: 1, Shards: -1}, {Bits: 10, Hashes: 1, Shards: maxShards + 1},
		},
		ErrTooLarge: {
			{Bits: 1 << 32, Hashes: 1, Shards: 1}, {Bits: maxBits + 1, Hashes: 1}, {Bits: math.MaxUint64, Hashes: 1},
			{Capacity: math.MaxInt, ErrorRate: 0.001, Shards: 2},
		},
	} {
		for _, c := range configs {
			if f, err := Open(t.Context(), do, "f", c); f != nil || !errors.Is(err, want) {
				t.Errorf("%+v: error %v, want %v", c, err, want)
			}
		}
	}
	_, err := New(nil, "f", small)
	wantError(t, "no function", err, ErrInvalid)
	_, err = New(do, "", small)
	wantError(t, "no name", err, ErrInvalid)
}

// Processes of different releases, on different machines, share one filter.
func TestStoredShapes(t *testing.T) {
	var table []byte
	for _, capacity := range []int{1, 100, 10_000, 1_000_000, 100_000_000, 2_000_000_000} {
		for _, rate := range []float64{0.9, 0.5, 0.01, 0.001, 1e-6, 1e-9} {
			s := testkit.Must(Config{Capacity: capacity, ErrorRate: rate}.shape())
			table = fmt.Appendf(table, "%d keys at %v: %s\n", capacity, rate, s.describe())
			classic := -float64(capacity) * math.Log(rate) / (math.Ln2 * math.Ln2)
			if ratio := float64(s.config().Bits) / classic; capacity >= 1e6 && rate <= 0.01 && (ratio < 1 || ratio > 1.05) {
				t.Errorf("%d keys at %v take %.3f times the classic filter's bits", capacity, rate, ratio)
			}
		}
	}
	for _, bits := range []uint64{1, 100_000, 1 << 30, 1<<34 + 1, maxBits} {
		table = fmt.Appendf(table, "%d bits: %s\n", bits, testkit.Must(Config{Bits: bits, Hashes: 7}.shape()).describe())
	}
	testkit.Golden(t, "shapes.txt", table)
}

// The rate is judged from the bit counts, and lookups must agree with those.
func TestRateAtCapacity(t *testing.T) {
	r := testkit.Rand(1)
	for _, c := range []Config{
		{Capacity: 1, ErrorRate: 0.01}, {Capacity: 10, ErrorRate: 0.5}, {Capacity: 100, ErrorRate: 1e-9},
		{Capacity: 100, ErrorRate: 0.001, Shards: 50}, {Capacity: 2000, ErrorRate: 0.01, Shards: 16}, {Capacity: 50_000, ErrorRate: 0.01},
	} {
		s := testkit.Must(c.shape())
		for range min(100, testkit.Size(100_000, 50_000)/c.Capacity) {
			set, ones := make([]bool, s.config().Bits), make([]float64, s.shards)
			visit := func(h uint64, each func(shard int, bit *bool)) {
				for _, offset := range s.appendOffsets(nil, h) {
					each(s.shardOf(h), &set[uint64(s.shardOf(h))*s.shardBits+uint64(offset)-8*markerSize])
				}
			}
			for range c.Capacity {
				visit(r.Uint64(), func(shard int, bit *bool) {
					if !*bit {
						*bit = true
						ones[shard]++
					}
				})
			}
			counted, hits := 0.0, 0.0
			for _, n := range ones {
				counted += math.Pow(n/float64(s.shardBits), float64(s.hashes)) / float64(s.shards)
			}
			for range c.Capacity {
				all := true
				visit(r.Uint64(), func(_ int, bit *bool) { all = all && *bit })
				if all {
					hits++
				}
			}
			if want := counted * float64(c.Capacity); counted > c.ErrorRate || math.Abs(hits-want) > 4*math.Sqrt(want)+1 {
				t.Fatalf("%+v: rate %v by the bit counts, and %v false positives", c, counted, hits)
			}
		}
	}
}

func TestKeysSpreadOver2To34Bits(t *testing.T) {
	for _, c := range []Config{{Bits: 1 << 34, Hashes: 1}, {Bits: 4 * maxShardBits, Hashes: 1, Shards: 4}} {
		s, r := testkit.Must(c.shape()), testkit.Rand(1)
		var eighths [8]int
		for range 20_000 {
			h := r.Uint64()
			bit := uint64(s.shardOf(h))*s.shardBits + uint64(s.appendOffsets(nil, h)[0]) - 8*markerSize
			eighths[bit/(c.Bits/8)]++
		}
		for _, n := range eighths {
			if n < 2300 || n > 2700 {
				t.Fatalf("%+v: keys in each eighth: %v", c, eighths)
			}
		}
	}
}
