package nearest

import "github.com/marrow/marrow/recommend/internal/matrix"

// An Index is a matrix together with what its searches cache. The zero Index is empty.
//
// The caller guards it with a readers-writer lock, which Set and DropCaches need for
// writing. Readers fill the caches, under locks of the caches' own.
type Index struct {
	matrix.Matrix

	rarity rarity
	links  linkCache
}

// Set is [matrix.Matrix.Set].
func (x *Index) Set(u, s uint32, prev, score int8) {
	x.Matrix.Set(u, s, prev, score)
	x.rarity.userChanged(u)
}

// DropCaches must follow any change to the matrix other than Set and Add.
func (x *Index) DropCaches() {
	x.DropWeights()
	x.links.bySong = nil
}

// ExactRatings is the size up to which working everything out afresh is cheap.
const ExactRatings = 10_000

// tolerates reports whether a result drawn from n ratings may still be used
// after so many edits to them.
func (x *Index) tolerates(edits uint64, n int) bool {
	return edits == 0 || x.Ratings > ExactRatings && edits <= uint64(n/100)
}
