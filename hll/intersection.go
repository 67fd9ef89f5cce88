package hll

import (
	"math"
	"slices"
)

// EstimateIntersection estimates how many distinct keys were added to both sketches,
// and the standard error of that figure, in keys. n is never above the estimate of
// either sketch. It works at the lower of their precisions and changes neither. A
// nil sketch counts as empty.
//
// The error grows with the keys that the sketches do not share, so a small overlap of
// large sets is lost in it: at precision 14, two sets of 100,000 keys have a stderr of
// about 330 however little they share. Take n ± 2 stderr as the likely range.
//
// This is the joint maximum-likelihood estimate of Ertl (2017). Its error is lower
// than that of adding the two estimates and subtracting the union's.
func EstimateIntersection(a, b *Sketch) (n uint64, stderr float64) {
	if a == nil || b == nil {
		return 0, 0
	}
	most := min(a.Estimate(), b.Estimate())
	if most == 0 {
		return 0, 0
	}
	precision := min(a.Precision(), b.Precision())
	a, b = a.denseAt(precision), b.denseAt(precision)
	sizeA, sizeB := float64(a.Estimate()), float64(b.Estimate())
	if sizeA > sizeB || sizeA == sizeB && slices.Compare(a.dense, b.dense) > 0 {
		a, b = b, a // the order of the arguments must not show
		sizeA, sizeB = sizeB, sizeA
	}

	pairs := countPairs(a, b)
	best := pairs.maximize(sizes{onlyA: sizeA / 2, onlyB: sizeB - sizeA/2, both: sizeA / 2})

	// The likelihood has its own idea of a's size, a little off Estimate's. Taking only
	// the share from it makes a sketch's intersection with itself its Estimate.
	shared := math.Round(sizeA * best[both] / (best[onlyA] + best[both]))
	if shared >= float64(most) {
		return most, pairs.standardError(best)
	}
	return uint64(shared), pairs.standardError(best)
}

// denseAt returns a dense sketch of s's keys, which may be s itself.
func (s *Sketch) denseAt(precision int) *Sketch {
	if s.dense != nil && s.Precision() == precision {
		return s
	}
	dense := newSketch(precision)
	dense.makeDense()
	dense.merge(s)
	return dense
}

// The keys fall into three disjoint parts.
const (
	onlyA = iota
	onlyB
	both
	parts
)

// A sizes has a number for each part: its keys, or a derivative by them.
type sizes [parts]float64

// A matrix has a row and a column for each part.
type matrix [parts]sizes

// A rankPairs is all that two sketches say about the three parts.
type rankPairs struct {
	registers float64
	top       int       // the highest rank told apart; it stands for all above it too
	counts    []float64 // at i*(top+1) + j, the registers with rank i in a and j in b
}

func countPairs(a, b *Sketch) *rankPairs {
	// Ranks well above the highest one seen are too rare to add information.
	const margin = 4
	top := min(max(slices.Max(a.dense), slices.Max(b.dense))+margin, a.maxRank())
	width := int(top) + 1
	counts := make([]float64, width*width)
	for i, rank := range a.dense {
		counts[int(min(rank, top))*width+int(min(b.dense[i], top))]++
	}
	return &rankPairs{float64(len(a.dense)), int(top), counts}
}

// A likelihood says how well some sizes explain the registers.
type likelihood struct {
	log         float64
	gradient    sizes  // of log
	information matrix // Fisher's: the expected curvature of log, negated
}

// evaluate works in the Poisson model, where the registers are independent.
//
// The ranks that two registers of one index have are max(A, X) and max(B, X), where A,
// B and X come from the three parts alone. If the first is lower, X cannot have made
// the second, so the two are independent: one comes from onlyA and both together, and
// the other from onlyB. Likewise if it is higher. Only equal ranks tell of shared keys.
func (r *rankPairs) evaluate(n sizes) (l likelihood) {
	var ofOnlyA, ofOnlyB, ofA, ofB [1 << registerBits]rankChance
	for rank := range r.top + 1 {
		ofOnlyA[rank] = r.chanceOfRank(rank, n[onlyA])
		ofOnlyB[rank] = r.chanceOfRank(rank, n[onlyB])
		ofA[rank] = r.chanceOfRank(rank, n[onlyA]+n[both])
		ofB[rank] = r.chanceOfRank(rank, n[onlyB]+n[both])
	}
	for cell, count := range r.counts {
		var chance float64
		var score sizes // the gradient of the chance's logarithm
		switch i, j := cell/(r.top+1), cell%(r.top+1); {
		case i < j:
			chance = ofA[i].chance * ofOnlyB[j].chance
			score = sizes{onlyA: ofA[i].score, onlyB: ofOnlyB[j].score, both: ofA[i].score}
		case i > j:
			chance = ofOnlyA[i].chance * ofB[j].chance
			score = sizes{onlyA: ofOnlyA[i].score, onlyB: ofB[j].score, both: ofB[j].score}
		default:
			chance, score = r.chanceOfEqualRanks(i, n)
		}
		if count > 0 {
			l.log += count * math.Log(max(chance, math.SmallestNonzeroFloat64))
		}
		for p := range parts {
			l.gradient[p] += count * score[p]
			for q := range parts {
				l.information[p][q] += r.registers * chance * score[p] * score[q]
			}
		}
	}
	return l
}

// keyChances returns the chance that one key gives one register a rank above the given
// one, and exactly that rank.
func (r *rankPairs) keyChances(rank int) (above, exactly float64) {
	above = math.Ldexp(1/r.registers, -rank)
	if rank == r.top {
		return 0, 2 * above
	}
	return above, above
}

// A rankChance is the chance that a register has some rank, and the derivative of its
// logarithm by the number of keys.
type rankChance struct{ chance, score float64 }

// chanceOfRank is the chance that no key is above the rank, and some key has it.
func (r *rankPairs) chanceOfRank(rank int, keys float64) rankChance {
	above, exactly := r.keyChances(rank)
	noneAbove := math.Exp(-keys * above)
	if rank == 0 {
		return rankChance{noneAbove, -above}
	}
	some := -math.Expm1(-keys * exactly)
	return rankChance{noneAbove * some, exactly*(1-some)/some - above}
}

// chanceOfEqualRanks is the chance that no key is above the rank, and that either a
// shared key has it or else a key of each other part does.
func (r *rankPairs) chanceOfEqualRanks(rank int, n sizes) (chance float64, score sizes) {
	above, exactly := r.keyChances(rank)
	noneAbove := math.Exp(-(n[onlyA] + n[onlyB] + n[both]) * above)
	if rank == 0 {
		return noneAbove, sizes{-above, -above, -above}
	}
	a := -math.Expm1(-n[onlyA] * exactly) // some key of that part has the rank
	b := -math.Expm1(-n[onlyB] * exactly)
	x := -math.Expm1(-n[both] * exactly)
	reached := x + (1-x)*a*b
	scale := exactly * (1 - x) / reached
	return noneAbove * reached, sizes{
		onlyA: scale*(1-a)*b - above,
		onlyB: scale*a*(1-b) - above,
		both:  scale*(1-a*b) - above,
	}
}

// fewestKeys stands for an empty part, whose score would be infinite.
const fewestKeys = 1e-4

// plus returns n after a step, with no part below fewestKeys.
func (n sizes) plus(step sizes) sizes {
	for p := range parts {
		n[p] = max(n[p]+step[p], fewestKeys)
	}
	return n
}

// maximize climbs from n to the most likely sizes by Fisher scoring, which is Newton's
// method with the expected curvature. A step that overshoots is halved.
func (r *rankPairs) maximize(n sizes) sizes {
	const maxTries, negligible = 200, 1e-7 // of the log-likelihood; one standard error is 0.5
	l := r.evaluate(n)
	step, gain := l.bestStep(n)
	for range maxTries {
		if gain < negligible {
			break
		}
		next := n.plus(step)
		if there := r.evaluate(next); there.log > l.log {
			n, l = next, there
			step, gain = l.bestStep(n)
			continue
		}
		for p := range parts {
			step[p] /= 2
		}
		gain /= 2
	}
	return n
}

// bestStep returns the step from n that gains most if the log-likelihood is quadratic,
// and leaves no part negative. It tries each choice of the parts to make empty.
func (l likelihood) bestStep(n sizes) (best sizes, bestGain float64) {
	for emptied := range 1 << parts {
		m, target := l.information, l.gradient
		for p := range parts {
			if emptied>>p&1 != 0 {
				m[p] = sizes{}
				m[p][p] = 1
				target[p] = fewestKeys - n[p]
			}
		}
		step, gain, allowed := m.solve(target), 0.0, true
		for p := range parts {
			allowed = allowed && (emptied>>p&1 != 0 || n[p]+step[p] > 0)
			gain += step[p] * l.gradient[p]
			for q := range parts {
				gain -= step[p] * l.information[p][q] * step[q] / 2
			}
		}
		if allowed && gain > bestGain { // a NaN fails
			best, bestGain = step, gain
		}
	}
	return best, bestGain
}

// solve returns the x for which m x = target, by Gauss-Jordan elimination. The
// information is positive definite, so its rows need no exchanges.
func (m matrix) solve(target sizes) (x sizes) {
	for pivot := range parts {
		for row := range parts {
			if row == pivot {
				continue
			}
			factor := m[row][pivot] / m[pivot][pivot]
			for column := range parts {
				m[row][column] -= factor * m[pivot][column]
			}
			target[row] -= factor * target[pivot]
		}
	}
	for p := range parts {
		x[p] = target[p] / m[p][p]
	}
	return x
}

// standardError returns the error of best[both], where a is the smaller set.
//
// The error that holds at best can be far too low. A few keys of a that b lacks may
// all hide under b's higher ranks; a then seems to lie inside b, and were that so, the
// estimate would be all but exact. So, as in a score interval, the error is also taken
// where the truth lies if the estimate is one standard error too high, or too low.
func (r *rankPairs) standardError(best sizes) float64 {
	stderr := r.errorAt(best)
	for _, furthest := range []float64{-best[both], min(best[onlyA], best[onlyB])} {
		// The distance to the truth and the error there depend on each other. A few
		// rounds find the fixed point, from the furthest that the truth can be.
		const rounds = 6
		distance := math.Inf(1)
		for range rounds {
			moved := math.Copysign(min(distance, math.Abs(furthest)), furthest)
			distance = r.errorAt(best.plus(sizes{onlyA: -moved, onlyB: -moved, both: moved}))
		}
		stderr = max(stderr, distance)
	}

	// Where b drowns a, the registers say next to nothing. But the answer is still
	// between 0 and a's size, which is known to the usual error.
	sizeError := (best[onlyA] + best[both]) * 1.04 / math.Sqrt(r.registers)
	widest := math.Hypot(max(best[onlyA], best[both]), sizeError)
	const rounding = 1.0 / 12 // the variance of rounding to whole keys
	return math.Sqrt(math.Pow(min(stderr, widest), 2) + rounding)
}

// errorAt returns the standard error of the shared part's estimate if n is the truth.
// The inverse of the information gives its variance in the Poisson model. There the
// number of keys varies too, by a variance equal to itself; here it is fixed.
func (r *rankPairs) errorAt(n sizes) float64 {
	variance := r.evaluate(n).information.solve(sizes{both: 1})[both]
	if !(variance > 0) { // the information is singular
		return math.Inf(1)
	}
	return math.Sqrt(max(0, variance-n[both]))
}
