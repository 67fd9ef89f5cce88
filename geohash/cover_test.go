package geohash

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// travel returns the point that lies metres from p in the direction of a bearing.
func travel(p Point, metres, bearing float64) Point {
	sinLat, cosLat := math.Sincos(p.Lat * radians)
	sinArc, cosArc := math.Sincos(metres / EarthRadius)
	// In space, with x through p's meridian at the equator and z through the north pole.
	x := cosLat*cosArc - sinLat*sinArc*math.Cos(bearing)
	y := sinArc * math.Sin(bearing)
	z := sinLat*cosArc + cosLat*sinArc*math.Cos(bearing)
	return Point{math.Atan2(z, math.Hypot(x, y)) / radians, math.Remainder(p.Lon+math.Atan2(y, x)/radians, 360)}
}

func TestCoverNeverMisses(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		center := Point{
			rapid.SampledFrom([]float64{180*r.Float64() - 90, 59.33, 0, 45, 90, -90, 89.999}).Draw(t, "lat"),
			rapid.SampledFrom([]float64{360*r.Float64() - 180, 18.07, 0, 180, -180, 179.999}).Draw(t, "lon"),
		}
		metres := rapid.SampledFrom([]float64{4500, 0, 0.01, 30, 200e3, 9000e3, 20_020e3}).Draw(t, "metres")
		maxCells := rapid.SampledFrom([]int{32, 33, 100, 300}).Draw(t, "maxCells")

		var prefixes []string
		for _, cell := range testkit.Must(Cover(center, metres, maxCells)) {
			if cell.Bits() == 0 || cell.Bits()%charBits != 0 {
				t.Fatalf("a cell of %d bits", cell.Bits())
			}
			prefixes = append(prefixes, cell.String())
		}
		if len(prefixes) > maxCells || !slices.IsSorted(prefixes) {
			t.Fatalf("%d cells: %v", len(prefixes), prefixes)
		}
		points := []Point{center, {90, 77}, {-90, -5}, {center.Lat, 180}, {center.Lat, -180}}
		for range 200 {
			points = append(points, travel(center, metres*min(1, 2*r.Float64()), 2*math.Pi*r.Float64()))
		}
		for _, p := range points {
			hash, holders := testkit.Must(Encode(p, maxChars)), 0
			for _, prefix := range prefixes {
				if strings.HasPrefix(hash, prefix) {
					holders++
				}
			}
			if holders > 1 || holders == 0 && Distance(center, p) <= metres {
				t.Fatalf("%v is in %d of %v", p, holders, prefixes)
			}
		}
	})
}

func TestMoreCellsFitBetter(t *testing.T) {
	const metres = 4500
	const degrees = metres / EarthRadius / radians
	const circle = math.Pi * degrees * degrees
	for maxCells, most := range map[int]float64{32: 2.5, 200: 1.3, math.MaxInt: 1.02} {
		cells, area := testkit.Must(Cover(Point{59.33, 18.07}, metres, maxCells)), 0.0
		for _, cell := range cells {
			area += cell.area()
		}
		if area > most*circle || len(cells) > mostCoverCells {
			t.Errorf("%d cells of at most %d take %.2f times the circle", len(cells), maxCells, area/circle)
		}
	}
	if cells := testkit.Must(Cover(Point{}, math.Inf(1), 1000)); len(cells) != 32 {
		t.Errorf("the globe takes %d cells", len(cells))
	}
}

func TestCoverRefusesBadInput(t *testing.T) {
	for _, c := range []struct {
		center   Point
		metres   float64
		maxCells int
	}{{Point{91, 0}, 1, 32}, {Point{}, -1, 32}, {Point{}, math.NaN(), 32}, {Point{}, 1, 31}} {
		if _, err := Cover(c.center, c.metres, c.maxCells); !errors.Is(err, ErrInvalid) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}
