package redisfilter

import (
	"fmt"
	"math"
	"math/bits"
)

// A Config sizes a filter, either by Capacity and ErrorRate or by Bits and
// Hashes. Every process that shares the filter must arrive at the same shape,
// as equal Configs do on every machine.
type Config struct {
	// Capacity keys give a false-positive rate of at most ErrorRate, which must
	// be below 1 and at least Capacity/2^63. More keys raise the rate.
	Capacity  int
	ErrorRate float64

	// Bits, at most 2^40, is rounded up to a multiple of Shards. Each key sets
	// Hashes of them, 1 to 64.
	Bits   uint64
	Hashes int

	// Shards is the number of Redis keys, at most 16,384. Zero means 16, or as
	// many as keep each between 4 KiB and about 32 MiB.
	Shards int
}

const (
	maxBits       = 1 << 40
	longestString = 512 << 20 // in bytes, that Redis takes
	maxShardBits  = 8 * (longestString - markerSize)
	maxShards     = 1 << 14 // one for each slot of a cluster
	maxHashes     = 64

	usualShards    = 16
	smallShardBits = 8 * 4 << 10
	largeShardBits = 8 * 32 << 20

	// headroom keeps the true rate far enough under the one asked for that a
	// measurement, which has an error of its own, comes out under it too.
	headroom = 0.93
)

// A shape decides which bits a key sets.
type shape struct {
	shards, hashes int
	shardBits      uint64
}

func (s shape) describe() string {
	return fmt.Sprintf("%d bits, %d hashes and %d shards", s.config().Bits, s.hashes, s.shards)
}

func (s shape) config() Config {
	return Config{Bits: s.shardBits * uint64(s.shards), Hashes: s.hashes, Shards: s.shards}
}

// shardOf returns the shard of a key whose XXH64 is h.
func (s shape) shardOf(h uint64) int {
	shard, _ := bits.Mul64(h, uint64(s.shards))
	return int(shard)
}

// appendOffsets appends the places of that key's bits in its shard. They are
// the outputs of SplitMix64 seeded with h, scaled to the bits behind the marker.
func (s shape) appendOffsets(dst []uint32, h uint64) []uint32 {
	for range s.hashes {
		h += 0x9e3779b97f4a7c15
		x := (h ^ h>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		bit, _ := bits.Mul64(x^x>>31, s.shardBits)
		dst = append(dst, uint32(8*markerSize+bit))
	}
	return dst
}

func (c Config) shape() (s shape, err error) {
	byRate := c.Capacity != 0 || c.ErrorRate != 0
	byBits := c.Bits != 0 || c.Hashes != 0
	switch {
	case byRate == byBits:
		return s, fmt.Errorf("%w: set either Capacity and ErrorRate, or Bits and Hashes", ErrInvalid)
	case c.Shards < 0 || c.Shards > maxShards:
		return s, fmt.Errorf("%w: %d shards are not between 0 and %d", ErrInvalid, c.Shards, maxShards)
	case byRate:
		s, err = c.shapeByRate()
	default:
		s, err = c.shapeByBits()
	}
	switch {
	case err != nil:
		return shape{}, err
	case s.config().Bits > maxBits:
		return shape{}, fmt.Errorf("%w: the filter needs over 128 GiB", ErrTooLarge)
	case s.shardBits > maxShardBits:
		return shape{}, fmt.Errorf("%w: each of %d shards needs over 512 MiB", ErrTooLarge, s.shards)
	}
	return s, nil
}

func (c Config) shardsFor(bits float64) int {
	if c.Shards > 0 {
		return c.Shards
	}
	wanted := min(usualShards, bits/smallShardBits)
	needed := math.Ceil(min(bits, maxBits) / largeShardBits)
	return int(max(1, wanted, needed))
}

func (c Config) shapeByBits() (shape, error) {
	if c.Bits < 1 || c.Hashes < 1 || c.Hashes > maxHashes {
		return shape{}, fmt.Errorf("%w: %d bits and %d hashes; want at least 1 bit and 1 to %d hashes",
			ErrInvalid, c.Bits, c.Hashes, maxHashes)
	}
	shards := c.shardsFor(float64(c.Bits))
	total := min(c.Bits, maxBits+1) // still too large, but safe to round up
	return shape{shards, c.Hashes, (total-1)/uint64(shards) + 1}, nil
}

// shapeByRate must agree on all machines, and so uses only operations that round
// alike everywhere: no Exp, Log or Pow, and a conversion around each product
// that a compiler could fuse with a sum.
func (c Config) shapeByRate() (shape, error) {
	keys := float64(c.Capacity)
	collisions := float64(keys * 0x1p-64) // of whole hashes, which no size can mend
	switch {
	case c.Capacity < 1:
		return shape{}, fmt.Errorf("%w: capacity %d is below 1", ErrInvalid, c.Capacity)
	case !(c.ErrorRate > 0 && c.ErrorRate < 1):
		return shape{}, fmt.Errorf("%w: error rate %v is not between 0 and 1", ErrInvalid, c.ErrorRate)
	case c.ErrorRate < 2*collisions && keys <= maxBits:
		return shape{}, fmt.Errorf("%w: error rate %v is below the %.2g that a 64-bit hash allows for %d keys",
			ErrInvalid, c.ErrorRate, 2*collisions, c.Capacity)
	}
	_, exponent := math.Frexp(c.ErrorRate * math.Sqrt2)
	s := shape{hashes: max(1, 1-exponent)} // -log2 of the rate, rounded
	s.shards = c.shardsFor(keys * float64(s.hashes) / math.Ln2)

	// Plan for a shard with three standard deviations over its share of the keys.
	// After n settings, a fraction 1 - (1 - 1/m)^n of its m bits is set, and a
	// false positive needs all of a key's bits among those. Bisect for the least m.
	share := keys / float64(s.shards)
	settings := uint64(min(share+float64(3*math.Sqrt(share))+2, 1<<50)) * uint64(s.hashes)
	allowed := float64(headroom*c.ErrorRate) - collisions
	low, high := uint64(1), uint64(maxBits+1) // too few bits, and enough or too many
	for high-low > 1 {
		mid := (low + high) / 2
		fill := 1 - power(1-1/float64(mid), settings)
		if power(fill, uint64(s.hashes)) <= allowed {
			high = mid
		} else {
			low = mid
		}
	}
	s.shardBits = high
	return s, nil
}

// power returns x to the n, by repeated squaring.
func power(x float64, n uint64) float64 {
	result := 1.0
	for ; n > 0; n >>= 1 {
		if n&1 != 0 {
			result *= x
		}
		x *= x
	}
	return float64(result)
}
