package geoset

import (
	"math"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func TestCircleKernelsBesideGuardPages(t *testing.T) {
	memory := testkit.Guarded(t, 4096)
	all := unsafe.Slice((*point)(unsafe.Pointer(&memory[0])), len(memory)/16)
	const metres = 400e3 // so large that some points fall between the ellipses
	center, r := at(60, 10), testkit.Rand(1)
	for i := range all {
		all[i] = at(center.Lat+8*r.Float64()-4, center.Lon+16*r.Float64()-8)
		if i%7 == 0 {
			all[i].Lat = math.NaN()
		}
	}
	c, _ := newCircle(center, metres)
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for n := range 65 {
			for _, points := range [][]point{all[:n], all[len(all)-n:]} {
				var want uint64
				for i, p := range points {
					want |= oneIf(geohash.Distance(center, p) <= metres) << i
				}
				if got := c.match(points); got != want {
					t.Fatalf("%d points: matched %b, want %b", n, got, want)
				}
			}
		}
	})
}
