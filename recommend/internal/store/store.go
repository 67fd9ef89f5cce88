// Package store is the state of a recommend.Model, which package factors reads too:
// the indexed matrix, the caller's keys for its ids, and the lock over both.
package store

import (
	"maps"
	"slices"
	"sync"

	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/nearest"
)

// A Store holds the scores of users of type U for songs of type S. The zero Store is
// empty. Its callers take the lock, except for [Store.Read].
type Store[U, S comparable] struct {
	sync.RWMutex
	nearest.Index
	UserKeys Keys[U]
	SongKeys Keys[S]

	// Epoch changes whenever ids change their meaning.
	Epoch uint64
}

// Keys translates between the keys and the ids of one side of the matrix.
//
// Invariant: an id whose vector is empty has no entry in IDs, and the zero key in
// ByID, so that nothing is remembered of it. For the others the two are inverses.
type Keys[T comparable] struct {
	IDs  map[T]uint32
	ByID []T
}

// MaxKeys bounds the users, and the songs. The other half of the ids may lie unused.
const MaxKeys = matrix.MaxIDs / 2

// Rate replaces a score and returns the previous one; 0 is none. It returns false,
// and changes nothing, if that would pass MaxKeys.
func (st *Store[U, S]) Rate(user U, song S, score int8) (prev int8, ok bool) {
	u, knownUser := st.UserKeys.IDs[user]
	s, knownSong := st.SongKeys.IDs[song]
	if knownUser && knownSong {
		prev = st.Users.Vectors[u].Get(s)
	}
	if prev == score {
		return prev, true
	}
	if !knownUser && st.Users.Live == MaxKeys || !knownSong && st.Songs.Live == MaxKeys {
		return 0, false
	}
	if !knownUser {
		u = st.Users.Add(st.Edits)
		st.UserKeys.add(user, u)
	}
	if !knownSong {
		s = st.Songs.Add(st.Edits)
		st.SongKeys.add(song, s)
	}
	st.set(u, s, prev, score)
	st.reclaimIDs()
	return prev, true
}

// DeleteUser removes all the scores of user u.
func (st *Store[U, S]) DeleteUser(u uint32) {
	entries := slices.Collect(st.Users.Vectors[u].All())
	for _, e := range slices.Backward(entries) { // so that none has to move up
		st.set(u, e.ID(), e.Score(), 0)
	}
	st.reclaimIDs()
}

// Clear removes every score, which counts as an edit of each.
func (st *Store[U, S]) Clear() {
	st.Matrix = matrix.Matrix{Edits: st.Edits + uint64(st.Ratings)}
	st.UserKeys = Keys[U]{}
	st.SongKeys = Keys[S]{}
	st.newEpoch()
}

// CopyTo fills an empty store with the same scores.
func (st *Store[U, S]) CopyTo(empty *Store[U, S]) {
	empty.Matrix = st.Clone()
	empty.UserKeys = Keys[U]{maps.Clone(st.UserKeys.IDs), slices.Clone(st.UserKeys.ByID)}
	empty.SongKeys = Keys[S]{maps.Clone(st.SongKeys.IDs), slices.Clone(st.SongKeys.ByID)}
}

func (st *Store[U, S]) set(u, s uint32, prev, score int8) {
	st.Set(u, s, prev, score)
	if st.Users.Vectors[u].Len() == 0 {
		st.UserKeys.forget(u)
	}
	if st.Songs.Vectors[s].Len() == 0 {
		st.SongKeys.forget(s)
	}
}

func (st *Store[U, S]) reclaimIDs() {
	if st.worthRenumbering(&st.Users) {
		st.UserKeys.renumber(st.Users.Renumber(&st.Songs))
		st.newEpoch()
	}
	if st.worthRenumbering(&st.Songs) {
		st.SongKeys.renumber(st.Songs.Renumber(&st.Users))
		st.newEpoch()
	}
}

// worthRenumbering waits for unused ids in proportion to the ratings, all of which a
// renumbering rewrites. Each id then pays the same share in a model of any size.
func (st *Store[U, S]) worthRenumbering(side *matrix.Side) bool {
	unused := len(side.Vectors) - side.Live
	return unused > 64+side.Live+st.Ratings/16 || len(side.Vectors) == matrix.MaxIDs
}

func (st *Store[U, S]) newEpoch() {
	st.Epoch++
	st.DropCaches()
}

func (k *Keys[T]) add(key T, id uint32) {
	if k.IDs == nil {
		k.IDs = map[T]uint32{}
	}
	k.IDs[key] = id
	k.ByID = append(k.ByID, key)
}

func (k *Keys[T]) forget(id uint32) {
	delete(k.IDs, k.ByID[id])
	clear(k.ByID[id : id+1])
}

func (k *Keys[T]) renumber(oldIDs []uint32) {
	old := k.ByID
	*k = Keys[T]{make(map[T]uint32, len(oldIDs)), make([]T, len(oldIDs))}
	for id, oldID := range oldIDs {
		k.IDs[old[oldID]] = uint32(id)
		k.ByID[id] = old[oldID]
	}
}

// A Handle holds a Store inside a public type. Embedding it exports nothing, yet
// lets any package of this family reach the store through [Of].
type Handle[U, S comparable] struct {
	state Store[U, S] //nolint:unused // the linter misses calls through a generic interface
}

//nolint:unused // as for state
func (h *Handle[U, S]) store() *Store[U, S] { return &h.state }

// A Holder is a pointer to a [Handle], or to a struct that embeds one.
type Holder[U, S comparable] interface{ store() *Store[U, S] }

// Of returns the holder's store.
func Of[U, S comparable](holder Holder[U, S]) *Store[U, S] {
	return holder.store()
}
