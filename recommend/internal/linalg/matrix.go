package linalg

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// A Matrix is vectors of one width, one after another.
type Matrix struct {
	Data  []float32
	Width int
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, width int) Matrix { return Matrix{make([]float32, rows*width), width} }

// Len returns the number of rows.
func (m Matrix) Len() int { return len(m.Data) / m.Width }

// Row returns row i, without a copy.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Width:][:m.Width] }

// Rows returns the rows from one up to another, without a copy.
func (m Matrix) Rows(from, to int) Matrix { return Matrix{m.Data[from*m.Width : to*m.Width], m.Width} }

// Gram returns the sum of weight(i)·v·vᵀ over the rows v, worked out on all cores.
// If ctx ends first, the result means nothing.
func (m Matrix) Gram(ctx context.Context, weight func(i int) float32) Matrix {
	// Rounding depends on the order of a sum. So the rows are split into parts by their
	// number alone, whatever the number of cores, and the parts' sums are added in order.
	const chunk, maxParts = 64, 32
	parts := make([]Matrix, min(maxParts, 1+m.Len()/(4*chunk)))
	InParallel(ctx, len(parts), func(_ *Solver, part int) {
		parts[part] = NewMatrix(m.Width, m.Width)
		weighted := NewMatrix(chunk, m.Width)
		for from := part * chunk; from < m.Len() && ctx.Err() == nil; from += len(parts) * chunk {
			rows := m.Rows(from, min(from+chunk, m.Len()))
			clear(weighted.Data)
			for i := range rows.Len() {
				Axpy(weight(from+i), rows.Row(i), weighted.Row(i))
			}
			transposed := strided{weighted.Data, 1, m.Width}
			mulAdd(parts[part].Data, transposed, rows.Data, m.Width)
		}
	})
	sum := NewMatrix(m.Width, m.Width)
	for _, part := range parts {
		if part.Data != nil {
			Axpy(1, part.Data, sum.Data)
		}
	}
	return sum
}

// InParallel runs the jobs from 0 to n-1 on all cores, until ctx ends. Each goroutine
// hands its jobs a Solver of its own.
func InParallel(ctx context.Context, n int, job func(s *Solver, i int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			s := new(Solver)
			for ctx.Err() == nil {
				i := int(taken.Add(1) - 1)
				if i >= n {
					return
				}
				job(s, i)
			}
		})
	}
	workers.Wait()
}
