//go:build !purego

package ahocorasick

import "github.com/marrow/marrow/internal/isa"

func walkLanes(set isa.Set, states *[tile]state, text *[tile]byte, table []state, class *[256]uint8) {
	if set == isa.Portable {
		walkLanesGo(states, text, table, class)
		return
	}
	walkLanesAMD64(states, text, &table[0], class)
}

func markOdd(set isa.Set, marks []uint64, states []state) {
	if !set.Has(isa.AVX2) || len(marks) == 0 {
		markOddGo(marks, states)
		return
	}
	markOddAVX2(marks, states[:64*len(marks)])
}

func markCandidates(set isa.Set, marks []uint64, text []byte, f *filter) {
	if !set.Has(isa.AVX2) || len(marks) == 0 {
		markCandidatesGo(marks, text, f)
		return
	}
	markCandidatesAVX2(marks, text[:64*len(marks)+probe-1], &f.accepts)
}

//go:noescape
func walkLanesAMD64(states *[tile]state, text *[tile]byte, table *state, class *[256]uint8)

//go:noescape
func markOddAVX2(marks []uint64, states []state)

//go:noescape
func markCandidatesAVX2(marks []uint64, text []byte, accepts *[probe][32]uint8)
