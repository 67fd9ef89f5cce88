//go:build !amd64 || purego

package geoset

import (
	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/isa"
)

func inEllipses(_ isa.Set, c *circle, points []geohash.Point) (sure, possible uint64) {
	return inEllipsesGo(c, points)
}
