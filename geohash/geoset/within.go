package geoset

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/marrow/marrow/geohash"
)

// Within yields, in no fixed order, the keys and points whose
// [geohash.Distance] from center is at most metres, which may be +Inf. A centre
// that is not valid, or a radius that is negative or NaN, is [ErrInvalid].
// [Index] says what a write inside the loop does.
func (x *Index[K]) Within(center geohash.Point, metres float64) (iter.Seq2[K, geohash.Point], error) {
	if err := checkSearch(center, metres); err != nil {
		return nil, err
	}
	return x.inside(newCircle(center, metres)), nil
}

// WithinBox is [Index.Within] for a box of width by height metres around center,
// under the rule of GEOSEARCH BYBOX. A point is inside if it is at most height/2
// from the centre's latitude, and at most width/2 from where the centre's
// meridian meets its own latitude. For what a map shows, use [Index.WithinBounds].
func (x *Index[K]) WithinBox(center geohash.Point, width, height float64) (iter.Seq2[K, geohash.Point], error) {
	if err := checkSearch(center, width, height); err != nil {
		return nil, err
	}
	return x.inside(newRectangle(center, width, height)), nil
}

// WithinBounds is [Index.Within] for the points between two corners, edges included,
// such as those of a map's viewport. If southWest's longitude is greater than
// northEast's, the bounds cross longitude 180. For every longitude, pass -180 and 180.
// Longitudes are compared as numbers, so an edge at 180 does not hold a point set at -180.
// A corner that is not valid, or a south edge north of the north edge, is [ErrInvalid].
func (x *Index[K]) WithinBounds(southWest, northEast geohash.Point) (iter.Seq2[K, geohash.Point], error) {
	switch {
	case !southWest.Valid():
		return nil, invalidPoint(southWest)
	case !northEast.Valid():
		return nil, invalidPoint(northEast)
	case southWest.Lat > northEast.Lat:
		return nil, fmt.Errorf("%w: the south edge, %v, is north of the north edge, %v", ErrInvalid, southWest.Lat, northEast.Lat)
	}
	v := &viewport{southWest.Lat, northEast.Lat, southWest.Lon, northEast.Lon}
	return x.inside(v, v.bounds()), nil
}

func (x *Index[K]) inside(s shape, bounds box) iter.Seq2[K, geohash.Point] {
	return func(yield func(K, geohash.Point) bool) {
		search := rangeSearch[K]{index: x, writes: x.writes, shape: s, bounds: bounds}
		search.start()
		for search.advance() {
			for i, found := range search.current.used {
				for ; found != 0; found &= found - 1 {
					slot := 64*i + bits.TrailingZeros64(found)
					key, p := search.current.keys[slot], search.current.points[slot]
					if x.writes != search.writes && !search.stillMatches(key, p) {
						continue
					}
					if !yield(key, p) {
						return
					}
				}
			}
		}
	}
}
