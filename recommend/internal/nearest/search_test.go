package nearest

import (
	"testing"

	"github.com/marrow/marrow/recommend/internal/matrix"
)

// SimilarUsers measures each neighbour with the lock held.
func TestOutlierIsReadOnceForManyDistances(t *testing.T) {
	const songs, others = 5000, 50
	var m matrix.Matrix
	outlier := m.Users.Add(0)
	for range songs {
		m.Set(outlier, m.Songs.Add(0), 0, 1)
	}
	read := 0
	keyTo := Normalized.keysFrom(&m.Users.Vectors[outlier], func(uint32) float64 {
		read++
		return 1
	})
	for s := range uint32(others) {
		u := m.Users.Add(0)
		m.Set(u, s, 0, 1)
		keyTo(&m.Users.Vectors[u])
	}
	if read > songs+2*others {
		t.Errorf("%d weights were read", read)
	}
}
