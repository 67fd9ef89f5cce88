package geoset

import (
	"math"

	"github.com/marrow/marrow/geohash"
)

// Searches reason about the haversine of a distance, which grows with it and
// needs no inverse trigonometry. For points dLat and dLon degrees apart it is
//
//	hav(dLat) + cos(lat1)·cos(lat2)·hav(dLon),   where hav(x) = sin²(x/2)
//
// All of this file is approximate. Its results decide only what lies further than the
// margins from an edge, and geohash.Distance decides the rest. A search must measure
// every point within the margins, so they are only a little wider than the rounding
// that they cover: a crowd of points then stays cheap from any distance.
const (
	marginMetres = 1e-7  // for the rounding of coordinates in geohash.Distance
	marginShare  = 2e-14 // of a haversine, for the rounding in both ways to work it out

	radians         = math.Pi / 180
	metresPerDegree = geohash.EarthRadius * radians

	// flat·x² is at least hav(x), and close to it for small x.
	flat = radians * radians / 4
)

// sine is sin(x) for x from 0 to π/2, within about 1e-15 of its value. It takes the
// Taylor series to x¹⁹, in parts that the processor works out side by side.
func sine(x float64) float64 {
	y := x * x
	if x < 1.0/64 { // most are, and the later terms vanish
		return x * (1 + y*(-1.0/6+y*(1.0/120+y*(-1.0/5040))))
	}
	cube := y * y * y
	first := -1.0/6 + y*(1.0/120+y*(-1.0/5040))
	second := 1.0/362880 + y*(-1.0/39916800+y*(1.0/6227020800))
	third := -1.0/1307674368000 + y*(1.0/355687428096000+y*(-1.0/121645100408832000))
	return x * (1 + y*(first+cube*(second+cube*third)))
}

// hav takes 0 to 180 degrees.
func hav(degrees float64) float64 {
	s := sine(degrees * (radians / 2))
	return s * s
}

// cosine takes -90 to 90 degrees.
func cosine(lat float64) float64 { return sine((90 - math.Abs(lat)) * radians) }

// havBelow returns a haversine up to which points are surely within metres.
func havBelow(metres float64) float64 {
	degrees := (metres - marginMetres) / metresPerDegree
	switch {
	case degrees < 0:
		return -1
	case degrees < 180:
		return hav(degrees) * (1 - marginShare)
	}
	return math.Inf(1)
}

// havAbove returns a haversine beyond which points are surely not.
func havAbove(metres float64) float64 { return hav(degreesFor(metres)) * (1 + marginShare) }

// degreesFor returns the degrees of a great circle that surely cover metres.
func degreesFor(metres float64) float64 { return min((metres+marginMetres)/metresPerDegree, 180) }

// arcsine returns degrees that surely cover asin(x), or 180 from about 1 on.
func arcsine(x float64) float64 {
	x *= 1 + marginShare
	if x < 1 {
		return math.Asin(x) / radians
	}
	return 180
}

// lonGap returns the degrees between two longitudes, the short way round.
func lonGap(a, b float64) float64 {
	gap := math.Abs(a - b)
	if gap > 180 {
		return 360 - gap
	}
	return gap
}

// An interval is the least and the greatest value that something takes in a box.
type interval struct {
	least, most float64
}

// gaps returns how far the numbers from low to high are from v. It takes no branch, as
// a search cannot predict on which side a box lies.
func gaps(low, high, v float64) interval {
	return interval{max(low-v, v-high, 0), max(v-low, high-v)}
}

// latGaps returns how many degrees of latitude the box is from lat.
func (b *box) latGaps(lat float64) interval { return gaps(b.south, b.north, lat) }

// lonGaps returns how many degrees of longitude the box is from lon.
func (b *box) lonGaps(lon float64) interval {
	direct := gaps(b.west, b.east, lon)
	if direct.most <= 180 {
		return direct
	}
	// For the part of the box that is over 180 degrees away, the other way is shorter.
	return interval{min(direct.least, 360-direct.most), min(180, 360-direct.least)}
}

// cosines returns the cosines of the box's latitudes.
func (b *box) cosines() interval {
	fromEquator := b.latGaps(0)
	return interval{cosine(min(fromEquator.most, 90)), cosine(fromEquator.least)}
}

// around returns the box that reaches dLat and dLon degrees from p. Where that
// would wrap around the antimeridian it takes every longitude.
func around(p geohash.Point, dLat, dLon float64) box {
	if math.Abs(p.Lon)+dLon >= 180 {
		return box{p.Lat - dLat, p.Lat + dLat, -180, 180}
	}
	return box{p.Lat - dLat, p.Lat + dLat, p.Lon - dLon, p.Lon + dLon}
}

// An origin is a point from which haversines are taken.
type origin struct {
	geohash.Point
	cos float64
}

func originAt(p geohash.Point) origin { return origin{p, cosine(p.Lat)} }

func (o *origin) havTo(p geohash.Point) float64 {
	return hav(math.Abs(p.Lat-o.Lat)) + o.cos*cosine(p.Lat)*hav(lonGap(p.Lon, o.Lon))
}

// leastHavTo and mostHavTo bound havTo over a box, the more tightly the smaller
// the box is.
func (o *origin) leastHavTo(b *box) float64 {
	return hav(b.latGaps(o.Lat).least) + o.cos*cosine(b.latGaps(0).most)*hav(b.lonGaps(o.Lon).least)
}

func (o *origin) mostHavTo(b *box) float64 {
	return hav(b.latGaps(o.Lat).most) + o.cos*cosine(b.latGaps(0).least)*hav(b.lonGaps(o.Lon).most)
}
