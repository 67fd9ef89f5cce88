//go:build !purego

package geoset

import (
	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/isa"
)

func inEllipses(set isa.Set, c *circle, points []geohash.Point) (sure, possible uint64) {
	if !set.Has(isa.AVX2) || c.wraps || len(points) < 4 {
		return inEllipsesGo(c, points)
	}
	return inEllipsesAVX2(&c.center.Point, &c.inner, &c.outer, points)
}

// inEllipsesAVX2 takes 4 to 64 points, and a circle that does not wrap.
//
//go:noescape
func inEllipsesAVX2(center *geohash.Point, inner, outer *ellipse, points []geohash.Point) (sure, possible uint64)
