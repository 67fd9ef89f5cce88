//go:build !purego

package ahocorasick

import "github.com/marrow/marrow/internal/isa"

// walkLanes has no assembly here, where the compiler has registers for all eight states.
func walkLanes(_ isa.Set, states *[tile]state, text *[tile]byte, table []state, class *[256]uint8) {
	walkLanesGo(states, text, table, class)
}

func markOdd(set isa.Set, marks []uint64, states []state) {
	if !set.Has(isa.NEON) || len(marks) == 0 {
		markOddGo(marks, states)
		return
	}
	markOddNEON(marks, states[:64*len(marks)])
}

func markCandidates(set isa.Set, marks []uint64, text []byte, f *filter) {
	if !set.Has(isa.NEON) || len(marks) == 0 {
		markCandidatesGo(marks, text, f)
		return
	}
	markCandidatesNEON(marks, text[:64*len(marks)+probe-1], &f.accepts)
}

//go:noescape
func markOddNEON(marks []uint64, states []state)

//go:noescape
func markCandidatesNEON(marks []uint64, text []byte, accepts *[probe][32]uint8)
