package geohash

import (
	"cmp"
	"math"
	"slices"

	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/geohash/geoset"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

// queries is how many searches make a round. They start where the points are.
const queries = 500

func set(x *geoset.Index[int64], key int, p geohash.Point) {
	if _, _, err := x.Set(int64(key), p); err != nil {
		panic(err)
	}
}

func index(points []geohash.Point) *geoset.Index[int64] {
	x := new(geoset.Index[int64])
	for key, p := range points {
		set(x, key, p)
	}
	return x
}

// searches times a search that returns the sum of the keys it finds.
func searches(search func(center geohash.Point) int64) measure.Round {
	centers := clustered(2, queries)
	return measure.Timed(queries, func() (sum int) {
		for _, center := range centers {
			sum += int(search(center))
		}
		return sum
	})
}

func sumWithin(x *geoset.Index[int64], center geohash.Point, metres float64) (sum int64) {
	for key := range testkit.Must(x.Within(center, metres)) {
		sum += key
	}
	return sum
}

func within(metres float64) func(int) measure.Round {
	return func(n int) measure.Round {
		x := index(clustered(1, n))
		return searches(func(center geohash.Point) int64 { return sumWithin(x, center, metres) })
	}
}

func nearest(n int) measure.Round {
	x := index(clustered(1, n))
	return searches(func(center geohash.Point) (sum int64) {
		found := 0
		for hit := range testkit.Must(x.Nearest(center, math.Inf(1))) {
			sum += hit.Key
			found++
			if found == 10 {
				break
			}
		}
		return sum
	})
}

// moves times Set alone, on keys picked at random.
func moves(n int, to func(from geohash.Point) geohash.Point) measure.Round {
	points, r := clustered(1, n), testkit.Rand(3)
	x, keys, targets := index(points), make([]int, 10_000), make([]geohash.Point, 10_000)
	return measure.TimedFresh(len(keys), func() func() int {
		for i := range keys {
			key := r.IntN(n)
			points[key] = to(points[key])
			keys[i], targets[i] = key, points[key]
		}
		return func() int {
			for i, key := range keys {
				set(x, key, targets[i])
			}
			return x.Len()
		}
	})
}

func step(n int) measure.Round {
	const degrees = 0.0003 // 33 m to the north or south, and at most that to the side
	r := testkit.Rand(4)
	return moves(n, func(p geohash.Point) geohash.Point {
		return geohash.Point{Lat: p.Lat + (2*r.Float64()-1)*degrees, Lon: p.Lon + (2*r.Float64()-1)*degrees}
	})
}

func jump(n int) measure.Round {
	r, elsewhere := testkit.Rand(4), clustered(5, n)
	return moves(n, func(geohash.Point) geohash.Point { return elsewhere[r.IntN(n)] })
}

func memory(n int) measure.Round {
	points, later := clustered(1, n), clustered(5, n)
	return func() float64 {
		return testkit.Retained(func() *geoset.Index[int64] {
			x := index(points)
			for key, p := range later {
				set(x, key, p)
			}
			return x
		}) / float64(n)
	}
}

// An s2Index is sorted by cell once and never changes. It keeps unit vectors,
// so that testing a point takes no trigonometry.
type s2Index struct {
	cells   []s2.CellID
	entries []s2Entry
}

type s2Entry struct {
	point s2.Point
	key   int64
}

func s2Point(p geohash.Point) s2.Point { return s2.PointFromLatLng(s2.LatLngFromDegrees(p.Lat, p.Lon)) }

func newS2Index(points []geohash.Point) (x s2Index) {
	cells, order := make([]s2.CellID, len(points)), make([]int, len(points))
	for key, p := range points {
		cells[key], order[key] = s2.CellIDFromLatLng(s2.LatLngFromDegrees(p.Lat, p.Lon)), key
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(cells[a], cells[b]) })
	for _, key := range order {
		x.cells, x.entries = append(x.cells, cells[key]), append(x.entries, s2Entry{s2Point(points[key]), int64(key)})
	}
	return x
}

func (x s2Index) sumWithin(center geohash.Point, metres float64, cover coverer) (sum int64) {
	from := s2Point(center)
	radius := s1.ChordAngleFromAngle(s1.Angle(metres / geohash.EarthRadius))
	for _, cell := range cover(s2.CapFromCenterChordAngle(from, radius)) {
		first, _ := slices.BinarySearch(x.cells, cell.RangeMin())
		end, _ := slices.BinarySearch(x.cells, cell.RangeMax()+1)
		for _, e := range x.entries[first:end] {
			if e.point.Sub(from.Vector).Norm2() <= float64(radius) {
				sum += e.key
			}
		}
	}
	return sum
}

// A coverer picks the cells to scan. More cells fit a circle better, but take
// longer to find.
type coverer func(s2.Cap) []s2.CellID

// byFour is the fastest setting tried at 10 km, as s2.Cap.CellUnionBound is at 1 km.
func byFour(c s2.Cap) []s2.CellID {
	return (&s2.RegionCoverer{MaxLevel: s2.MaxLevel, MaxCells: 4}).Covering(c)
}

func radius(name string, metres float64, cover coverer) measure.Row {
	return measure.Row{
		Package: "geoset", Work: name + " radius; 1M clustered points", Peer: "s2 cells, covering tuned to the radius",
		Size: million, Other: million / 10, Vector: true, Ours: within(metres), Theirs: s2Within(metres, cover),
		Agree: func(n int) error {
			x, peer := index(clustered(1, n)), newS2Index(clustered(1, n))
			var ours, theirs []int64
			for _, center := range clustered(2, queries) {
				ours = append(ours, sumWithin(x, center, metres))
				theirs = append(theirs, peer.sumWithin(center, metres, cover))
			}
			return measure.Same(ours, theirs)
		},
	}
}

func s2Within(metres float64, cover coverer) func(int) measure.Round {
	return func(n int) measure.Round {
		x := newS2Index(clustered(1, n))
		return searches(func(center geohash.Point) int64 { return x.sumWithin(center, metres, cover) })
	}
}
