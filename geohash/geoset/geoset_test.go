package geoset

import (
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/testkit"
)

// indexOf keys each point by its position in the list.
func indexOf(points ...point) *Index[int] {
	x := new(Index[int])
	for key, p := range points {
		if _, _, err := x.Set(key, p); err != nil {
			panic(err)
		}
	}
	return x
}

func clustered(n int) []point {
	points := make([]point, n)
	for i, p := range testkit.ClusteredPoints(1, n) {
		points[i] = point(p)
	}
	return points
}

func sortedKeys(seq iter.Seq2[int, point], err error) (keys []int) {
	for key := range testkit.Must(seq, err) {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func TestPolesAndAntimeridian(t *testing.T) {
	x := indexOf(at(0, -179.5), at(89.9, 100), at(89.9, -100), at(88, 5), at(38.13, -78.45), at(10, 180))
	for _, c := range []struct {
		center point
		km     float64
		want   []int
	}{
		{at(0, 179.5), 200, []int{0}},
		{at(89.9, 100), 100, []int{1, 2}},
		{at(90, 0), 100, []int{1, 2}},
		{at(88, 5), 0, []int{3}},
		{at(10, -180), 0, []int{5}},
		{at(19.13, 72.8), 50_000, []int{0, 1, 2, 3, 4, 5}},
		{at(-90, 0), math.Inf(1), []int{0, 1, 2, 3, 4, 5}},
	} {
		if got := sortedKeys(x.Within(c.center, c.km*geohash.Kilometer)); !slices.Equal(got, c.want) {
			t.Errorf("%v km around %v: %v, want %v", c.km, c.center, got, c.want)
		}
	}
	if got := sortedKeys(x.WithinBox(at(0, 0), math.Inf(1), math.Inf(1))); len(got) != x.Len() {
		t.Errorf("an endless box holds %v", got)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	var x Index[float64]
	home := at(1, 2)
	set := func(key float64, p point) error {
		_, _, err := x.Set(key, p)
		return err
	}
	second := func(_ any, err error) error { return err }
	if err := set(7, home); err != nil {
		t.Fatal(err)
	}
	errs := []error{set(math.NaN(), home), second(x.WithinBounds(at(2, 0), at(1, 5)))}
	for _, p := range []point{at(-118.2, 34), at(0, 180.1), at(math.NaN(), 0), at(0, math.Inf(1))} {
		errs = append(errs, set(7, p), set(8, p), second(x.Within(p, 1)), second(x.Nearest(p, 1)), second(x.WithinBox(p, 1, 1)))
		errs = append(errs, second(x.WithinBounds(p, home)), second(x.WithinBounds(at(-90, 0), p)))
	}
	for _, m := range []float64{-1, math.NaN(), math.Inf(-1)} {
		errs = append(errs, second(x.Within(home, m)), second(x.Nearest(home, m)), second(x.WithinBox(home, m, 1)), second(x.WithinBox(home, 1, m)))
	}
	for i, err := range errs {
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("case %d: error %v", i, err)
		}
	}
	if all := maps.Collect(x.All()); len(all) != 1 || all[7] != home {
		t.Errorf("the index holds %v", all)
	}
}

func TestClearEndsASearch(t *testing.T) {
	x, seen := indexOf(clustered(500)...), 0
	everything := testkit.Must(x.Within(at(0, 0), math.Inf(1)))
	for range 2 {
		for range everything {
			seen++
			x.Clear()
		}
	}
	if _, ok := x.Get(0); seen != 1 || ok || x.Len() != 0 {
		t.Errorf("saw %d points, and %d are left", seen, x.Len())
	}
}

func depth[K comparable](n *node[K]) int {
	if n.isLeaf() {
		return 0
	}
	return 1 + max(depth(n.low), depth(n.high))
}

// Every cost follows the depth of the tree, or the memory that a search takes.
func TestCrowdsAndSortedInputStayCheap(t *testing.T) {
	const n = 100 * leafSize
	shared, road := at(52.52, 13.405), make([]point, n)
	for i := range road {
		road[i] = at(45, float64(i)/1000)
	}
	crowd := indexOf(append(slices.Repeat([]point{shared}, n), at(shared.Lat+1e-12, shared.Lon))...)
	if a, b := depth(crowd.root), depth(indexOf(road...).root); a > 9 || b > 9 {
		t.Errorf("a crowd is %d deep, and a road %d", a, b)
	}
	for crowd.Len() > 0 {
		take := func() {
			for hit := range testkit.Must(crowd.Nearest(at(52, 13), math.Inf(1))) {
				crowd.Delete(hit.Key)
				break
			}
		}
		if bytes := testkit.Allocated(take); bytes > 2*n {
			t.Fatalf("the nearest of %d took %d bytes", crowd.Len(), bytes)
		}
		for range 10 * leafSize {
			take()
		}
	}
}

func TestConcurrentSearches(t *testing.T) {
	points := clustered(2000)
	x := indexOf(points...)
	var wg sync.WaitGroup
	for _, center := range points[:4] {
		wg.Go(func() {
			hits := slices.Collect(testkit.Must(x.Nearest(center, 1e6)))
			if keys := sortedKeys(x.Within(center, 1e6)); len(keys) != len(hits) || hits[0].Point != center {
				t.Errorf("around %v: %d keys and %d hits", center, len(keys), len(hits))
			}
		})
	}
	wg.Wait()
}

func TestMemoryShrinks(t *testing.T) {
	points := clustered(20_000)
	full := testkit.Retained(func() *Index[int] { return indexOf(points...) })
	thinned := testkit.Retained(func() *node[int] {
		x := indexOf(points...)
		for key := 200; key < len(points); key++ {
			x.Delete(key)
		}
		return x.root
	})
	if full > 90*float64(len(points)) || thinned > 90*200 {
		t.Errorf("%d points take %v bytes, and the tree of 200 of them %v", len(points), full, thinned)
	}
}

func TestGetAndShortMovesDoNotAllocate(t *testing.T) {
	x := indexOf(at(0, 0), at(1, 1), at(0.5, 0.5))
	if n := testing.AllocsPerRun(10, func() {
		p, _ := x.Get(2)
		if _, _, err := x.Set(2, at(p.Lat+0.1, p.Lon)); err != nil {
			t.Error(err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestViewportAcrossLongitude180(t *testing.T) {
	x := indexOf(at(-17, 178), at(-14, -172), at(-17, 0), at(10, 179), at(-20, 170), at(-15, 180))
	if got := sortedKeys(x.WithinBounds(at(-20, 170), at(-10, -170))); !slices.Equal(got, []int{0, 1, 4, 5}) {
		t.Errorf("found %v", got)
	}
	if got := sortedKeys(x.WithinBounds(at(-20, -170), at(-10, 170))); !slices.Equal(got, []int{2, 4}) {
		t.Errorf("the other way round found %v", got)
	}
}

// countingShape counts the points that a search has to test.
type countingShape struct {
	shape
	tested int
}

func (c *countingShape) match(points []point) uint64 {
	c.tested += len(points)
	return c.shape.match(points)
}

func TestCrowdSeenFromAfarIsNotScanned(t *testing.T) {
	r, points := testkit.Rand(1), make([]point, 50_000)
	for i := range points {
		points[i] = at(52.52+r.Float64()*6e-6, 13.405+r.Float64()*6e-6) // within a metre
	}
	x := indexOf(points...)
	for _, center := range []point{at(40.71, -74), at(52.7, 13.6), at(-33.87, 151.2)} {
		search := bestFirst[int]{index: x, writes: x.writes, center: originAt(center), metres: math.Inf(1), above: math.Inf(1)}
		var nearest float64
		search.run(func(hit Hit[int]) bool {
			nearest = hit.Distance
			return false
		})
		circle, bounds := newCircle(center, nearest)
		counter := &countingShape{shape: circle}
		found := sortedKeys(x.inside(counter, bounds), nil)
		if len(found) != 1 || len(search.leaves) > 20 || counter.tested > 20*leafSize {
			t.Errorf("from %v: Nearest read %d leaves, and Within tested %d points to find %v", center, len(search.leaves), counter.tested, found)
		}
	}
}

func TestSineIsWellWithinTheMargin(t *testing.T) {
	for x := math.Pi / 2; x > 1e-9; x *= 0.999 {
		if share := math.Abs(sine(x)/math.Sin(x) - 1); share > marginShare/20 {
			t.Fatalf("sine(%v) is off by %v of itself", x, share)
		}
	}
}

func TestLoopThatAddsEndsAcrossPeriodsOfStamps(t *testing.T) {
	points := clustered(1000)
	for _, writesLeft := range []uint64{500, 1001, 5000} {
		x := &Index[int]{writes: period - writesLeft}
		for key, p := range points {
			_, _, _ = x.Set(key, p) // valid
		}
		seen := 0
		for key := range testkit.Must(x.Within(at(0, 0), math.Inf(1))) {
			if key >= len(points) {
				t.Fatalf("%d writes before a new period: yielded the new key %d", writesLeft, key)
			}
			_, _, _ = x.Set(len(points)+seen, points[seen]) // valid
			seen++
		}
		if err := check(x); err != nil || seen != len(points) {
			t.Errorf("%d writes before a new period: yielded %d keys; %v", writesLeft, seen, err)
		}
	}
}

func TestDeleteLetsGoOfTheKey(t *testing.T) {
	var x Index[string]
	for _, key := range []string{"stays", "goes", "stays too"} {
		if _, _, err := x.Set(key, at(1, 1)); err != nil {
			t.Fatal(err)
		}
	}
	x.Delete("goes")
	if slices.Contains(x.root.keys, "goes") {
		t.Error("the leaf keeps the key alive")
	}
}

func TestNearestWhileTheLoopScattersACrowd(t *testing.T) {
	center, crowd, elsewhere := at(0, 0), at(1, 1), at(2, 2)
	x := indexOf(crowd, crowd, crowd)
	for hit := range testkit.Must(x.Nearest(center, math.Inf(1))) {
		if want := geohash.Distance(center, hit.Point); hit.Distance != want {
			t.Errorf("%v is %v metres away", hit, want)
		}
		// The new key widens the leaf's box, so that the old ones move within their slots.
		for _, key := range []int{3, 2, 1, 0} {
			if _, _, err := x.Set(key, elsewhere); err != nil {
				t.Fatal(err)
			}
		}
	}
}
