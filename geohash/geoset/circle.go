package geoset

import (
	"math"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/isa"
)

// An ellipse is a test on the flat map: dLat² + squeeze·dLon² ≤ limit.
type ellipse struct {
	squeeze, limit float64
}

func (e ellipse) holds(dLat, dLon float64) bool { return dLat*dLat+e.squeeze*(dLon*dLon) <= e.limit }

// A circle holds the points within a distance of its centre. On the flat map it
// lies between two ellipses, which for a small circle nearly coincide.
type circle struct {
	center       origin
	metres       float64
	below, above float64 // haversines on either side of the edge
	inner, outer ellipse
	wraps        bool // around the antimeridian
	loose        bool // the ellipses are too far apart to judge boxes alone
}

// newCircle also returns a box around the circle.
func newCircle(center geohash.Point, metres float64) (*circle, box) {
	c := &circle{center: originAt(center), metres: metres, below: havBelow(metres), above: havAbove(metres)}
	dLat, dLon := degreesFor(metres), 180.0
	if math.Abs(center.Lat)+dLat < 90 { // no pole is inside
		dLon = arcsine(sine(dLat*radians) / c.center.cos)
	}
	bounds := around(center, dLat, dLon)
	cos := bounds.cosines()
	c.inner = ellipse{c.center.cos * cos.most, c.below / flat}
	// hav(x)/x² falls as x grows, and inside the circle no gap exceeds dLon.
	c.outer = ellipse{c.center.cos * cos.least, c.above / (hav(dLon) / (dLon * dLon))}
	c.wraps = math.Abs(center.Lon)+dLon >= 180
	c.loose = dLon > 1
	return c, bounds
}

func (c *circle) covers(b *box) coverage {
	dLat, dLon := b.latGaps(c.center.Lat), b.lonGaps(c.center.Lon)
	switch {
	case !c.outer.holds(dLat.least, dLon.least):
		return none
	case c.inner.holds(dLat.most, dLon.most):
		return whole
	case !c.loose && (c.inner.holds(dLat.least, dLon.least) || !c.outer.holds(dLat.most, dLon.most)):
		return some // it crosses an ellipse, so the edge is too near to be worth a closer look
	case c.center.leastHavTo(b) > c.above:
		return none
	case c.center.mostHavTo(b) <= c.below:
		return whole
	}
	return some
}

func (c *circle) match(points []geohash.Point) uint64 {
	sure, possible := inEllipses(isa.Best, c, points)
	return sure | testExactly(c, points, possible&^sure)
}

// inEllipsesGo sets bit i of sure if the inner ellipse holds points[i], and of possible
// if the outer does. No branch depends on a point's side, which is unpredictable.
func inEllipsesGo(c *circle, points []geohash.Point) (sure, possible uint64) {
	center, inner, outer, wraps := c.center.Point, c.inner, c.outer, c.wraps
	for i := len(points) - 1; i >= 0; i-- {
		dLat, dLon := points[i].Lat-center.Lat, points[i].Lon-center.Lon
		if wraps {
			dLon = lonGap(points[i].Lon, center.Lon)
		}
		sure = 2*sure + oneIf(inner.holds(dLat, dLon))
		possible = 2*possible + oneIf(outer.holds(dLat, dLon))
	}
	return sure, possible
}

func (c *circle) holds(p geohash.Point) bool {
	h := c.center.havTo(p)
	return h <= c.below || h <= c.above && geohash.Distance(c.center.Point, p) <= c.metres
}
