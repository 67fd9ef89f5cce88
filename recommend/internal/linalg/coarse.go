package linalg

import (
	"math"
	"slices"

	"github.com/marrow/marrow/internal/isa"
)

// A Coarse holds vectors at a byte for each element, to find those whose dot product with
// another may be large. Such a search waits for memory, and this reads a quarter as much.
//
// Invariants:
//   - Each element of vector i is within steps[i]/2 of its byte times steps[i].
//   - No vector of group g is longer than longest[g].
type Coarse struct {
	Width int

	bytes   []int8
	steps   []float32
	norms   []float32 // the length of each vector
	longest []float32
}

// Group is how many vectors are searched at a time.
const Group = 256

// Grow makes ids below n valid. The new vectors are zeros.
func (c *Coarse) Grow(n int) {
	c.bytes = extend(c.bytes, n*c.Width)
	c.steps = extend(c.steps, n)
	c.norms = extend(c.norms, n)
	c.longest = extend(c.longest, (n+Group-1)/Group)
}

func extend[T any](s []T, n int) []T { return append(s, make([]T, n-len(s))...) }

// Set replaces vector i. nil stands for zeros.
func (c *Coarse) Set(i int, v []float32) {
	c.steps[i] = quantize(c.bytes[i*c.Width:][:c.Width], v, math.MaxInt8)
	c.norms[i] = Norm(v)
	c.longest[i/Group] = max(c.longest[i/Group], c.norms[i])
}

// Groups returns the number of groups.
func (c *Coarse) Groups() int { return len(c.longest) }

// LongerThan lists in ids the vectors of one group whose length is above norm, which must
// not be negative.
func (c *Coarse) LongerThan(ids *[Group]uint32, group int, norm float32) []uint32 {
	if c.longest[group] <= norm {
		return nil
	}
	// The answer cannot be predicted. So every id is written behind the list, which grows
	// by the sign of a difference: floats that are not negative are ordered as their bits are.
	from, n := group*Group, uint32(0)
	for i, other := range c.norms[from:min(from+Group, len(c.norms))] {
		ids[n] = uint32(from + i)
		n += (math.Float32bits(norm) - math.Float32bits(other)) >> 31
	}
	return ids[:n]
}

// quantize fills dst with whole numbers of at most limit, and returns the step that they count.
func quantize[T int8 | int16](dst []T, v []float32, limit float32) (step float32) {
	var largest uint32 // without their signs, floats are ordered as their bits are
	for _, value := range v {
		largest = max(largest, math.Float32bits(value)&^(1<<31))
	}
	step = math.Float32frombits(largest) / limit
	if step < 1e-30 { // nothing to speak of, and its inverse would overflow
		return 0
	}
	inverse := 1 / step
	for i, value := range v {
		dst[i] = T(math.RoundToEven(float64(value * inverse)))
	}
	return step
}

// A Query is a vector x, made ready for [Coarse.Bounds].
type Query struct {
	whole []int16
	step  float32
	slack float32 // the most that rounding takes from a product of whole numbers
}

// NewQuery accepts up to 1,024 elements, whose products then fit an int32.
func NewQuery(x []float32) Query {
	q := Query{whole: make([]int16, len(x))}
	q.step = quantize(q.whole, x, 16_000)
	for _, n := range q.whole {
		q.slack += 0.51 * float32(int32(max(n, -n))+math.MaxInt8+1) // each side is off by half a step
	}
	return q
}

// Bounds sets out[i] to at least x·v, for the vector v of ids[i]. The excess is about
// a hundredth of |x||v|. It accepts up to [Group] ids.
func (c *Coarse) Bounds(out []float32, q Query, ids []uint32) {
	if len(ids) == 0 {
		return
	}
	_ = c.steps[slices.Max(ids)] // the assembly does not check
	var products [Group]int32
	byteDots(isa.Best, products[:len(ids)], q.whole[:c.Width], c.bytes, ids)
	for i, id := range ids {
		out[i] = (float32(products[i]) + q.slack) * q.step * c.steps[id]
	}
}
