package topk

import (
	"math"

	"github.com/marrow/marrow/bloom/internal/portable"
)

// A generator is the state of a linear congruential generator, with Knuth's factor for
// 64 bits. Only its high bits are fit for use.
type generator uint64

const generatorFactor = 6364136223846793005

func (g generator) next() generator { return g*generatorFactor + 1 }

func (g generator) uint32() uint32 { return uint32(g >> 32) }

// float64 returns a number from 0 up to 1.
func (g generator) float64() float64 { return float64(int64(g>>11)) / (1 << 53) }

// A decay is the rule by which other keys wear a count down. Each of their
// occurrences is a trial, which lowers a count c by 1 with probability base^c. It never
// changes, so sketches may share it.
type decay struct {
	base   float64
	odds   *oddsTable // nil if the base is too near 1 for a table
	immune uint32     // above this count, the probability is too small to represent
	stride uint32     // across so many counts, the probability changes by about 1/8
}

// An oddsTable has base^c in units of 2^-32, for each count c from 1. The last is 0,
// as are all that would follow. So is the first, since 0 cannot be lowered.
type oddsTable [oddsCounts]uint32

const oddsCounts = 512

// of returns the odds for any count. An index from min would compile to a branch.
func (t *oddsTable) of(count uint32) uint32 {
	const last = oddsCounts - 1
	beyond := (last - int64(count)) >> 63 // all ones if count > last
	return t[(int64(count)|beyond)&last]
}

var sharedDecay = computeDecay(defaultDecay)

func newDecay(base float64) decay {
	if base == defaultDecay {
		return sharedDecay
	}
	return computeDecay(base)
}

func computeDecay(base float64) decay {
	d := decay{base: base, immune: math.MaxUint32, stride: math.MaxUint32}
	if base == 1 {
		return d
	}
	rate := -portable.Log(base)
	d.immune = uint32(min(53*math.Ln2/rate, math.MaxUint32))
	d.stride = uint32(min(1/(8*rate), math.MaxUint32))
	if portable.Pow(base, oddsCounts-1) < 0x1p-32 {
		d.odds = new(oddsTable)
		for c := 1; c < oddsCounts; c++ {
			d.odds[c] = uint32(portable.Pow(base, uint32(c)) * 0x1p32)
		}
	}
	return d
}

// leastLeap is the fewest successes that wear takes in one step.
const leastLeap = 16

// wear makes trials against a count until it is 0 or they run out, and returns what is
// left of each.
//
// It never goes trial by trial. The wait for the next success has a geometric
// distribution, so one draw skips all the failures before it. That is exact, and at a
// base of 0.9 no count above 350 is ever lowered, which bounds the steps. At a base near
// 1, billions of successes may follow each other. There wear leaps over many at once,
// for the trials that they take on average, which a long run departs little from. At
// any base, no call takes more than a few thousand steps.
func (d *decay) wear(count, trials uint32, random *generator) (countLeft, trialsLeft uint32) {
	if count > d.immune {
		return count, 0
	}
	for count > 0 && trials > 0 {
		p := portable.Pow(d.base, count)
		expected := float64(trials) * p // successes, if p stayed as it is; it only rises
		if leap := min(count-1, d.stride, uint32(expected)); leap >= leastLeap {
			midway := portable.Pow(d.base, count-leap/2)
			trials -= uint32(min(math.Round(float64(leap)/midway), float64(trials)))
			count -= leap
			continue
		}

		*random = random.next()
		u := random.float64()
		if u >= expected || 1-p == 1 { // expected is at least the chance of any success
			return count, 0
		}
		failures := 0.0
		if u >= p {
			failures = math.Floor(portable.Log(1-u) / portable.Log(1-p))
		}
		if failures >= float64(trials) {
			return count, 0
		}
		trials -= uint32(failures) + 1
		count--
	}
	return count, trials
}
