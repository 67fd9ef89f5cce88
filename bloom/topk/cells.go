package topk

import "math"

// A cell counts the key that holds it, which it knows by a fingerprint. A cell with
// a count of 0 is free.
type cell struct{ fingerprint, count uint32 }

const cellSize = 8

// countGo applies n occurrences of key to its cell in each row. It returns the highest
// count among the cells that the key then holds, or 0.
func (s *Sketch) countGo(key []byte, n uint32) (fingerprint, highest uint32) {
	s.random = s.random.next()
	var hashes [rowsPerGroup]uint32
	rows := s.cells // those still to do
	for first := uint32(0); len(rows) > 0; first += rowsPerGroup {
		fingerprint = hashGroup(&hashes, key, first)
		group := hashes[:min(rowsPerGroup, s.depth-first)]
		if n == 1 && s.decay.odds != nil {
			highest = max(highest, s.countOnce(rows, group, fingerprint))
		} else {
			highest = max(highest, s.countMany(rows, group, fingerprint, n))
		}
		rows = rows[len(group)*int(s.columns.divisor):]
	}
	return fingerprint, highest
}

// countMany is countGo for the first rows, one for each hash.
func (s *Sketch) countMany(rows []cell, hashes []uint32, fingerprint, n uint32) (highest uint32) {
	for row, h := range hashes {
		c := &rows[uint(row)*uint(s.columns.divisor)+s.columns.of(h)]
		switch {
		case c.count == 0:
			*c = cell{fingerprint, n}
		case c.fingerprint == fingerprint:
			c.count += min(n, math.MaxUint32-c.count)
		default:
			count, unused := s.decay.wear(c.count, n, &s.random)
			if count > 0 {
				c.count = count
				continue
			}
			*c = cell{fingerprint, unused + 1} // the occurrence that freed the cell counts too
		}
		highest = max(highest, c.count)
	}
	return highest
}

// countOnce is countMany for n = 1. The processor cannot predict who holds a cell, or
// what a draw gives. So each if below only picks between two values at hand, which
// compiles to a conditional move and not to a branch.
func (s *Sketch) countOnce(rows []cell, hashes []uint32, fingerprint uint32) (highest uint32) {
	odds, columns, random := s.decay.odds, s.columns, s.random.uint32()
	start := uint(0)
	for _, h := range hashes {
		c := &rows[start+columns.of(h)]
		start += uint(columns.divisor)

		// One random number serves all rows, scrambled by each one's hash. The
		// subtraction borrows if the draw is below the odds.
		draw := (random ^ h) * murmurFactor
		worn := c.count - uint32((uint64(draw)-uint64(odds.of(c.count)))>>63)
		holder := c.fingerprint
		raised := max(c.count, c.count+1) // it stops at the maximum
		if holder != fingerprint {
			raised = 1
		}
		if worn == 0 {
			holder = fingerprint
		}
		own := uint32(0)
		if holder == fingerprint {
			own = raised
		}
		if holder == fingerprint {
			worn = raised
		}
		*c = cell{holder, worn}
		highest = max(highest, own)
	}
	return highest
}

// lookUp is countGo without the change.
func (s *Sketch) lookUp(key []byte) (fingerprint, highest uint32) {
	var hashes [rowsPerGroup]uint32
	rows := s.cells
	for first := uint32(0); len(rows) > 0; first += rowsPerGroup {
		fingerprint = hashGroup(&hashes, key, first)
		for _, h := range hashes[:min(rowsPerGroup, s.depth-first)] {
			c := rows[s.columns.of(h)]
			if c.fingerprint != fingerprint {
				c.count = 0
			}
			highest = max(highest, c.count)
			rows = rows[s.columns.divisor:]
		}
	}
	return fingerprint, highest
}
