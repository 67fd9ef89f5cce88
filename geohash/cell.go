package geohash

import (
	"fmt"
	"iter"
	"math"
)

const maxBits = 64

// A Cell is a rectangle of the grid at a precision of 1 to 64 bits. Cells may
// be copied, compared with == and used as map keys. The zero Cell has no bits
// and is the whole globe.
type Cell struct {
	// The south-west corner on the finest grid, which has 2^32 rows and columns.
	// Only Uint64 needs the two interleaved.
	row, column uint32
	bits        uint8
}

// The sides of a cell of the finest grid, in degrees. They have so few
// significant bits that every edge and centre is exact as a float64.
const (
	rowHeight   = 180.0 / (1 << 32)
	columnWidth = 360.0 / (1 << 32)
)

// CellOf returns the cell of 1 to 64 bits that holds p. Other precisions, and
// points that are not valid, are [ErrInvalid].
func CellOf(p Point, bits int) (Cell, error) {
	if !p.Valid() {
		return Cell{}, p.invalid()
	}
	if bits < 1 || bits > maxBits {
		return Cell{}, invalidBits(bits)
	}
	return cellAt(gridIndex(2*p.Lat), gridIndex(p.Lon), bits), nil
}

// FromUint64 is the inverse of [Cell.Uint64]. A precision outside 1 to 64, or a
// value that needs more bits than that, is [ErrInvalid].
func FromUint64(value uint64, bits int) (Cell, error) {
	if bits < 1 || bits > maxBits {
		return Cell{}, invalidBits(bits)
	}
	if value>>bits != 0 {
		return Cell{}, fmt.Errorf("%w: %#x has more than %d bits", ErrInvalid, value, bits)
	}
	row, column := deinterleave(value << (maxBits - bits))
	return Cell{row, column, uint8(bits)}, nil
}

func invalidBits(bits int) error {
	return fmt.Errorf("%w: %d bits is outside 1 to %d", ErrInvalid, bits, maxBits)
}

// gridIndex returns which of 2^32 equal parts of [-180, 180] holds v. Adding 180
// as a float would round points that lie just below an edge onto it; scaling by
// a power of two and dividing as integers never rounds.
func gridIndex(v float64) uint32 {
	scaled := uint64(int64(math.Floor(v*(1<<29))) + 180<<29)
	return uint32(min(scaled/45, math.MaxUint32))
}

// cellAt returns the cell of the given precision around one of the finest.
func cellAt(row, column uint32, bits int) Cell {
	rows, columns := Cell{bits: uint8(bits)}.span()
	// The spans are powers of two, so their negatives are masks that round down.
	return Cell{row & uint32(-rows), column & uint32(-columns), uint8(bits)}
}

// span returns how many rows and columns of the finest grid the cell covers.
func (c Cell) span() (rows, columns int64) {
	rowBits, columnBits := c.bits/2, (c.bits+1)/2
	// The masks change nothing, but spare the compiler's check for a long shift.
	return 1 << 32 >> (rowBits & 63), 1 << 32 >> (columnBits & 63)
}

// Bits returns the precision.
func (c Cell) Bits() int { return int(c.bits) }

// Uint64 returns the cell's bits as the low bits of an integer. Cells of one
// precision sort by it as their strings do. It is not Redis's score, which has
// a grid of its own: see [RedisScore].
func (c Cell) Uint64() uint64 { return interleave(c.row, c.column) >> (maxBits - c.bits) }

// Center returns the middle of the cell.
func (c Cell) Center() Point {
	rows, columns := c.span()
	return Point{
		Lat: float64(2*int64(c.row)+rows-1<<32) * (rowHeight / 2),
		Lon: float64(2*int64(c.column)+columns-1<<32) * (columnWidth / 2),
	}
}

// Bounds returns two corners of the cell. Its north and east edges belong to
// the next cells, where there are any.
func (c Cell) Bounds() (southWest, northEast Point) {
	rows, columns := c.span()
	south, west := int64(c.row)-1<<31, int64(c.column)-1<<31
	return Point{float64(south) * rowHeight, float64(west) * columnWidth},
		Point{float64(south+rows) * rowHeight, float64(west+columns) * columnWidth}
}

// Parent returns the cell of the given precision that holds c, or false unless
// bits is from 1 to c.Bits(). Five bits fewer is one character less.
func (c Cell) Parent(bits int) (Cell, bool) {
	if bits < 1 || bits > c.Bits() {
		return Cell{}, false
	}
	return cellAt(c.row, c.column, bits), true
}

// Children yields the cells of the given precision inside c, in the order of
// their hashes: 32 of them for five bits more. It yields nothing unless bits is
// from c.Bits() to 64, and at least 1.
func (c Cell) Children(bits int) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		if bits < max(c.Bits(), 1) || bits > maxBits {
			return
		}
		corner, last := interleave(c.row, c.column), uint64(1)<<(bits-c.Bits())-1
		for i := uint64(0); ; i++ {
			row, column := deinterleave(corner | i<<(maxBits-bits))
			if !yield(Cell{row, column, uint8(bits)}) || i == last {
				return
			}
		}
	}
}

// Neighbor returns the cell of the same precision that lies the given numbers
// of cells to the north and to the east; negative numbers go south and west. It
// wraps around at the antimeridian, and gives false beyond a pole.
func (c Cell) Neighbor(north, east int) (Cell, bool) {
	rows, columns := c.span()
	limit := int64(1) << (c.bits / 2) // checked first, so that the product cannot overflow
	row := int64(c.row) + int64(north)*rows
	if int64(north) <= -limit || int64(north) >= limit || row < 0 || row > math.MaxUint32 {
		return Cell{}, false
	}
	return Cell{uint32(row), c.column + uint32(east)*uint32(columns), c.bits}, true
}

// Neighbors yields the cells around c, clockwise from the north, each once.
// There are eight, but five beside a pole, and fewer under three bits, where
// east and west are the same cell.
func (c Cell) Neighbors() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		steps := [...]struct{ north, east int }{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}
		for _, step := range steps {
			n, ok := c.Neighbor(step.north, step.east)
			repeated := n == c || step.east < 0 && c.bits < 3
			if ok && !repeated && !yield(n) {
				return
			}
		}
	}
}

// interleave puts the bits of row at the even places and those of column at the
// odd ones.
func interleave(row, column uint32) uint64 { return spread(row) | spread(column)<<1 }

func deinterleave(v uint64) (row, column uint32) { return gather(v), gather(v >> 1) }

// spread moves bit i to place 2i.
func spread(v uint32) uint64 {
	w := uint64(v)
	w = (w | w<<16) & 0x0000ffff0000ffff
	w = (w | w<<8) & 0x00ff00ff00ff00ff
	w = (w | w<<4) & 0x0f0f0f0f0f0f0f0f
	w = (w | w<<2) & 0x3333333333333333
	return (w | w<<1) & 0x5555555555555555
}

// gather undoes spread, whatever the odd places hold.
func gather(w uint64) uint32 {
	w &= 0x5555555555555555
	w = (w | w>>1) & 0x3333333333333333
	w = (w | w>>2) & 0x0f0f0f0f0f0f0f0f
	w = (w | w>>4) & 0x00ff00ff00ff00ff
	w = (w | w>>8) & 0x0000ffff0000ffff
	return uint32(w | w>>16)
}
