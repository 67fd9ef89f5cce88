// Package linalg is the dense arithmetic of package factors: a conjugate-gradient
// solver, a coarse table for searching vectors, and the kernels in which they spend their time.
//
// Vectors are float32, and their length, the width, is a positive multiple of [Align].
// A matrix is its rows, one after another. The kernels of different instruction sets
// round differently, but each always gives the same result.
package linalg

import (
	"math"

	"github.com/marrow/marrow/internal/isa"
)

// Align divides the width of every vector. Zeros make up the difference.
const Align = 32

// Dot returns x·y.
func Dot(x, y []float32) float32 { return dot(isa.Best, x, y[:len(x)]) }

// Norm returns the length of x, which may be nil.
func Norm(x []float32) float32 {
	if x == nil {
		return 0
	}
	return float32(math.Sqrt(float64(Dot(x, x))))
}

// Axpy adds a·x to y.
func Axpy(a float32, x, y []float32) { axpy(isa.Best, a, x, y[:len(x)]) }

// A strided matrix has the element in row i and column k at data[i*rowStep+k*columnStep].
// Swapping the steps transposes it.
type strided struct {
	data                []float32
	rowStep, columnStep int
}

// tileRows is how many rows of a product the assembly works on at once. Each load
// from b then serves that many multiplications.
const tileRows = 4

// mulAdd adds the product a·b to c, where b and c have rows of the given width.
func mulAdd(c []float32, a strided, b []float32, width int) {
	depth := len(b) / width
	if depth == 0 {
		return
	}
	rows, i := len(c)/width, 0
	for ; i+tileRows <= rows; i += tileRows {
		last := (i+tileRows-1)*a.rowStep + (depth-1)*a.columnStep // the assembly does not check
		tile := strided{a.data[i*a.rowStep : last+1], a.rowStep, a.columnStep}
		mulAddTile(isa.Best, c[i*width:(i+tileRows)*width], tile, b, width)
	}
	for ; i < rows; i++ { // the few that do not fill a tile
		for k := range depth {
			Axpy(a.data[i*a.rowStep+k*a.columnStep], b[k*width:][:width], c[i*width:])
		}
	}
}

// The twins in Go follow. Fixed-size windows spare them most bounds checks.

func dotGo(x, y []float32) float32 {
	var s0, s1, s2, s3 float32 // four sums, so that each addition need not wait for the last
	for i := 0; i < len(x); i += 8 {
		a, b := (*[8]float32)(x[i:i+8]), (*[8]float32)(y[i:i+8])
		s0 += a[0]*b[0] + a[4]*b[4]
		s1 += a[1]*b[1] + a[5]*b[5]
		s2 += a[2]*b[2] + a[6]*b[6]
		s3 += a[3]*b[3] + a[7]*b[7]
	}
	return (s0 + s1) + (s2 + s3)
}

func axpyGo(a float32, x, y []float32) {
	for i := 0; i < len(x); i += 4 {
		from, to := (*[4]float32)(x[i:i+4]), (*[4]float32)(y[i:i+4])
		to[0] += a * from[0]
		to[1] += a * from[1]
		to[2] += a * from[2]
		to[3] += a * from[3]
	}
}

// addTermsGo adds (Weight·(v·p) - share·Target)·v to sum, for the vector v of each term.
func addTermsGo(sum, p []float32, terms []Term, share float32) {
	for _, t := range terms {
		axpyGo(t.Weight*dotGo(p, t.Vector)-share*t.Target, t.Vector[:len(sum)], sum)
	}
}

// mulAddGo takes four rows of b at a time, so that c is loaded and stored less often.
func mulAddGo(c []float32, a strided, b []float32, width int) {
	depth := len(b) / width
	for i := range len(c) / width {
		row := c[i*width:][:width]
		factor := func(k int) float32 { return a.data[i*a.rowStep+k*a.columnStep] }
		k := 0
		for ; k+4 <= depth; k += 4 {
			addFour(row, b[k*width:], factor(k), factor(k+1), factor(k+2), factor(k+3))
		}
		for ; k < depth; k++ {
			axpyGo(factor(k), b[k*width:][:width], row)
		}
	}
}

func addFour(row, b []float32, a0, a1, a2, a3 float32) {
	n := len(row)
	b0, b1, b2, b3 := b[:n], b[n:][:n], b[2*n:][:n], b[3*n:][:n]
	for j := range row {
		row[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
	}
}

// byteDotsGo sets out[i] to the dot product of x and row ids[i] of the table.
func byteDotsGo(out []int32, x []int16, table []int8, ids []uint32) {
	for i, id := range ids {
		row := table[int(id)*len(x):][:len(x)]
		var sum int32
		for j := 0; j < len(x); j += 8 {
			a, b := (*[8]int16)(x[j:j+8]), (*[8]int8)(row[j:j+8])
			sum += int32(a[0])*int32(b[0]) + int32(a[1])*int32(b[1]) + int32(a[2])*int32(b[2]) + int32(a[3])*int32(b[3])
			sum += int32(a[4])*int32(b[4]) + int32(a[5])*int32(b[5]) + int32(a[6])*int32(b[6]) + int32(a[7])*int32(b[7])
		}
		out[i] = sum
	}
}
