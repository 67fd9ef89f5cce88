package linalg

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers runs jobs on all cores. It keeps their memory from one call to the next, so that
// the garbage collector does not take a core. The zero value is ready.
type Workers struct {
	solvers []*Solver // one for each goroutine
	parts   Matrix    // of a Gram matrix
}

// Run runs the jobs from 0 to n-1, until ctx ends.
func (w *Workers) Run(ctx context.Context, n int, job func(s *Solver, i int)) {
	var taken atomic.Int64
	var running sync.WaitGroup
	for worker := range min(n, runtime.GOMAXPROCS(0)) {
		if worker == len(w.solvers) {
			w.solvers = append(w.solvers, new(Solver))
		}
		s := w.solvers[worker]
		running.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1) - 1)
				if i >= n {
					return
				}
				job(s, i)
			}
		})
	}
	running.Wait()
}

// Gram returns the sum of weight(i)·v·vᵀ over the rows v of m. If ctx ends first, the
// result means nothing.
func (w *Workers) Gram(ctx context.Context, m Matrix, weight func(i int) float32) Matrix {
	// Rounding depends on the order of a sum. So the rows are split into parts by their
	// number alone, whatever the number of cores, and the parts' sums are added in order.
	const chunk, maxParts = 64, 32
	parts := min(maxParts, 1+m.Len()/(4*chunk))
	w.parts.resize(parts, m.Width*m.Width)
	w.Run(ctx, parts, func(s *Solver, part int) {
		clear(w.parts.Row(part))
		weighted := &s.memory
		weighted.resize(chunk, m.Width)
		for from := part * chunk; from < m.Len() && ctx.Err() == nil; from += parts * chunk {
			rows := m.Rows(from, min(from+chunk, m.Len()))
			clear(weighted.Data)
			for i := range rows.Len() {
				Axpy(weight(from+i), rows.Row(i), weighted.Row(i))
			}
			transposed := strided{weighted.Data, 1, m.Width}
			mulAdd(w.parts.Row(part), transposed, rows.Data, m.Width)
		}
	})
	sum := NewMatrix(m.Width, m.Width)
	for part := range parts {
		Axpy(1, w.parts.Row(part), sum.Data)
	}
	return sum
}
