package structures

import (
	"iter"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/geohash/geoset"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/skiplist/zset"
)

// places drives an index and the server's geo set around one spot.
type places struct {
	server
	index  *geoset.Index[string]
	spot   geohash.Point
	spread float64 // degrees
}

// near maps two numbers in [-1, 1] to a point around the spot.
func (p *places) near(north, east float64) geohash.Point {
	const limit = 85.05112878
	return geohash.Point{
		Lat: min(max(p.spot.Lat+north*p.spread, -limit), limit),
		Lon: math.Remainder(p.spot.Lon+east*p.spread, 360),
	}
}

func (p *places) point(t *rapid.T) geohash.Point {
	step := rapid.IntRange(-1000, 1000)
	return p.near(float64(step.Draw(t, "north"))/1000, float64(step.Draw(t, "east"))/1000)
}

// add sets each point as the server rounds it.
func (p *places) add(t *rapid.T, names []string, point func() geohash.Point) {
	var args []any
	added := 0
	for _, name := range names {
		at := point()
		_, present, err := p.index.Set(name, testkit.Must(geohash.FromRedisScore(testkit.Must(geohash.RedisScore(at)))))
		must(t, err)
		if !present {
			added++
		}
		args = append(args, at.Lon, at.Lat, name)
	}
	p.expect(t, added, "GEOADD", key, args)
}

var place = rapid.SampledFrom(numbered("p", 0, 12))

func (p *places) look(t *rapid.T) {
	name, other := place.Draw(t, "name"), place.Draw(t, "other")
	at, ok := p.index.Get(name)
	if !ok {
		p.expect(t, nil, "GEOPOS", key, name)
		return
	}
	// Some servers print 17 decimal places, which is not every digit.
	if pos := p.ask(t, "GEOPOS", key, name); math.Hypot(parseFloat(t, pos[0])-at.Lon, parseFloat(t, pos[1])-at.Lat) > 1e-16 {
		t.Fatalf("GEOPOS gave %q, we %v", pos, at)
	}
	if at.Lon != 180 { // which a server hashes as -180
		p.expect(t, testkit.Must(geohash.Encode(at, 10))+"0", "GEOHASH", key, name)
	}
	if to, ok := p.index.Get(other); ok {
		sameDistance(t, geohash.Distance(at, to), p.one(t, "GEODIST", key, name, other))
	} else {
		p.expect(t, nil, "GEODIST", key, name, other)
	}
}

// sameDistance allows for the reply's four decimal places.
func sameDistance(t *rapid.T, ours float64, reply string) {
	if math.Abs(ours-parseFloat(t, reply)) > 0.000051 {
		t.Fatalf("the server's distance is %s, ours %v", reply, ours)
	}
}

// length draws a radius or side in metres, up to about the spread.
func (p *places) length(t *rapid.T) float64 {
	return p.spread * 111 * float64(rapid.IntRange(1, 1000).Draw(t, "length"))
}

// compare holds the server's hits against ours. It misses some near the edges
// of its grid, but never has one too many.
func (p *places) compare(t *rapid.T, center geohash.Point, ours iter.Seq2[string, geohash.Point], command ...any) {
	onEdge := func(at geohash.Point) bool { return at.Lon == 180 || math.Abs(at.Lat) > 80 }
	missed := maps.Collect(ours)
	for _, name := range p.ask(t, command...) {
		if _, ok := missed[name]; !ok {
			t.Fatalf("%q: only the server finds %s", flatten(command), name)
		}
		delete(missed, name)
	}
	for name, at := range missed {
		if !onEdge(at) && !onEdge(center) {
			t.Fatalf("%q: only we find %s at %v", flatten(command), name, at)
		}
	}
}

func (p *places) radius(t *rapid.T) {
	center, metres, name := p.point(t), p.length(t), place.Draw(t, "name")
	p.compare(t, center, testkit.Must(p.index.Within(center, metres)),
		"GEOSEARCH", key, "FROMLONLAT", center.Lon, center.Lat, "BYRADIUS", metres, "m")
	if center, ok := p.index.Get(name); ok {
		miles := metres / geohash.Mile
		p.compare(t, center, testkit.Must(p.index.Within(center, miles*geohash.Mile)), "GEORADIUSBYMEMBER", key, name, miles, "mi")
	}
}

func (p *places) box(t *rapid.T) {
	center, width, height := p.point(t), 2*p.length(t), 2*p.length(t)
	p.compare(t, center, testkit.Must(p.index.WithinBox(center, width, height)),
		"GEOSEARCH", key, "FROMLONLAT", center.Lon, center.Lat, "BYBOX", width, height, "m")
}

// nearest compares distances rank by rank, since ties come in any order.
func (p *places) nearest(t *rapid.T) {
	center, metres := p.point(t), p.length(t)
	reply := p.ask(t, "GEORADIUS", key, center.Lon, center.Lat, metres, "m", "WITHDIST", "ASC")
	theirs := map[string]string{}
	for hit := range slices.Chunk(reply, 2) {
		theirs[hit[0]] = hit[1]
	}
	rank, ours := 0, map[string]geohash.Point{}
	for hit := range testkit.Must(p.index.Nearest(center, metres)) {
		ours[hit.Key] = hit.Point
		if distance, ok := theirs[hit.Key]; ok {
			sameDistance(t, hit.Distance, distance)
			sameDistance(t, hit.Distance, reply[2*rank+1])
			rank++
		}
	}
	p.compare(t, center, maps.All(ours), "GEORADIUS", key, center.Lon, center.Lat, metres, "m")
}

func (p *places) sortedSet(t *rapid.T) *zset.Set {
	set, err := toSortedSet(p.index)
	must(t, err)
	return set
}

func TestGeo(t *testing.T) {
	spots := []geohash.Point{{Lat: 48.85, Lon: 2.35}, {}, {Lat: -16.5, Lon: 179.9995}, {Lat: 69.6, Lon: -133.7}, {Lat: 85, Lon: 180}}
	drive(t, func(t *rapid.T, s server) twin {
		p := &places{s, new(geoset.Index[string]), rapid.SampledFrom(spots).Draw(t, "spot"), rapid.SampledFrom([]float64{0.1, 3, 0.001}).Draw(t, "spread")}
		r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
		p.add(t, numbered("p", 0, rapid.SampledFrom([]int{10, 1, 30, 126, 400}).Draw(t, "n")),
			func() geohash.Point { return p.near(2*r.Float64()-1, 2*r.Float64()-1) })

		return twin{
			same: func(t *rapid.T) { s.expectScored(t, p.sortedSet(t).All(), "ZRANGE", key, 0, -1, "WITHSCORES") },
			send: func(t *rapid.T) { s.restore(t, p.sortedSet(t)) },
			fetch: func(t *rapid.T) {
				set := p.sortedSet(t)
				s.load(t, set)
				p.index = testkit.Must(fromSortedSet(set))
			},
			commands: actions{
				"GEOADD": func(t *rapid.T) {
					p.add(t, []string{place.Draw(t, "name")}, func() geohash.Point { return p.point(t) })
				},
				"ZREM": func(t *rapid.T) {
					name := place.Draw(t, "name")
					_, present := p.index.Delete(name)
					s.expect(t, present, "ZREM", key, name)
				},
				"look": p.look, "radius": p.radius, "box": p.box, "nearest": p.nearest,
			},
		}
	})
}
