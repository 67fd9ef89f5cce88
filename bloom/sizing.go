package bloom

import (
	"fmt"
	"math"

	"github.com/marrow/marrow/bloom/internal/table"
)

// Filters made apart must merge, so the shape for given arguments is as fixed
// as the stored format. This file therefore uses only operations that round
// alike everywhere: no Exp, Log or Pow, and a conversion around each product
// that a compiler could fuse with a sum.

const (
	maxStoredBlocks = 1 << 30                    // 64 GiB
	maxBlocks       = table.MaxBytes / blockSize // fewer on 32-bit systems
	maxProbes       = 7                          // enough for the lowest rate, 2^-63

	// minBlockRate is the lowest rate asked of one probe. Below it, uneven
	// loads waste so much that two fuller blocks take less room than one.
	minBlockRate = 0.0008
	// maxLoad is the most probes planned for a block, which then is all but full.
	maxLoad = 512
	// deviations is how far above its mean we allow for the rate of an unlucky
	// key set. A normal distribution would need 2.33 to cover 99% of them, but
	// small filters have a longer tail.
	deviations = 4
	// headroom keeps the true rate far enough under the one asked for that a
	// measurement, which has an error of its own, comes out under it too.
	headroom = 0.93
)

// shapeFor returns the smallest filter that keeps errorRate at capacity.
func shapeFor(capacity int, errorRate float64) (blocks, probes int, err error) {
	if capacity < 1 {
		return 0, 0, fmt.Errorf("%w: capacity %d is below 1", ErrInvalid, capacity)
	}
	if err := checkRate(errorRate); err != nil {
		return 0, 0, err
	}
	probes = 1
	for probes < maxProbes && power(minBlockRate, probes) > errorRate {
		probes++
	}
	keys := float64(capacity)
	allowed := float64(headroom*errorRate) - collisionRate(keys)
	fits := func(blocks int) bool {
		load := keys * float64(probes) / float64(blocks)
		return load <= maxLoad && power(unluckyBlockRate(load, blocks), probes) <= allowed
	}

	// Keys that no filter could hold are reported below, as too many.
	least := 2 * collisionRate(keys)
	if errorRate < least && keys <= float64(maxBlocks*maxLoad) {
		return 0, 0, fmt.Errorf("%w: error rate %v is below the %.2g that a 64-bit hash allows for %d keys",
			ErrInvalid, errorRate, least, capacity)
	}

	// Double the size until it fits, then bisect. low blocks are always too few.
	low, high := 0, 1
	for !fits(high) {
		if uint64(high) == maxBlocks {
			return 0, 0, fmt.Errorf("%w: %d keys at error rate %v need over %d GiB",
				ErrTooLarge, capacity, errorRate, table.MaxBytes>>30)
		}
		low, high = high, 2*high
	}
	for high-low > 1 {
		if mid := low + (high-low)/2; fits(mid) {
			high = mid
		} else {
			low = mid
		}
	}
	return high, probes, nil
}

func checkRate(errorRate float64) error {
	if !(errorRate > 0 && errorRate < 1) { // NaN fails both comparisons
		return fmt.Errorf("%w: error rate %v is not between 0 and 1", ErrInvalid, errorRate)
	}
	return nil
}

// collisionRate returns the chance that a key has the very hash of one of so
// many others, which no number of blocks can mend.
func collisionRate(keys float64) float64 { return float64(keys * 0x1p-64) }

// unluckyBlockRate bounds, for nearly all key sets, the chance that one probe
// finds all its bits set, when the blocks took load probes each on average.
//
// That chance is the mean over the blocks of the product of their lanes' fills.
// The number of probes in a block is close to Poisson, and given that number
// the lanes are independent, which yields the product's mean and variance.
func unluckyBlockRate(load float64, blocks int) float64 {
	var total, mean, square float64
	weight := 1.0        // of a block with n probes, relative to an empty one
	one, two := 1.0, 1.0 // the chance that one given bit of its lane is clear, or two
	for n := 1.0; n < 2*load+40; n++ {
		bothSet := 1 - float64(2*one) + two
		fillSquared := (1 - one + float64((laneBits-1)*bothSet)) / laneBits
		total += weight
		mean += float64(weight * power(1-one, lanes))
		square += float64(weight * power(fillSquared, lanes))

		weight = float64(weight * (load / n))
		one = float64(one * (1 - 1.0/laneBits))
		two = float64(two * (1 - 2.0/laneBits))
	}
	mean, square = mean/total, square/total
	variance := max(0, square-float64(mean*mean)) / float64(blocks)
	return mean + float64(deviations*math.Sqrt(variance))
}

// power returns x^n for a small n.
func power(x float64, n int) float64 {
	result := 1.0
	for ; n > 0; n >>= 1 {
		if n&1 != 0 {
			result *= x
		}
		x *= x
	}
	return float64(result)
}
