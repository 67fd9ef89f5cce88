//go:build !purego

package linalg

import "github.com/marrow/marrow/internal/isa"

func dot(set isa.Set, x, y []float32) float32 {
	switch {
	case set.Has(isa.AVX512):
		return dotAVX512(&x[0], &y[0], len(x))
	case set.Has(isa.AVX2):
		return dotAVX2(&x[0], &y[0], len(x))
	default:
		return dotGo(x, y)
	}
}

func axpy(set isa.Set, a float32, x, y []float32) {
	switch {
	case set.Has(isa.AVX512):
		axpyAVX512(a, &x[0], &y[0], len(x))
	case set.Has(isa.AVX2):
		axpyAVX2(a, &x[0], &y[0], len(x))
	default:
		axpyGo(a, x, y)
	}
}

func addTerms(set isa.Set, sum, p []float32, terms []Term, share float32) {
	switch {
	case set.Has(isa.AVX512):
		addTermsAVX512(&sum[0], &p[0], &terms[0], len(terms), len(sum), share)
	case set.Has(isa.AVX2):
		addTermsAVX2(&sum[0], &p[0], &terms[0], len(terms), len(sum), share)
	default:
		addTermsGo(sum, p, terms, share)
	}
}

func mulAddTile(set isa.Set, c []float32, a strided, b []float32, width int) {
	switch {
	case set.Has(isa.AVX512):
		mulAddAVX512(&c[0], &a.data[0], &b[0], a.rowStep, a.columnStep, len(b)/width, width)
	case set.Has(isa.AVX2):
		mulAddAVX2(&c[0], &a.data[0], &b[0], a.rowStep, a.columnStep, len(b)/width, width)
	default:
		mulAddGo(c, a, b, width)
	}
}

func byteDots(set isa.Set, out []int32, x []int16, table []int8, ids []uint32) {
	if set.Has(isa.AVX2) {
		byteDotsAVX2(&out[0], &x[0], &table[0], &ids[0], len(ids), len(x))
		return
	}
	byteDotsGo(out, x, table, ids)
}

//go:noescape
func byteDotsAVX2(out *int32, x *int16, table *int8, ids *uint32, n, width int)

//go:noescape
func dotAVX512(x, y *float32, width int) float32

//go:noescape
func axpyAVX512(a float32, x, y *float32, width int)

//go:noescape
func addTermsAVX512(sum, p *float32, terms *Term, n, width int, share float32)

//go:noescape
func mulAddAVX512(c, a, b *float32, rowStep, columnStep, depth, width int)

//go:noescape
func dotAVX2(x, y *float32, width int) float32

//go:noescape
func axpyAVX2(a float32, x, y *float32, width int)

//go:noescape
func addTermsAVX2(sum, p *float32, terms *Term, n, width int, share float32)

//go:noescape
func mulAddAVX2(c, a, b *float32, rowStep, columnStep, depth, width int)
