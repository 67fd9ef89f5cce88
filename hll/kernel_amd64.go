//go:build !purego

package hll

import "github.com/marrow/marrow/internal/isa"

// block is the number of registers that the assembly takes at a time.
const block = 128

func vectorizes(set isa.Set, registers []byte) bool {
	return set.Has(isa.AVX2) && len(registers) > 0 && len(registers)%block == 0
}

func maximum(set isa.Set, dst, src []byte) {
	if !vectorizes(set, dst) {
		maximumGo(dst, src)
		return
	}
	maximumAVX2(dst, src[:len(dst)])
}

func weigh(set isa.Set, registers []byte) (weight, zeros uint64, low bool) {
	if !vectorizes(set, registers) {
		return weighGo(registers)
	}
	return weighAVX2(registers)
}

//go:noescape
func maximumAVX2(dst, src []byte)

//go:noescape
func weighAVX2(registers []byte) (weight, zeros uint64, low bool)
