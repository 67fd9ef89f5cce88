package geohash

import (
	"errors"
	"fmt"
	"math"
)

// ErrInvalid reports a point off the globe, a precision out of range, a
// hash or score that names no cell, or a cover that cannot be made.
var ErrInvalid = errors.New("geohash: invalid argument")

// Lengths in metres, as Redis's GEO commands take them. Multiply to pass a
// length, as in 5*Kilometer, and divide to read one.
const (
	Meter     = 1.0
	Kilometer = 1000.0
	Foot      = 0.3048
	Mile      = 1609.34 // 4 mm short of the statute mile

	// EarthRadius is the radius of the sphere on which [Distance] measures.
	EarthRadius = 6372797.560856
)

const radians = math.Pi / 180 // in a degree

// A Point is a position in degrees. Latitude comes first, although Redis's
// commands put it second.
type Point struct {
	Lat, Lon float64
}

// Valid reports whether the latitude is in [-90, 90] and the longitude in
// [-180, 180]. NaN is in neither.
func (p Point) Valid() bool { return math.Abs(p.Lat) <= 90 && math.Abs(p.Lon) <= 180 }

func (p Point) invalid() error {
	return fmt.Errorf("%w: latitude %v, longitude %v is not within ±90, ±180", ErrInvalid, p.Lat, p.Lon)
}

// Distance returns the metres between two valid points along a great circle of
// Redis's sphere, as GEODIST does. The earth's flattening makes the true
// distance differ by up to 0.6%. Points that name one place, such as a pole at
// two longitudes, are exactly 0 apart.
func Distance(a, b Point) float64 {
	// The conversions forbid a fused multiply-add, which would leave a point a
	// rounding error away from itself on some architectures.
	latA, latB := float64(a.Lat*radians), float64(b.Lat*radians)
	v := math.Sin((float64(b.Lon*radians) - float64(a.Lon*radians)) / 2)
	if v == 0 || math.Abs(a.Lon-b.Lon) == 360 || math.Abs(a.Lat) == 90 || math.Abs(b.Lat) == 90 {
		return EarthRadius * math.Abs(latB-latA) // along one meridian
	}
	u := math.Sin((latB - latA) / 2)
	haversine := float64(u*u) + float64(math.Cos(latA)*math.Cos(latB)*v*v)
	return 2 * EarthRadius * math.Asin(math.Sqrt(min(haversine, 1))) // rounding can pass 1 at the antipode
}
