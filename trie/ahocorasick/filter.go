package ahocorasick

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/view"
)

const (
	maxFiltered = 32 // patterns; more let too much through
	probe       = 4  // bytes of each pattern that the filter knows
	minFiltered = 24 // bytes of text; fewer are quicker to walk
)

// A filter finds the offsets at which a pattern may start. It never misses one. The
// method is that of Teddy, in Intel's Hyperscan.
//
// The patterns are dealt into eight buckets, a bit each. An offset passes if some
// bucket accepts each of the next four bytes in its place. A vector shuffle looks that
// up for many bytes at once, but only in a small table, so bytes share slots.
type filter struct {
	accepts [probe][32]uint8 // by place, then slot: the buckets
	rejects [256]uint32      // the same by whole bytes, inverted; place i is byte i
	heads   []head           // by first byte, and longest first
	headsOf [256]struct{ from, to uint8 }
}

// slots returns the two slots in which a bucket must be for it to accept b. AVX2 shuffles
// 16 entries, so each half of b has its own lookup. NEON shuffles 32, and one lookup of
// five bits, which tell the letters apart, is half the work.
func slots(b byte) (i, j uint8) {
	if runtime.GOARCH == "arm64" {
		return b & 31, b & 31
	}
	return b & 15, 16 + b>>4
}

// buckets returns those that accept b in the given place.
func (f *filter) buckets(place int, b byte) uint8 {
	i, j := slots(b)
	return f.accepts[place][i] & f.accepts[place][j]
}

// A head is the first eight bytes of a pattern, to compare with the text at once.
type head struct {
	bytes, mask uint64 // the mask leaves out case, and what lies past the pattern's end
	length      int    // of the pattern
	state       state  // after reading the whole pattern
}

func newFilter(patterns []string, ignoreCase bool, a *automaton) *filter {
	if len(patterns) > maxFiltered {
		return nil
	}
	f := new(filter)
	// Sorted neighbours start alike, and so widen a shared bucket least.
	sorted := slices.Sorted(slices.Values(patterns))
	for i, p := range sorted {
		bucket := uint8(1) << (8 * i / len(patterns))
		for place := range probe {
			accepts := &f.accepts[place]
			if place >= len(p) { // anything may follow a short pattern
				for slot := range accepts {
					accepts[slot] |= bucket
				}
				continue
			}
			for _, b := range spellings(p[place], ignoreCase) {
				first, second := slots(b)
				accepts[first] |= bucket
				accepts[second] |= bucket
			}
		}
	}
	for b := range f.rejects {
		for place := range probe {
			f.rejects[b] |= uint32(^f.buckets(place, byte(b))) << (8 * place)
		}
	}
	slices.SortFunc(sorted, func(p, q string) int { return cmp.Or(cmp.Compare(p[0], q[0]), len(q)-len(p)) })
	for _, p := range sorted {
		f.addHead(p, ignoreCase, a)
	}
	return f
}

func (f *filter) addHead(p string, ignoreCase bool, a *automaton) {
	h := head{length: len(p), state: a.read(view.Bytes(p))}
	for i := range min(len(p), 8) {
		both := spellings(p[i], ignoreCase)
		h.bytes |= uint64(p[i]) << (8 * i)
		h.mask |= uint64(^(both[0] ^ both[1])) << (8 * i)
	}
	for _, b := range spellings(p[0], ignoreCase) {
		if f.headsOf[b].to == 0 {
			f.headsOf[b].from = uint8(len(f.heads))
		}
		f.headsOf[b].to = uint8(len(f.heads) + 1)
	}
	f.heads = append(f.heads, h)
}

// spellings returns the bytes of text that match a byte of a folded pattern.
func spellings(b byte, ignoreCase bool) [2]byte {
	if ignoreCase && 'A' <= b && b <= 'Z' {
		return [2]byte{b, b + 'a' - 'A'}
	}
	return [2]byte{b, b}
}

// mark sets a bit in marks for each offset of text that passes.
func (f *filter) mark(marks []uint64, text []byte) {
	whole := max(len(text)-(probe-1), 0) / 64
	markCandidates(isa.Best, marks[:whole], text, f)
	// The kernels take whole words of marks, so the rest goes through a padded copy.
	var tail [2*64 + probe - 1]byte
	copy(tail[:], text[64*whole:])
	markCandidates(isa.Best, marks[whole:], tail[:], f)
	marks[len(marks)-1] &= ^uint64(0) >> (-len(text) & 63) // the offsets in the padding
}

// markCandidatesGo fills marks from text, which has 64 bytes for each and 3 more.
//
// It is shift-or: each byte read moves the verdicts so far up by one place and adds
// its own, so that the verdict on an offset is complete in byte 3 and above.
func markCandidatesGo(marks []uint64, text []byte, f *filter) {
	if len(marks) == 0 {
		return
	}
	r := &f.rejects
	v := uint64(r[text[0]])<<16 | uint64(r[text[1]])<<8 | uint64(r[text[2]])
	for i := range marks {
		chunk := (*[64]byte)(text[64*i+probe-1:])
		var set uint64
		for j := 0; j <= 60; j += 4 {
			v = v<<32 | (uint64(r[chunk[j]])<<24 | uint64(r[chunk[j+1]])<<16 | uint64(r[chunk[j+2]])<<8 | uint64(r[chunk[j+3]]))
			for passed := ^uint32(v >> 24); passed != 0; passed &= passed - 1 {
				set |= 1 << ((j + 3 - bits.TrailingZeros32(passed)/8) & 63)
			}
		}
		marks[i] = set
	}
}

// scanFiltered does the work of a walk by looking only at the offsets that pass the filter.
// It gives up, and returns false, once a walk looks cheaper, which is also what
// keeps the time linear.
func (m *Matcher) scanFiltered(w *window, text []byte) bool {
	const offsetCost = 4 // in steps of the automaton
	if len(text) < minFiltered {
		return false
	}
	f, budget := m.filter, len(text)
	if len(text) >= tile {
		budget /= 3 // a walk in lanes is that much quicker
	}
	f.mark(w.starts, text)
	for _, set := range w.starts {
		budget -= offsetCost * bits.OnesCount64(set)
	}
	for i, set := range w.starts {
		for ; set != 0 && budget >= 0; set &= set - 1 {
			at := 64*i + bits.TrailingZeros64(set)
			next := firstEight(text[at:])
			candidates := f.headsOf[text[at]]
			var s state
			for j := candidates.from; j < candidates.to; j++ {
				if h := &f.heads[j]; next&h.mask == h.bytes {
					s = h.state
					// A longer pattern needs more proof, as does one matched in the padding.
					if h.length > min(8, len(text)-at) {
						s = m.read(text[at : at+min(h.length, len(text)-at)])
						budget -= h.length
					}
					break
				}
			}
			w.states[at] = s
			w.starts[i] &^= uint64(^s&1) << (at & 63) // an even state has no match
		}
	}
	return budget >= 0
}

// firstEight returns the first eight bytes of text, padded with zeros.
func firstEight(text []byte) uint64 {
	if len(text) < 8 {
		var padded [8]byte
		copy(padded[:], text)
		return binary.LittleEndian.Uint64(padded[:])
	}
	return binary.LittleEndian.Uint64(text)
}
