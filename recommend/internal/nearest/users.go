package nearest

import (
	"math"
	"slices"
	"sync"

	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/rank"
)

// UserDistance returns the exact distance between two users.
func (x *Index) UserDistance(metric Metric, a, b uint32) float64 {
	weight := x.songWeight
	if metric == Plain {
		weight = unweighted
	}
	keyTo := metric.keysFrom(&x.Users.Vectors[a], weight)
	return metric.distance(keyTo(&x.Users.Vectors[b]))
}

// SimilarUsers returns up to k users who share a song with user u, nearest first.
func (x *Index) SimilarUsers(metric Metric, u uint32, k int) (similar []Neighbor) {
	sp := x.userSpace(metric)
	sp.search(u, k, func(nearest []rank.Candidate) {
		if metric == Normalized && x.rarity.edits != x.Edits {
			// Old weights chose the users, but their distances must be exact.
			keyTo := metric.keysFrom(&x.Users.Vectors[u], x.songWeight)
			for i, c := range nearest {
				nearest[i].Key = keyTo(&x.Users.Vectors[c.ID])
			}
		}
		rank.Sort(nearest)
		similar = sp.appendNeighbors(nil, nearest)
	})
	return similar
}

// Voters returns the users who vote for user u, in no order: the k nearest of those
// whose vectors point the same way as u's, less any outliers among them.
func (x *Index) Voters(metric Metric, u uint32, k int) (voters []Neighbor) {
	sp := x.userSpace(metric)
	sp.alikeOnly = true
	sp.search(u, k, func(nearest []rank.Candidate) { voters = sp.appendNeighbors(nil, nearest) })
	limit := x.OutlierLen()
	return slices.DeleteFunc(voters, func(v Neighbor) bool { return x.Users.Vectors[v.ID].Len() > limit })
}

// Agreement returns s², where s is the cosine behind a Normalized distance, or 0
// if that is negative.
func Agreement(distance float64) float64 {
	cosine := max(0, 1-distance*distance/2)
	return cosine * cosine
}

func (x *Index) userSpace(metric Metric) space {
	sp := space{
		metric: metric, vectors: x.Users.Vectors, squares: x.Users.Squares,
		crossing: x.Songs.Vectors, maxCrossingLen: math.MaxInt,
	}
	if metric == Normalized {
		x.UpdateWeights()
		sp.squares = x.rarity.squares
		sp.weights = x.rarity.weights
	}
	return sp
}

// songWeight returns the square of what Normalized multiplies a user's score for song s by.
func (x *Index) songWeight(s uint32) float64 {
	idf := math.Log(float64(x.Users.Live+1) / float64(max(1, x.Songs.Vectors[s].Len())))
	return idf * idf
}

// rarity caches songWeight, because one new rating changes it for a song and so
// changes the length of every listener's vector.
//
// Only the first reader after a write finds work to do here, and the others wait
// for it on mu. After that all of them read the fields without it.
//
// Invariant: changed lists, once each, the users whose square is outdated.
type rarity struct {
	mu      sync.Mutex
	edits   uint64    // the matrix's, when weights were worked out
	weights []float64 // by song
	squares []float64 // by user: the squared length under those weights
	changed []uint32
}

const outdated = -1

func (r *rarity) userChanged(u uint32) {
	if int(u) < len(r.squares) && r.squares[u] != outdated {
		r.squares[u] = outdated
		r.changed = append(r.changed, u)
	}
}

// DropWeights has the songs' weights worked out afresh. It needs the write lock.
func (x *Index) DropWeights() { x.rarity = rarity{} }

// UpdateWeights does the work that the next Normalized search for users would do.
func (x *Index) UpdateWeights() {
	r := &x.rarity
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.weights == nil || !x.tolerates(x.Edits-r.edits, x.Ratings) {
		r.edits = x.Edits
		r.weights = r.weights[:0]
		r.squares = r.squares[:0]
		r.changed = r.changed[:0]
	}
	for s := len(r.weights); s < len(x.Songs.Vectors); s++ {
		r.weights = append(r.weights, x.songWeight(uint32(s)))
	}
	for _, u := range r.changed {
		r.squares[u] = weightedSquare(&x.Users.Vectors[u], r.weights)
	}
	r.changed = r.changed[:0]
	for u := len(r.squares); u < len(x.Users.Vectors); u++ {
		r.squares = append(r.squares, weightedSquare(&x.Users.Vectors[u], r.weights))
	}
}

// weightedSquare is [weighting.square] without a call for each entry.
func weightedSquare(v *matrix.Vector, weights []float64) (square float64) {
	for e := range v.All() {
		square += e.Value() * weights[e.ID()] * e.Value()
	}
	return square
}
