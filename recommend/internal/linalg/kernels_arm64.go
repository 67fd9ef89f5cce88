//go:build !purego

package linalg

import "github.com/marrow/marrow/internal/isa"

func dot(set isa.Set, x, y []float32) float32 {
	switch {
	case set.Has(isa.NEON):
		return dotNEON(&x[0], &y[0], len(x))
	default:
		return dotGo(x, y)
	}
}

func axpy(set isa.Set, a float32, x, y []float32) {
	switch {
	case set.Has(isa.NEON):
		axpyNEON(a, &x[0], &y[0], len(x))
	default:
		axpyGo(a, x, y)
	}
}

func addTerms(set isa.Set, sum, p []float32, terms []Term, share float32) {
	switch {
	case set.Has(isa.NEON):
		addTermsNEON(&sum[0], &p[0], &terms[0], len(terms), len(sum), share)
	default:
		addTermsGo(sum, p, terms, share)
	}
}

func mulAddTile(set isa.Set, c []float32, a strided, b []float32, width int) {
	switch {
	case set.Has(isa.NEON):
		mulAddNEON(&c[0], &a.data[0], &b[0], a.rowStep, a.columnStep, len(b)/width, width)
	default:
		mulAddGo(c, a, b, width)
	}
}

func byteDots(set isa.Set, out []int32, x []int16, table []int8, ids []uint32) {
	if set.Has(isa.NEON) {
		byteDotsNEON(&out[0], &x[0], &table[0], &ids[0], len(ids), len(x))
		return
	}
	byteDotsGo(out, x, table, ids)
}

//go:noescape
func byteDotsNEON(out *int32, x *int16, table *int8, ids *uint32, n, width int)

//go:noescape
func dotNEON(x, y *float32, width int) float32

//go:noescape
func axpyNEON(a float32, x, y *float32, width int)

//go:noescape
func addTermsNEON(sum, p *float32, terms *Term, n, width int, share float32)

//go:noescape
func mulAddNEON(c, a, b *float32, rowStep, columnStep, depth, width int)
