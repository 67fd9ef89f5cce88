package geoset

import (
	"math"
	"math/bits"

	"github.com/marrow/marrow/geohash"
)

// A box is a range of latitudes and longitudes, edges included. The box of a
// node never wraps around the antimeridian.
type box struct {
	south, north, west, east float64
}

func boxAt(p geohash.Point) box { return box{p.Lat, p.Lat, p.Lon, p.Lon} }

func (b *box) holds(p geohash.Point) bool {
	return b.south <= p.Lat && p.Lat <= b.north && b.west <= p.Lon && p.Lon <= b.east
}

func (b *box) with(p geohash.Point) box {
	return box{min(b.south, p.Lat), max(b.north, p.Lat), min(b.west, p.Lon), max(b.east, p.Lon)}
}

// onlyPoint returns the only point in the box, if it has no area and no length.
func (b *box) onlyPoint() (geohash.Point, bool) {
	return geohash.Point{Lat: b.south, Lon: b.west}, b.south == b.north && b.west == b.east
}

// A cut is a meridian or a parallel that parts a box. Points on it go with
// those above it.
type cut struct {
	at   float64
	axis axis
}

type axis uint8

const (
	noAxis axis = iota // the box is one point, which nothing parts
	byLon
	byLat
)

func (c cut) above(p geohash.Point) bool {
	if c.axis == byLon {
		return p.Lon >= c.at
	}
	return p.Lat >= c.at
}

// sidesOf reports whether the box reaches below the cut, and whether above it. With no
// axis it does both.
func (c cut) sidesOf(b *box) (below, above bool) {
	switch c.axis {
	case byLon:
		return b.west < c.at, b.east >= c.at
	case byLat:
		return b.south < c.at, b.north >= c.at
	}
	return true, true
}

// cut returns the first line that would part the box if the globe were halved
// over and over, at multiples of 128°, then 64° and so on. As those lines are
// fixed, no order of writes can unbalance the tree.
func (b *box) cut() cut {
	lon, lonStep := roundest(b.west, b.east)
	lat, latStep := roundest(b.south, b.north)
	switch {
	case latStep > lonStep:
		return cut{lat, byLat}
	case lonStep > 0:
		return cut{lon, byLon}
	}
	return cut{}
}

// roundest returns the number in (low, high] that is a multiple of the highest
// power of two, and that power, which is 0 if the range is empty.
func roundest(low, high float64) (at, step float64) {
	// Floats of one sign sort as their bits do.
	from, to := math.Float64bits(math.Abs(low)), math.Float64bits(math.Abs(high))
	switch {
	case low == high:
		return 0, 0
	case low < 0 && high >= 0:
		return 0, math.Inf(1)
	case high < 0:
		from, to = to-1, from-1 // the mirror image has its open end on the other side
	}
	// The two ends share their bits down to the first that differs, which is 1 in the
	// upper end. Clearing all that follow it gives the roundest number between them. If
	// the exponents differ already, that number is a power of two.
	const fractionBits = 52
	last := min(bits.Len64(from^to)-1, fractionBits) // the lowest bit to keep
	kept := to >> last << last
	at = math.Float64frombits(kept)
	step = at
	if last < fractionBits {
		step -= math.Float64frombits(kept &^ (1 << last))
	}
	return math.Copysign(at, high), step
}
