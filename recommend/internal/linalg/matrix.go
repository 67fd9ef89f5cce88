package linalg

import "slices"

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

// resize gives the matrix another shape and any contents, in the same memory if it fits.
func (m *Matrix) resize(rows, width int) {
	*m = Matrix{slices.Grow(m.Data[:0], rows*width)[:rows*width], width}
}
