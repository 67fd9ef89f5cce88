package hll

import (
	"fmt"
	"slices"
)

// The two bodies of a stored sketch, which Redis calls dense and sparse.
//
// Packed: read as one little-endian number, register i is bits 6i to 6i+5.
//
// Runs: opcodes that cover every register, in order.
//
//	00llllll            l+1 zeros
//	01llllll llllllll   l+1 zeros
//	1vvvvvll            l+1 registers of rank v+1
const (
	registerBits = 6

	opLongZeros = 0x40
	opRank      = 0x80

	maxShortZeros = 1 << 6
	maxLongZeros  = 1 << 14
	maxRunRank    = 1 << 5
	maxRankRun    = 1 << 2
)

func (s *Sketch) packedSize() int { return s.registerCount() * registerBits / 8 }

func (s *Sketch) appendBody(dst []byte) (out []byte, form byte) {
	out, ok := s.appendRuns(dst)
	if ok {
		return out, formRuns
	}
	return s.appendPacked(out[:len(dst)]), formPacked
}

// appendRuns makes each run as long as it can be, from the left. It gives up
// as soon as the registers prove unfit for runs.
func (s *Sketch) appendRuns(dst []byte) (out []byte, ok bool) {
	limit := len(dst) + s.runLimit()
	var next uint32 // the first register not yet written
	for index, rank := range s.nonzero {
		if rank > maxRunRank || len(dst) > limit {
			return dst, false
		}
		op := opRank | (rank-1)<<2
		// The last opcode is op plus 0 to 3 if it is a run of this rank.
		last := len(dst) - 1
		if next > 0 && index == next && dst[last]-op < maxRankRun-1 {
			dst[last]++ // the same rank again, and its run is not at its longest
		} else {
			dst = appendZeros(dst, int(index-next))
			dst = append(dst, op)
		}
		next = index + 1
	}
	dst = appendZeros(dst, s.registerCount()-int(next))
	return dst, len(dst) <= limit
}

func appendZeros(dst []byte, n int) []byte {
	for n > maxShortZeros {
		run := min(n, maxLongZeros)
		dst = append(dst, opLongZeros|byte((run-1)>>8), byte(run-1))
		n -= run
	}
	if n > 0 {
		dst = append(dst, byte(n-1))
	}
	return dst
}

func (s *Sketch) appendPacked(dst []byte) []byte {
	unpacked := Sketch{sketchState: s.sketchState} // storing is a read, so s stays sparse
	unpacked.makeDense()
	dst = slices.Grow(dst, s.packedSize())
	for r := unpacked.dense; len(r) >= 4; r = r[4:] {
		dst = append(dst, r[0]|r[1]<<6, r[1]>>2|r[2]<<4, r[2]>>4|r[3]<<2)
	}
	return dst
}

// readBody fills an empty sketch.
func (s *Sketch) readBody(form byte, body []byte) error {
	switch form {
	case formPacked:
		return s.readPacked(body)
	case formRuns:
		return s.readRuns(body)
	}
	return fmt.Errorf("%w: encoding %d", ErrCorrupt, form)
}

func (s *Sketch) readPacked(body []byte) error {
	if len(body) != s.packedSize() {
		return fmt.Errorf("%w: %d bytes of registers, want %d", ErrCorrupt, len(body), s.packedSize())
	}
	s.makeDense()
	const mask = 1<<registerBits - 1
	for r, b := s.dense, body; len(r) >= 4 && len(b) >= 3; r, b = r[4:], b[3:] {
		word := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 // four registers
		r[0] = byte(word) & mask
		r[1] = byte(word>>6) & mask
		r[2] = byte(word>>12) & mask
		r[3] = byte(word >> 18)
	}
	return nil
}

func (s *Sketch) readRuns(body []byte) error {
	next, total := 0, s.registerCount()
	for i := 0; i < len(body); i++ {
		op := body[i]
		run, rank := int(op%maxShortZeros)+1, uint8(0)
		switch {
		case op >= opRank:
			run = int(op%maxRankRun) + 1
			rank = (op-opRank)>>2 + 1
		case op >= opLongZeros:
			i++
			if i == len(body) {
				return fmt.Errorf("%w: the last run is cut short", ErrCorrupt)
			}
			run = int(op-opLongZeros)<<8 + int(body[i]) + 1
		}
		if run > total-next {
			return fmt.Errorf("%w: runs cover more than %d registers", ErrCorrupt, total)
		}
		for j := 0; rank > 0 && j < run; j++ {
			s.raise(uint32(next+j), rank)
		}
		next += run
	}
	if next < total {
		return fmt.Errorf("%w: runs cover %d of %d registers", ErrCorrupt, next, total)
	}
	return nil
}
