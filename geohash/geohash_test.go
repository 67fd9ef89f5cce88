package geohash

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestKnownHashes(t *testing.T) {
	for want, p := range map[string]Point{
		"zzzzz":        {90, 180},
		"00000":        {-90, -180},
		"s00000000000": {0, 0},
		"7zzzzzzzzzzz": {-math.SmallestNonzeroFloat64, -1e-20},
		"ezs42":        {42.6, -5.6},
		"u4pruydqqvj":  {57.64911, 10.40744},
		"u09":          {48.8566, 2.3522},
	} {
		if got, err := Encode(p, len(want)); got != want || err != nil {
			t.Errorf("Encode(%v) = %q, %v; want %q", p, got, err, want)
		}
		if center := testkit.Must(Parse(want)).Center(); !center.Valid() {
			t.Errorf("%q decodes to %v", want, center)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	refused := func(_ any, err error) {
		t.Helper()
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("error %v, want ErrInvalid", err)
		}
	}
	for _, p := range []Point{
		{-118.2, 34}, {math.NaN(), 0}, {0, math.NaN()}, {0, math.Inf(-1)}, {math.Nextafter(90, 91), 0}, {0, math.Nextafter(-180, -181)},
	} {
		refused(Encode(p, 5))
		refused(CellOf(p, 25))
		refused(RedisScore(p))
		if dst, err := AppendEncode([]byte("kept"), p, 5); string(dst) != "kept" || err == nil {
			t.Errorf("AppendEncode(%v) = %q, %v", p, dst, err)
		}
	}
	for _, n := range []int{-1, 0, 65, 256 + 5, math.MaxInt, math.MinInt} {
		refused(Encode(Point{}, n))
		refused(CellOf(Point{}, n))
		refused(FromUint64(0, n))
	}
	refused(Encode(Point{}, 13))
	refused(FromUint64(32, 5))
	refused(RedisScore(Point{88, 5}))
	for _, hash := range []string{"", "abc", "u0l", "U09", "u09 ", "é", "u09\x00", strings.Repeat("u", 13)} {
		refused(Parse(hash))
	}
	for _, score := range []float64{-1, 0.5, math.NaN(), math.Inf(1), 1<<52 + 1, 1<<53 + 2, 1 << 54} {
		refused(FromRedisScore(score))
	}
}

func neighborHashes(hash string) (hashes []string) {
	for c := range testkit.Must(Parse(hash)).Neighbors() {
		hashes = append(hashes, c.String())
	}
	return hashes
}

func TestNeighborsWrapEastButNotNorth(t *testing.T) {
	if east, west := neighborHashes("xzrbx")[2], neighborHashes("8p208")[6]; east != "8p208" || west != "xzrbx" {
		t.Errorf("east of xzrbx is %s, and west of 8p208 is %s", east, west)
	}
	if got, want := neighborHashes("z"), []string{"b", "8", "x", "w", "y"}; !slices.Equal(got, want) {
		t.Errorf("around z: %v, want %v", got, want)
	}
	for _, north := range []int{1, math.MaxInt, math.MinInt, -4} {
		if c, ok := testkit.Must(Parse("z")).Neighbor(north, 0); ok {
			t.Errorf("%d north of z is %v", north, c)
		}
	}
}

func TestZeroCellIsTheGlobe(t *testing.T) {
	var c Cell
	southWest, northEast := c.Bounds()
	if southWest != (Point{-90, -180}) || northEast != (Point{90, 180}) || c.Center() != (Point{}) || c.String() != "" || c.Uint64() != 0 {
		t.Errorf("%q from %v to %v around %v", c, southWest, northEast, c.Center())
	}
	var hashes strings.Builder
	for child := range c.Children(5) {
		hashes.WriteString(child.String())
	}
	if hashes.String() != alphabet || slices.Collect(c.Neighbors()) != nil || slices.Collect(c.Children(0)) != nil {
		t.Errorf("children %s, neighbours %v", &hashes, slices.Collect(c.Neighbors()))
	}
	for child := range c.Children(64) { // 2^64 of them
		if child.Uint64() == 3 {
			return
		}
	}
	t.Error("the finest children ended early")
}

func TestDistanceAtTheExtremes(t *testing.T) {
	r := testkit.Rand(1)
	points := []Point{{2.5, 60}, {90, 0}, {0, 180}}
	for range 1000 {
		points = append(points, Point{r.Float64()*180 - 90, r.Float64() * 180})
	}
	for _, p := range points {
		self, antipode := Distance(p, p), Distance(p, Point{-p.Lat, p.Lon - 180})
		if self != 0 || !(math.Abs(antipode-math.Pi*EarthRadius) < 1) {
			t.Fatalf("%v is %v from itself and %v from its antipode", p, self, antipode)
		}
	}
	if pole, seam := Distance(Point{90, 10}, Point{90, -77}), Distance(Point{5, 180}, Point{5, -180}); pole != 0 || seam != 0 {
		t.Errorf("one place is %v and %v from itself", pole, seam)
	}
}

func TestNoAllocations(t *testing.T) {
	p, buf := Point{48.8566, 2.3522}, make([]byte, 0, 12)
	if n := testing.AllocsPerRun(10, func() {
		buf = testkit.Must(AppendEncode(buf[:0], p, 12))
		for c := range testkit.Must(Parse("u09tv")).Neighbors() {
			p = testkit.Must(FromRedisScore(testkit.Must(RedisScore(c.Center()))))
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzParse(f *testing.F) {
	for _, hash := range []string{"", "z", "u09tvw0f64r7", "abc"} {
		f.Add(hash)
	}
	f.Fuzz(func(t *testing.T, hash string) {
		c, err := Parse(hash)
		if valid := hash != "" && len(hash) <= 12 && strings.Trim(hash, alphabet) == ""; valid != (err == nil) {
			t.Fatalf("error %v", err)
		}
		if err == nil && (c.String() != hash || testkit.Must(Encode(c.Center(), len(hash))) != hash) {
			t.Fatalf("parsed as %v around %v", c, c.Center())
		}
	})
}

func TestAntipodesAreHalfTheGlobeApart(t *testing.T) {
	for i := range 200_000 {
		lat := float64(i) * 0.00045
		d := Distance(Point{lat, 0}, Point{float64(i%7)*1e-9 - lat, 180})
		if !(math.Abs(d-math.Pi*EarthRadius) < 1) { // NaN fails too
			t.Fatalf("%v metres at latitude %v", d, lat)
		}
	}
}
