package linalg

import (
	"math"
	"slices"

	"github.com/marrow/marrow/internal/isa"
)

// A Coarse holds vectors at a byte for each element, to find those whose dot product with
// another may be large. Such a search waits for memory, and this reads a quarter as much.
//
// Invariant: each element of vector i is within steps[i]/2 of its byte times steps[i].
type Coarse struct {
	Width int
	Norms []float32 // the length of each vector

	steps []float32
	bytes []int8
}

// Grow appends n vectors of zeros.
func (c *Coarse) Grow(n int) {
	c.Norms = append(c.Norms, make([]float32, n)...)
	c.steps = append(c.steps, make([]float32, n)...)
	c.bytes = append(c.bytes, make([]int8, n*c.Width)...)
}

// Set replaces vector i. nil stands for zeros.
func (c *Coarse) Set(i int, v []float32) {
	c.Norms[i] = Norm(v)
	c.steps[i] = quantize(c.bytes[i*c.Width:][:c.Width], v, math.MaxInt8)
}

// LongerThan lists in ids which of the len(ids) vectors that start at from have a greater
// norm than one that is not negative.
func (c *Coarse) LongerThan(ids []uint32, from int, norm float32) []uint32 {
	// The answer cannot be predicted. So every id is written behind the list, which grows
	// by the sign of a difference: floats that are not negative are ordered as their bits are.
	n := uint32(0)
	for i, other := range c.Norms[from:min(from+len(ids), len(c.Norms))] {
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
// a hundredth of |x||v|.
func (c *Coarse) Bounds(out []float32, q Query, ids []uint32) {
	var products [64]int32
	for group := range slices.Chunk(ids, len(products)) {
		_ = c.steps[slices.Max(group)] // the assembly does not check
		byteDots(isa.Best, products[:len(group)], q.whole[:c.Width], c.bytes, group)
		for i, id := range group {
			out[i] = (float32(products[i]) + q.slack) * q.step * c.steps[id]
		}
		out = out[len(group):]
	}
}
