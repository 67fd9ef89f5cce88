package geoset

import (
	"math"

	"github.com/marrow/marrow/geohash"
)

// A rectangle is the shape of GEOSEARCH BYBOX. Its width is measured at each
// point's own latitude, so it spans more longitude on the side nearer a pole.
type rectangle struct {
	center                geohash.Point
	halfWidth, halfHeight float64
	below, above          float64  // haversines on either side of halfWidth
	dLat, dLon            interval // gaps up to least are inside, and those past most outside
}

// newRectangle also returns a box around the rectangle.
func newRectangle(center geohash.Point, width, height float64) (*rectangle, box) {
	r := &rectangle{center: center, halfWidth: width / 2, halfHeight: height / 2}
	r.below = havBelow(r.halfWidth)
	r.above = havAbove(r.halfWidth)
	r.dLat = interval{(r.halfHeight - marginMetres) / metresPerDegree, degreesFor(r.halfHeight)}
	band := around(center, r.dLat.most, 0)
	cos := band.cosines()
	r.dLon = interval{-1, 2 * arcsine(math.Sqrt(r.above)/cos.least)}
	if r.below > 0 {
		r.dLon.least = math.Sqrt(r.below/flat) / cos.most
	}
	return r, around(center, r.dLat.most, r.dLon.most)
}

func (r *rectangle) covers(b *box) coverage {
	dLat, dLon, cos := b.latGaps(r.center.Lat), b.lonGaps(r.center.Lon), b.cosines()
	switch {
	case dLat.least > r.dLat.most || cos.least*cos.least*hav(dLon.least) > r.above:
		return none
	case dLat.most <= r.dLat.least && cos.most*cos.most*hav(dLon.most) <= r.below:
		return whole
	}
	return some
}

func (r *rectangle) match(points []geohash.Point) uint64 {
	var sure, possible uint64
	for i := len(points) - 1; i >= 0; i-- {
		dLat, dLon := math.Abs(points[i].Lat-r.center.Lat), lonGap(points[i].Lon, r.center.Lon)
		sure = 2*sure + oneIf(dLat <= r.dLat.least)&oneIf(dLon <= r.dLon.least)
		possible = 2*possible + oneIf(dLat <= r.dLat.most)&oneIf(dLon <= r.dLon.most)
	}
	return sure | testExactly(r, points, possible&^sure)
}

func (r *rectangle) holds(p geohash.Point) bool {
	return geohash.Distance(p, geohash.Point{Lat: r.center.Lat, Lon: p.Lon}) <= r.halfHeight &&
		geohash.Distance(p, geohash.Point{Lat: p.Lat, Lon: r.center.Lon}) <= r.halfWidth
}

// A viewport is a range of latitudes and longitudes, edges included. If west is greater
// than east, it crosses the antimeridian.
type viewport box

func (v *viewport) wraps() bool { return v.west > v.east }

// bounds returns a box around the viewport.
func (v *viewport) bounds() box {
	if v.wraps() {
		return box{v.south, v.north, -180, 180}
	}
	return box(*v)
}

func (v *viewport) covers(b *box) coverage {
	apart := b.east < v.west || b.west > v.east
	inside := b.west >= v.west && b.east <= v.east
	if v.wraps() {
		apart = b.east < v.west && b.west > v.east
		inside = b.west >= v.west || b.east <= v.east
	}
	switch {
	case apart || b.north < v.south || b.south > v.north:
		return none
	case inside && b.south >= v.south && b.north <= v.north:
		return whole
	}
	return some
}

func (v *viewport) match(points []geohash.Point) (held uint64) {
	for i, p := range points {
		held |= oneIf(v.holds(p)) << i
	}
	return held
}

func (v *viewport) holds(p geohash.Point) bool {
	between := v.west <= p.Lon && p.Lon <= v.east
	if v.wraps() {
		between = v.west <= p.Lon || p.Lon <= v.east
	}
	return between && v.south <= p.Lat && p.Lat <= v.north
}
