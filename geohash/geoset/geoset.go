package geoset

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"slices"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/mapkey"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/textform"
)

// ErrInvalid reports a point off the globe, a length that is negative or NaN, a
// south edge that lies north of its north edge, or a key that is not equal to itself.
var ErrInvalid = errors.New("geoset: invalid argument")

// An Index maps keys to points and searches them by place. The zero Index is
// empty and ready to use. Copy one with [Index.Clone], not by assignment.
//
// The loop over a search may write to the index, and yields no key twice. A key that
// stays where it is is still yielded, and one that is added, or deleted before the loop
// reaches it, is not. A key that is moved may be passed over, or yielded at its new
// position if that fits the search.
type Index[K comparable] struct {
	_ nocopy.Marker
	summary

	// Invariant: places has an entry for each used slot of each leaf, and no other.
	places   dict.Map[K, place]
	root     *node[K]   // nil when there is no key
	leaves   []*node[K] // by id, so that places holds no pointers for the collector to follow
	spareIDs []uint32   // those whose entry in leaves is nil
	writes   uint64     // counts them, which tells a search that what it holds may be stale
}

// summary is apart from Index so that it can have value methods: see
// internal/textform.
type summary struct{ count int }

// String gives the number of keys, and none of them.
func (s summary) String() string { return fmt.Sprintf("geoset.Index{%d keys}", s.count) }

// LogValue makes log/slog print String.
func (s summary) LogValue() slog.Value { return slog.StringValue(s.String()) }

var errNoForm = textform.Refuse("geoset", "Index", "range over All to save it, and call Set to load it")

// MarshalText gives an error that matches [errors.ErrUnsupported], so that
// encoding/json cannot drop the contents in silence.
func (summary) MarshalText() ([]byte, error) { return nil, errNoForm }

// UnmarshalText gives the same error as MarshalText.
func (x *Index[K]) UnmarshalText([]byte) error { return errNoForm }

// Len returns the number of keys.
func (x *Index[K]) Len() int { return x.count }

// Get returns the point of key, exactly as it was set.
func (x *Index[K]) Get(key K) (geohash.Point, bool) {
	at, ok := x.places.Get(key)
	if !ok {
		return geohash.Point{}, false
	}
	return x.pointAt(at), true
}

// Set adds key at p, or moves it there and returns where it was. A point that
// is not valid, or a key that holds a NaN, is [ErrInvalid] and changes nothing.
func (x *Index[K]) Set(key K, p geohash.Point) (prev geohash.Point, present bool, err error) {
	if !p.Valid() {
		return prev, false, invalidPoint(p)
	}
	if mapkey.IsNaN(key) {
		return prev, false, fmt.Errorf("%w: a key that holds a NaN could never be found", ErrInvalid)
	}
	x.countWrite()
	at, present := x.places.Get(key)
	if present {
		leaf := x.leaves[at.leaf()]
		prev = leaf.points[at.slot()]
		if leaf.box.holds(p) {
			leaf.points[at.slot()] = p
			return prev, true, nil
		}
		x.vacate(leaf, at.slot())
	} else {
		x.count++
	}
	x.put(x.leafFor(p), key, p, x.stampNow())
	return prev, present, nil
}

// Delete removes key and returns where it was.
func (x *Index[K]) Delete(key K) (prev geohash.Point, present bool) {
	at, present := x.places.Delete(key)
	if !present {
		return prev, false
	}
	x.countWrite()
	x.count--
	leaf := x.leaves[at.leaf()]
	prev = leaf.points[at.slot()]
	x.vacate(leaf, at.slot())
	return prev, true
}

// All yields every key and its point, in no fixed order. Writes inside the loop
// act as on a built-in map, so a loop that moves each key sees it once.
func (x *Index[K]) All() iter.Seq2[K, geohash.Point] {
	return func(yield func(K, geohash.Point) bool) {
		for key, at := range x.places.All() {
			if !yield(key, x.pointAt(at)) {
				return
			}
		}
	}
}

// Clear removes every key and releases the memory.
func (x *Index[K]) Clear() {
	x.places.Clear()
	x.dropTree()
	x.count = 0
	x.countWrite()
}

// Clone returns an independent copy.
func (x *Index[K]) Clone() *Index[K] {
	c := &Index[K]{
		summary:  x.summary,
		places:   *x.places.Clone(),
		leaves:   make([]*node[K], len(x.leaves)),
		spareIDs: slices.Clone(x.spareIDs),
		writes:   x.writes,
	}
	if x.root != nil {
		c.root = c.copySubtree(x.root, nil)
	}
	return c
}

// copySubtree copies a subtree of another index into x.
func (x *Index[K]) copySubtree(original, parent *node[K]) *node[K] {
	n := *original
	n.parent = parent
	n.points = slices.Clone(n.points)
	n.keys = slices.Clone(n.keys)
	if n.isLeaf() {
		x.leaves[n.id] = &n
	} else {
		n.low = x.copySubtree(n.low, &n)
		n.high = x.copySubtree(n.high, &n)
	}
	return &n
}

func invalidPoint(p geohash.Point) error {
	return fmt.Errorf("%w: latitude %v, longitude %v is not within ±90, ±180", ErrInvalid, p.Lat, p.Lon)
}

// checkSearch refuses a centre off the globe and lengths that are not lengths.
func checkSearch(center geohash.Point, lengths ...float64) error {
	if !center.Valid() {
		return invalidPoint(center)
	}
	for _, metres := range lengths {
		if metres < 0 || math.IsNaN(metres) {
			return fmt.Errorf("%w: a length of %v metres", ErrInvalid, metres)
		}
	}
	return nil
}
