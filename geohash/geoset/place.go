package geoset

import "github.com/marrow/marrow/geohash"

// A place says where a key's point is kept, and when it came there:
//
//	| id of the leaf: 28 bits | slot: 7 bits | stamp: 29 bits |
//
// The stamp is the low bits of Index.writes when the key was added, or last moved to
// another leaf. A search whose loop writes leaves out the keys that were stamped after
// it began, so it cannot chase a key for ever. The ids outlast any machine's memory.
type place uint64

const (
	stampBits = 29
	slotBits  = 7 // enough for leafSize

	// A period is a run of writes in which no stamp repeats.
	period = 1 << stampBits
)

func newPlace(leaf uint32, slot int, stamp uint64) place {
	return place(uint64(leaf)<<(slotBits+stampBits) | uint64(slot)<<stampBits | stamp)
}

func (p place) leaf() uint32  { return uint32(p >> (slotBits + stampBits)) }
func (p place) slot() int     { return int(p >> stampBits % (1 << slotBits)) }
func (p place) stamp() uint64 { return uint64(p % period) }

func (x *Index[K]) pointAt(at place) geohash.Point { return x.leaves[at.leaf()].points[at.slot()] }

func (x *Index[K]) stampNow() uint64 { return x.writes % period }

// countWrite comes before each write. Once in half a billion writes the stamps run
// out, and it starts a new period by setting them all to 0, which means "earlier".
func (x *Index[K]) countWrite() {
	x.writes++
	if x.stampNow() != 0 {
		return
	}
	for key, at := range x.places.All() {
		x.places.Set(key, newPlace(at.leaf(), at.slot(), 0))
	}
	x.writes++
}

// stillAt reports whether key is at p, and has been in its leaf since x.writes had the
// given value.
func (x *Index[K]) stillAt(key K, p geohash.Point, since uint64) bool {
	at, present := x.places.Get(key)
	if !present || x.pointAt(at) != p {
		return false
	}
	periodStart := x.writes - x.stampNow()
	return at.stamp() == 0 || periodStart+at.stamp() <= since
}
