package linalg

import "github.com/marrow/marrow/internal/isa"

// An Equation is A·x = b for one vector x, given a Gram matrix G and sums over the terms:
//
//	A = Scale·G + Ridge·I + Σ Weight·v·vᵀ
//	b = Σ Target·v
//
// With a positive Ridge, and no negative Scale or Weight, A is positive definite.
type Equation struct {
	Scale, Ridge float32
	Terms        []Term
}

// A Term is one vector v in an [Equation].
type Term struct {
	Vector         []float32
	Weight, Target float32
}

// Batch is how many equations are best solved together. Their products with G are
// one product of matrices, and their terms still fit the processor's cache.
const Batch = 8

// A Solver is the working memory for solving equations. The zero Solver is ready.
type Solver struct {
	// Equations is for the caller to fill. Its terms' memory can be used again.
	Equations [Batch]Equation

	memory Matrix
}

// converged is the r·r below which a further step would divide noise by noise.
const converged = 1e-20

// Solve improves each row of x, of which there are at most Batch, by some steps of the
// conjugate-gradient method (Hestenes and Stiefel, 1952) on the equation of that index.
//
// The method only ever multiplies by A, so A is never formed. Each step moves x along a
// direction p as far as lowers the error most. The next direction is the new residual
// r = b - A·x, plus as much of p as keeps it from undoing that step.
func (s *Solver) Solve(gram, x Matrix, steps int) {
	for _, e := range s.Equations[:x.Len()] {
		for i := range e.Terms {
			_ = e.Terms[i].Vector[x.Width-1] // the assembly does not check
		}
	}
	n := x.Len()
	s.memory.resize(3*n, x.Width)
	residuals, directions, products := s.memory.Rows(0, n), s.memory.Rows(n, 2*n), s.memory.Rows(2*n, 3*n)

	var squares [Batch]float32       // r·r
	s.multiply(products, gram, x, 1) // A·x - b, the negative of r
	clear(residuals.Data)
	Axpy(-1, products.Data, residuals.Data)
	copy(directions.Data, residuals.Data)
	for i := range n {
		squares[i] = Dot(residuals.Row(i), residuals.Row(i))
	}
	for step := 1; step <= steps; step++ {
		s.multiply(products, gram, directions, 0)
		for i := range n {
			if squares[i] <= converged {
				continue
			}
			r, p, product := residuals.Row(i), directions.Row(i), products.Row(i)
			length := squares[i] / Dot(p, product)
			Axpy(length, p, x.Row(i))
			if step == steps {
				continue
			}
			Axpy(-length, product, r)
			square := Dot(r, r)
			copy(product, p) // the product has served, so it can hold the old direction
			copy(p, r)
			Axpy(square/squares[i], product, p)
			squares[i] = square
		}
	}
}

// multiply sets each row of out to A·p - share·b, for the same row p of in. share is 1 or 0:
// where b is needed, it comes from the same pass over the terms.
func (s *Solver) multiply(out, gram, in Matrix, share float32) {
	clear(out.Data)
	mulAdd(out.Data, strided{in.Data, in.Width, 1}, gram.Data, in.Width)
	for i := range in.Len() {
		e, p, sum := &s.Equations[i], in.Row(i), out.Row(i)
		Axpy(e.Scale-1, sum, sum) // multiplies it by Scale
		Axpy(e.Ridge, p, sum)
		if len(e.Terms) > 0 {
			addTerms(isa.Best, sum, p, e.Terms, share)
		}
	}
}

// FromZero returns a new vector that is some steps from 0 towards the solution of the
// first equation.
func (s *Solver) FromZero(gram Matrix, steps int) []float32 {
	x := NewMatrix(1, gram.Width)
	s.Solve(gram, x, steps)
	return x.Data
}
