//go:build (!amd64 && !arm64) || purego

package linalg

import "github.com/marrow/marrow/internal/isa"

func dot(_ isa.Set, x, y []float32) float32 { return dotGo(x, y) }

func axpy(_ isa.Set, a float32, x, y []float32) { axpyGo(a, x, y) }

func addTerms(_ isa.Set, sum, p []float32, terms []Term, share float32) {
	addTermsGo(sum, p, terms, share)
}

func mulAddTile(_ isa.Set, c []float32, a strided, b []float32, width int) {
	mulAddGo(c, a, b, width)
}

func byteDots(_ isa.Set, out []int32, x []int16, table []int8, ids []uint32) {
	byteDotsGo(out, x, table, ids)
}
