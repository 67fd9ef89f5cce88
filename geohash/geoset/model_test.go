package geoset

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/testkit"
)

type point = geohash.Point

func at(lat, lon float64) point { return point{Lat: lat, Lon: lon} }

// check recomputes what the tree caches and names the first broken fact.
func check[K comparable](x *Index[K]) error {
	points, leaves := 0, 0
	var visit func(n, parent *node[K], fits func(point) bool) error
	visit = func(n, parent *node[K], fits func(point) bool) error {
		switch {
		case n.parent != parent:
			return fmt.Errorf("%v has the wrong parent", n.box)
		case !fits(at(n.box.south, n.box.west)) || !fits(at(n.box.north, n.box.east)):
			return fmt.Errorf("%v reaches out of its side of %v", n.box, parent.box)
		case n.isLeaf():
			points, leaves = points+n.count(), leaves+1
			return checkLeaf(x, n)
		case n.cut != n.box.cut():
			return fmt.Errorf("%v is cut by %v", n.box, n.cut)
		}
		side := func(high bool) func(point) bool {
			return func(p point) bool { return n.box.holds(p) && (n.cut.axis == noAxis || n.cut.above(p) == high) }
		}
		if err := visit(n.low, n, side(false)); err != nil {
			return err
		}
		return visit(n.high, n, side(true))
	}
	if x.root != nil {
		if err := visit(x.root, nil, func(point) bool { return true }); err != nil {
			return err
		}
	}
	if points != x.Len() || points != x.places.Len() || leaves+len(x.spareIDs) != len(x.leaves) {
		return fmt.Errorf("%d points for %d keys; %d leaves and %d spares for %d ids", points, x.Len(), leaves, len(x.spareIDs), len(x.leaves))
	}
	return nil
}

func checkLeaf[K comparable](x *Index[K], n *node[K]) error {
	if n.count() == 0 || x.leaves[n.id] != n || len(n.keys) != len(n.points) {
		return fmt.Errorf("leaf %d is empty or not listed", n.id)
	}
	for slot := range n.slots {
		if got, _ := x.places.Get(n.keys[slot]); got.leaf() != n.id || got.slot() != slot || !n.box.holds(n.points[slot]) {
			return fmt.Errorf("%v in slot %d of leaf %d %v is listed at %v", n.points[slot], slot, n.id, n.box, got)
		}
	}
	return nil
}

// A cloud scatters points around a place where searches go wrong.
type cloud struct {
	*rand.Rand
	center  point
	degrees float64
}

func drawCloud(t *rapid.T) cloud {
	centers := []point{at(0, 0), at(90, 0), at(-89.99, 40), at(10, 180), at(-64, -179.999), at(48.85, 2.35), at(-32, -64)}
	return cloud{
		Rand:    testkit.Rand(rapid.Uint64().Draw(t, "seed")),
		center:  rapid.SampledFrom(centers).Draw(t, "center"),
		degrees: rapid.SampledFrom([]float64{0.01, 0, 1, 30, 180, 1e-8, 1e-13}).Draw(t, "degrees"),
	}
}

func (c cloud) next() point {
	offset := func() float64 { return (2*c.Float64() - 1) * c.degrees }
	return at(max(-90, min(90, c.center.Lat+offset())), math.Remainder(c.center.Lon+offset(), 360))
}

// A model is scanned in full for every search.
type model map[int]point

func (m model) filter(keep func(point) bool) model {
	kept := maps.Clone(m)
	maps.DeleteFunc(kept, func(_ int, p point) bool { return !keep(p) })
	return kept
}

// A search is one query, as a rule for the model and as a loop over the index.
type search struct {
	holds func(point) bool
	run   func(*Index[int]) iter.Seq2[int, point]
}

// drawSearch puts the edge on a point of the model, or just short of it.
func drawSearch(t *rapid.T, m model) search {
	center, edge := drawCloud(t).next(), drawCloud(t).next()
	if keys := slices.Sorted(maps.Keys(m)); len(keys) > 0 && rapid.IntRange(0, 4).Draw(t, "own") < 4 {
		edge = m[rapid.SampledFrom(keys).Draw(t, "edge")]
		if rapid.Bool().Draw(t, "member") {
			center = m[rapid.SampledFrom(keys).Draw(t, "from")]
		}
	}
	scale := rapid.SampledFrom([]float64{1, 1 - 1e-15, 0.5, 3}).Draw(t, "scale")
	metres := scale * geohash.Distance(center, edge)
	inCircle := func(p point) bool { return geohash.Distance(center, p) <= metres }
	across := func(p point) float64 { return 2 * geohash.Distance(p, at(p.Lat, center.Lon)) }
	along := func(p point) float64 { return 2 * geohash.Distance(p, at(center.Lat, p.Lon)) }
	width, height := scale*across(edge), scale*along(edge)
	south, north, west, east := min(center.Lat, edge.Lat), max(center.Lat, edge.Lat), center.Lon, edge.Lon

	return []search{
		{inCircle, func(x *Index[int]) iter.Seq2[int, point] { return testkit.Must(x.Within(center, metres)) }},
		{inCircle, func(x *Index[int]) iter.Seq2[int, point] { return nearestFirst(t, x, center, metres) }},
		{
			func(p point) bool { return across(p) <= width && along(p) <= height },
			func(x *Index[int]) iter.Seq2[int, point] { return testkit.Must(x.WithinBox(center, width, height)) },
		},
		{
			func(p point) bool {
				eastward := func(from, to float64) int { return int(oneIf(from <= to)) }
				// Of the three steps around the globe from west to p to east and back, one may go west.
				inOrder := eastward(west, p.Lon)+eastward(p.Lon, east)+eastward(math.Nextafter(east, 999), west) >= 2
				return inOrder && south <= p.Lat && p.Lat <= north
			},
			func(x *Index[int]) iter.Seq2[int, point] {
				return testkit.Must(x.WithinBounds(at(south, west), at(north, east)))
			},
		},
	}[rapid.IntRange(0, 3).Draw(t, "kind")]
}

// nearestFirst is Nearest with its distances and their order checked.
func nearestFirst(t *rapid.T, x *Index[int], center point, metres float64) iter.Seq2[int, point] {
	return func(yield func(int, point) bool) {
		last := 0.0
		for hit := range testkit.Must(x.Nearest(center, metres)) {
			if hit.Distance < last || hit.Distance != geohash.Distance(center, hit.Point) {
				t.Fatalf("%+v comes after %v m", hit, last)
			}
			last = hit.Distance
			if !yield(hit.Key, hit.Point) {
				return
			}
		}
	}
}

type machine struct {
	index *Index[int]
	model model
}

const keyRange = 5 * leafSize

func (m *machine) set(t *rapid.T, key int, p point) {
	want, had := m.model[key]
	if prev, present, err := m.index.Set(key, p); prev != want || present != had || err != nil {
		t.Fatalf("Set(%d) = %v, %v, %v; want %v, %v", key, prev, present, err, want, had)
	}
	m.model[key] = p
}

func (m *machine) delete(t *rapid.T, key int) {
	want, had := m.model[key]
	if prev, present := m.index.Delete(key); prev != want || present != had {
		t.Fatalf("Delete(%d) = %v, %v; want %v, %v", key, prev, present, want, had)
	}
	delete(m.model, key)
}

// search lets write change keys inside the loop, and holds the loop to what
// Index promises of that.
func (m *machine) search(t *rapid.T, write func(current int) (changed []int)) {
	s := drawSearch(t, m.model)
	owed, touched := m.model.filter(s.holds), map[int]bool{}
	unseen := maps.Clone(m.model)
	for key, p := range s.run(m.index) {
		_, isOwed := owed[key]
		if now, ok := m.model[key]; !ok || now != p || !s.holds(p) || !isOwed && !touched[key] {
			t.Fatalf("yielded %d at %v; it is at %v, present %v, owed %v", key, p, now, ok, isOwed)
		}
		if _, ok := unseen[key]; !ok {
			t.Fatalf("yielded %d, which is new or was yielded before", key)
		}
		delete(unseen, key)
		delete(owed, key)
		for _, changed := range write(key) {
			touched[changed] = true
			delete(owed, changed)
		}
	}
	if len(owed) > 0 {
		t.Fatalf("missed %v", owed)
	}
	for range s.run(m.index) {
		break // the runtime panics if the iterator goes on
	}
}

func (m *machine) actions() map[string]func(*rapid.T) {
	setMany := func(t *rapid.T) {
		c := drawCloud(t)
		for range c.IntN(keyRange / 2) {
			m.set(t, c.IntN(keyRange), c.next())
		}
	}
	read := func(t *rapid.T) { m.search(t, func(int) []int { return nil }) }
	return map[string]func(*rapid.T){
		"set": setMany, "set more": setMany, "search": read, "search again": read,
		"delete": func(t *rapid.T) {
			r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
			for _, key := range r.Perm(keyRange)[:min(r.IntN(keyRange*5/4), keyRange)] {
				m.delete(t, key)
			}
		},
		"search and write": func(t *rapid.T) {
			c, budget := drawCloud(t), keyRange/2
			deletes := c.IntN(5)
			m.search(t, func(key int) (changed []int) {
				for ; budget > 0 && len(changed) < 8; budget, key = budget-1, c.IntN(keyRange) {
					changed = append(changed, key)
					if c.IntN(4) < deletes {
						m.delete(t, key)
					} else {
						m.set(t, key, c.next())
					}
				}
				return changed
			})
		},
		"clone": func(t *rapid.T) {
			old := m.index
			m.index = old.Clone()
			for key := range old.All() {
				old.Delete(key)
			}
			if all := model(maps.Collect(m.index.All())); !maps.Equal(all, m.model) {
				t.Fatal(cmp.Diff(m.model, all))
			}
		},
		"": func(t *rapid.T) {
			if err := check(m.index); err != nil || m.index.Len() != len(m.model) {
				t.Fatalf("%d keys, want %d; %v", m.index.Len(), len(m.model), err)
			}
		},
	}
}

func TestAgainstFullScan(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		t.Repeat((&machine{new(Index[int]), model{}}).actions())
	})
}

func TestRoundestMatchesHalving(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		draw := func() float64 { return float64(rapid.IntRange(-180*16, 180*16).Draw(t, "sixteenths")) / 16 }
		a, b := draw(), draw()
		s := interval{min(a, b), max(a, b)}
		want := 0.0
		for step := 256.0; s.least < s.most; step /= 2 {
			want = math.Floor(s.most/step) * step
			if want > s.least {
				break
			}
		}
		if got, step := roundest(s.least, s.most); got != want || got != 0 && math.Abs(math.Mod(got/step, 2)) != 1 {
			t.Fatalf("roundest%v = %v, %v; want %v", s, got, step, want)
		}
	})
}
