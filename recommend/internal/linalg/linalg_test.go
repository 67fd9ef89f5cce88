package linalg

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

// guarded returns n small whole numbers, whose sums and products are exact, that touch
// an unreadable page at one end.
func guarded[T float32 | int8 | int16 | int32](t *testing.T, n int, atEnd bool) []T {
	size := int(unsafe.Sizeof(T(0)))
	bytes := testkit.Guarded(t, size*n)
	all := unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/size)
	if atEnd {
		all = all[len(all)-n:]
	}
	r := testkit.Rand(uint64(n))
	for i := range n {
		all[i] = T(r.IntN(19) - 9)
	}
	return all[:n:n]
}

func TestKernels(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, atEnd := range []bool{false, true} {
			for width := Align; width <= 5*Align; width += Align {
				x, y := guarded[float32](t, width, atEnd), guarded[float32](t, width, atEnd)
				slices.Reverse(y)
				var dot float32
				sum := slices.Clone(y)
				for i := range x {
					dot += x[i] * y[i]
					sum[i] += 3 * x[i]
				}
				if got := Dot(x, y); got != dot {
					t.Errorf("width %d: Dot is %v, want %v", width, got, dot)
				}
				Axpy(3, x, y)
				if !slices.Equal(y, sum) {
					t.Errorf("width %d: Axpy gives %v, want %v", width, y, sum)
				}
				testAddTerms(t, width, atEnd)
				testByteDots(t, width, atEnd)
				for rows := 1; rows <= 2*tileRows+1; rows++ {
					testMulAdd(t, rows, 1+(rows+width/Align)%9, width, atEnd)
				}
			}
		}
	})
}

func testAddTerms(t *testing.T, width int, atEnd bool) {
	sum, p, v := guarded[float32](t, width, atEnd), guarded[float32](t, width, atEnd), guarded[float32](t, width, atEnd)
	slices.Reverse(v)
	terms := []Term{{v, 2, 5}, {p, 1, -1}}
	want := slices.Clone(sum)
	for _, term := range terms {
		Axpy(term.Weight*Dot(term.Vector, p)-3*term.Target, term.Vector, want)
	}
	addTerms(isa.Best, sum, p, terms, 3)
	if !slices.Equal(sum, want) {
		t.Errorf("width %d: addTerms gives %v, want %v", width, sum, want)
	}
}

func testByteDots(t *testing.T, width int, atEnd bool) {
	ids := []uint32{4, 0, 2}
	x, table, got := guarded[int16](t, width, atEnd), guarded[int8](t, 5*width, atEnd), guarded[int32](t, len(ids), atEnd)
	want := make([]int32, len(ids))
	for i, id := range ids {
		for j := range x {
			want[i] += int32(x[j]) * int32(table[int(id)*width+j])
		}
	}
	byteDots(isa.Best, got, x, table, ids)
	if !slices.Equal(got, want) {
		t.Errorf("width %d: byteDots gives %v, want %v", width, got, want)
	}
}

func TestBoundsAreCloseAndNeverTooLow(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, width := range []int{Align, 128, 1024} {
			vectors := random(1, 100, width)
			copy(vectors.Row(0), slices.Repeat([]float32{-3}, width)) // the largest product
			clear(vectors.Row(1))
			copy(vectors.Row(2), slices.Repeat([]float32{-0.49}, width)) // the worst rounding
			vectors.Row(2)[0] = 127
			c, ids := Coarse{Width: width}, make([]uint32, vectors.Len())
			c.Grow(len(ids))
			for i := range ids {
				ids[i] = uint32(i)
				c.Set(i, vectors.Row(i))
			}
			bounds := make([]float32, len(ids))
			for i := range 10 {
				x := vectors.Row(i)
				c.Bounds(bounds, NewQuery(x), ids)
				for j, bound := range bounds {
					if excess := bound - Dot(x, vectors.Row(j)); !(excess >= 0) || j > 2 && excess > 0.03*Norm(x)*c.norms[j] {
						t.Fatalf("width %d: the bound for %d and %d is %v too high", width, i, j, excess)
					}
				}
			}
		}
	})
}

func testMulAdd(t *testing.T, rows, depth, width int, atEnd bool) {
	data, b, c := guarded[float32](t, rows*depth, atEnd), guarded[float32](t, depth*width, atEnd), guarded[float32](t, rows*width, atEnd)
	for _, a := range []strided{{data, depth, 1}, {data, 1, rows}} {
		want := slices.Clone(c)
		for i := range want {
			for k := range depth {
				want[i] += data[i/width*a.rowStep+k*a.columnStep] * b[k*width+i%width]
			}
		}
		mulAdd(c, a, b, width)
		if !slices.Equal(c, want) {
			t.Fatalf("%d by %d by %d: got %v, want %v", rows, depth, width, c, want)
		}
	}
}

func random(seed uint64, rows, width int) Matrix {
	r, m := testkit.Rand(seed), NewMatrix(rows, width)
	for i := range m.Data {
		m.Data[i] = float32(0.2 * r.NormFloat64())
	}
	return m
}

// eliminate solves a positive definite system, whose last column is b, by Gauss and Jordan's method.
func eliminate(a [][]float64) (x []float64) {
	for i, pivot := range a {
		for j, row := range a {
			if j == i {
				continue
			}
			factor := row[i] / pivot[i]
			for k := range row {
				row[k] -= factor * pivot[k]
			}
		}
	}
	for i, row := range a {
		x = append(x, row[len(a)]/row[i])
	}
	return x
}

// system writes out an equation whose Gram matrix is that of the vectors.
func system(e Equation, vectors Matrix, weight func(int) float32) [][]float64 {
	terms := slices.Clone(e.Terms)
	for i := range vectors.Len() {
		terms = append(terms, Term{Vector: vectors.Row(i), Weight: e.Scale * weight(i)})
	}
	n := vectors.Width
	a := make([][]float64, n)
	for i := range a {
		a[i] = make([]float64, n+1)
		a[i][i] = float64(e.Ridge)
		for _, term := range terms {
			for j, v := range term.Vector {
				a[i][j] += float64(term.Weight * term.Vector[i] * v)
			}
			a[i][n] += float64(term.Target * term.Vector[i])
		}
	}
	return a
}

func TestSolveAgainstElimination(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		vectors := random(1, 600, Align)
		weight := func(i int) float32 { return float32(i%5) / 100 }
		var workers Workers
		workers.Gram(t.Context(), random(3, 900, Align), weight) // leaves its memory dirty
		gram := workers.Gram(t.Context(), vectors, weight)
		for _, n := range []int{1, Batch - 1, Batch} {
			var s Solver
			for i := range n {
				e := &s.Equations[i]
				e.Scale, e.Ridge = 0.5+float32(i), 0.3
				for j := range 40 - 5*i {
					e.Terms = append(e.Terms, Term{vectors.Row(i + 7*j), float32(1 + j%3), float32(j%4 - 1)})
				}
			}
			x := random(2, n, Align)
			s.Solve(gram, x, 20) // too few for steepest descent
			for i := range n {
				for j, want := range eliminate(system(s.Equations[i], vectors, weight)) {
					if got := float64(x.Row(i)[j]); !(math.Abs(got-want) < 1e-4) {
						t.Fatalf("equation %d of %d: x[%d] is %v, want %v", i, n, j, got, want)
					}
				}
			}
		}
	})
}

func TestSolveStopsAtTheSolution(t *testing.T) {
	s := Solver{Equations: [Batch]Equation{{Scale: 1, Ridge: 1}}}
	if x := s.FromZero(NewMatrix(Align, Align), 3); !slices.Equal(x, make([]float32, Align)) {
		t.Errorf("the solution of x = 0 is %v", x)
	}
}

func BenchmarkMulAdd(b *testing.B) {
	const width = 128
	gram, in, out := random(1, width, width), random(2, tileRows, width), NewMatrix(tileRows, width)
	for _, set := range isa.Variants() {
		b.Run(fmt.Sprint("impl=", set), func(b *testing.B) {
			for b.Loop() {
				mulAddTile(set, out.Data, strided{in.Data, width, 1}, gram.Data, width)
			}
		})
	}
}
