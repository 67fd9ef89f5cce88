//go:build !purego

package hll

import (
	"slices"

	"github.com/marrow/marrow/internal/isa"
)

// block is the number of registers that the assembly takes at a time.
const block = 64

func vectorizes(set isa.Set, registers []byte) bool {
	return set.Has(isa.NEON) && len(registers) > 0 && len(registers)%block == 0
}

func maximum(set isa.Set, dst, src []byte) {
	if !vectorizes(set, dst) {
		maximumGo(dst, src)
		return
	}
	maximumNEON(dst, src[:len(dst)])
}

// maxRun is the most registers for weighNEON, whose counters are narrow.
const maxRun = 2048

func weigh(set isa.Set, registers []byte) (weight, zeros uint64, low bool) {
	if !vectorizes(set, registers) {
		return weighGo(registers)
	}
	for run := range slices.Chunk(registers, maxRun) {
		runWeight, runZeros, runLow := weighNEON(run)
		if !runLow {
			return 0, 0, false
		}
		weight += runWeight
		zeros += runZeros
	}
	return weight, zeros, true
}

//go:noescape
func maximumNEON(dst, src []byte)

//go:noescape
func weighNEON(registers []byte) (weight, zeros uint64, low bool)
