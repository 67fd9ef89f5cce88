//go:build (!amd64 && !arm64) || purego

package ahocorasick

import "github.com/marrow/marrow/internal/isa"

func walkLanes(_ isa.Set, states *[tile]state, text *[tile]byte, table []state, class *[256]uint8) {
	walkLanesGo(states, text, table, class)
}

func markOdd(_ isa.Set, marks []uint64, states []state) { markOddGo(marks, states) }

func markCandidates(_ isa.Set, marks []uint64, text []byte, f *filter) {
	markCandidatesGo(marks, text, f)
}
