package recommend

import (
	"github.com/marrow/marrow/recommend/internal/nearest"
)

// A Neighbor is a user or a song, and how far it is from another.
type Neighbor[T comparable] struct {
	ID       T
	Distance float64
}

// UserDistance returns the distance between two users, whether or not they
// share a song. It returns false if either has no ratings.
func (m *Model[U, S]) UserDistance(a, b U) (float64, bool) {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	i, knownA := st.UserKeys.IDs[a]
	j, knownB := st.UserKeys.IDs[b]
	if !knownA || !knownB {
		return 0, false
	}
	return st.UserDistance(m.config.metric(), i, j), true
}

// SongDistance is [Model.UserDistance] for songs.
func (m *Model[U, S]) SongDistance(a, b S) (float64, bool) {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	i, knownA := st.SongKeys.IDs[a]
	j, knownB := st.SongKeys.IDs[b]
	if !knownA || !knownB {
		return 0, false
	}
	return st.SongDistance(m.config.metric(), i, j), true
}

// SimilarUsers returns up to k other users who share a song with this one,
// nearest first.
func (m *Model[U, S]) SimilarUsers(user U, k int) []Neighbor[U] {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	u, present := st.UserKeys.IDs[user]
	if !present || k <= 0 {
		return nil
	}
	return withKeys(st.SimilarUsers(m.config.metric(), u, k), st.UserKeys.ByID)
}

// SimilarSongs returns up to k other songs that share a listener with this one,
// nearest first.
func (m *Model[U, S]) SimilarSongs(song S, k int) []Neighbor[S] {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	s, present := st.SongKeys.IDs[song]
	if !present || k <= 0 {
		return nil
	}
	return withKeys(st.SimilarSongs(m.config.metric(), s, k), st.SongKeys.ByID)
}

// withKeys puts the caller's keys in place of the matrix's ids.
func withKeys[T comparable](found []nearest.Neighbor, keys []T) []Neighbor[T] {
	if len(found) == 0 {
		return nil
	}
	neighbors := make([]Neighbor[T], len(found))
	for i, n := range found {
		neighbors[i] = Neighbor[T]{keys[n.ID], n.Distance}
	}
	return neighbors
}
