package geohash

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/heap"
)

const (
	// A circle can touch all 32 cells of one character.
	fewestCoverCells = 1 << charBits
	// By this many, more cells fit a circle hardly better.
	mostCoverCells = 4096
)

// Cover returns cells that between them hold every point whose [Distance] from
// center is at most metres, which may be +Inf. That is so at the poles and across
// longitude 180 too. Each cell has whole characters, so its String is a prefix to
// look for in a database's column of geohashes. The cells reach beyond the circle,
// so check the Distance of what you find.
//
// The cells do not overlap and come in the order of their hashes. They differ in
// length, up to 12 characters: where you store shorter hashes, cut longer cells to
// that length. There are at most maxCells, and never over 4,096; more fit the circle
// better, and take time in proportion.
//
// A centre that is not valid, a radius that is negative or NaN, or maxCells below 32
// is [ErrInvalid].
func Cover(center Point, metres float64, maxCells int) ([]Cell, error) {
	switch {
	case !center.Valid():
		return nil, center.invalid()
	case metres < 0 || math.IsNaN(metres):
		return nil, fmt.Errorf("%w: a radius of %v metres", ErrInvalid, metres)
	case maxCells < fewestCoverCells:
		return nil, fmt.Errorf("%w: a cover may need %d cells, not %d", ErrInvalid, fewestCoverCells, maxCells)
	}
	// The margin covers the rounding in Distance, which is worst at the antipode.
	c := coverer{center: center, radius: metres*(1+1e-7) + 1e-6}
	cells := c.cover(min(maxCells, mostCoverCells))
	slices.SortFunc(cells, func(a, b Cell) int {
		return cmp.Compare(interleave(a.row, a.column), interleave(b.row, b.column))
	})
	return cells, nil
}

// A coverer refines a cover greedily. It starts from the cells of one character that
// touch the circle. Then, while the budget lasts, it replaces a cell by those of its
// children that touch, taking first the cell that sheds the most area for each child.
// So the cells hold the whole circle at every step.
type coverer struct {
	center Point
	radius float64 // in metres, with the margin

	final      []Cell                       // nothing is gained by splitting these
	candidates heap.Min[float64, candidate] // the best split first
}

// A candidate is a cell of the cover, with the children that would replace it.
type candidate struct {
	cell     Cell
	children []Cell
}

func (c *coverer) cover(maxCells int) []Cell {
	for _, cell := range c.touchingChildren(Cell{}) {
		c.add(cell)
	}
	for len(c.candidates) > 0 {
		best := c.candidates.Pop().Value
		if len(c.final)+len(c.candidates)+len(best.children) > maxCells {
			c.final = append(c.final, best.cell)
			continue
		}
		for _, child := range best.children {
			c.add(child)
		}
	}
	return c.final
}

func (c *coverer) add(cell Cell) {
	if cell.Bits() == maxChars*charBits {
		c.final = append(c.final, cell)
		return
	}
	children := c.touchingChildren(cell)
	if len(children) == 1<<charBits {
		c.final = append(c.final, cell)
		return
	}
	shed := cell.area()
	for _, child := range children {
		shed -= child.area()
	}
	c.candidates.Push(-shed/float64(max(len(children), 1)), candidate{cell, children})
}

// touchingChildren returns the cells of one more character that reach into the circle.
func (c *coverer) touchingChildren(cell Cell) []Cell {
	var children []Cell
	for child := range cell.Children(cell.Bits() + charBits) {
		if child.distanceTo(c.center) <= c.radius {
			children = append(children, child)
		}
	}
	return children
}

// area returns about how large the cell is, in square degrees of the equator.
func (c Cell) area() float64 {
	southWest, northEast := c.Bounds()
	return (northEast.Lat - southWest.Lat) * (northEast.Lon - southWest.Lon) * math.Cos(c.Center().Lat*radians)
}

// distanceTo returns the metres from p to the nearest point of the cell.
func (c Cell) distanceTo(p Point) float64 {
	southWest, northEast := c.Bounds()
	south, north := southWest.Lat, northEast.Lat
	if southWest.Lon <= p.Lon && p.Lon <= northEast.Lon {
		return Distance(p, Point{min(max(p.Lat, south), north), p.Lon})
	}

	// At any latitude, the nearer of the west and east edges holds the nearest point.
	edge := southWest.Lon
	if math.Abs(math.Remainder(northEast.Lon-p.Lon, 360)) < math.Abs(math.Remainder(edge-p.Lon, 360)) {
		edge = northEast.Lon
	}
	// The edge is part of a great circle, which passes closest to p at this latitude. If
	// that is not on the edge, and it may be over the pole, then one of the corners is
	// nearest.
	sin, cos := math.Sincos(p.Lat * radians)
	closest := math.Atan2(sin, cos*math.Cos((edge-p.Lon)*radians)) / radians
	if south <= closest && closest <= north {
		return Distance(p, Point{closest, edge})
	}
	return min(Distance(p, Point{south, edge}), Distance(p, Point{north, edge}))
}
