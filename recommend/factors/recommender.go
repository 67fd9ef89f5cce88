package factors

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/als"
	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/nearest"
	"github.com/marrow/marrow/recommend/internal/rank"
	"github.com/marrow/marrow/recommend/internal/store"
)

// A Recommender is trained vectors, and the model that they go with. It comes from
// [Train] or [Load], and must not be copied.
type Recommender[U, S comparable] struct {
	_ nocopy.Marker
	summary
	model           *store.Store[U, S]
	trained         *als.Model
	editsAtTraining uint64 // by the model's count of edits

	// mu guards the fields below and the records that they lead to. It is taken before the
	// model's lock. follow.go keeps them in step with the model.
	mu           sync.RWMutex
	epoch, edits uint64 // the model's, at the last catchUp
	users, songs side
	coarse       linalg.Coarse // the songs' vectors again, by id
}

const (
	voters     = 50    // how many of the nearest users vote
	voteShare  = 0.1   // what their mean target is multiplied by
	askerRidge = 0.5   // the share of λᵤ that applies to the user who asks
	minValue   = 0.005 // above what an unfinished solve leaves between unrelated songs

	// The steps of the solver, from a vector of zeros.
	userSteps, songSteps, shareSteps = 8, 10, 16
)

// Recommend returns up to n songs that the user has not scored and somebody has liked,
// best first. A user without ratings gets none. If skip is not nil, songs for which
// it returns true are left out; it may call the recommender and the model.
func (r *Recommender[U, S]) Recommend(user U, n int, skip func(S) bool) []recommend.Pick[S] {
	var solver linalg.Solver
	known := false
	r.read(user, func(u uint32) {
		known = true
		r.userEquation(&solver.Equations[0], u, askerRidge)
	})
	if !known {
		return nil
	}
	x := solver.FromZero(r.trained.SongGram, userSteps) // without a lock, as a large account takes long
	best := func(k int) (picks []recommend.Pick[S]) {
		r.read(user, func(u uint32) { picks = r.best(u, x, k) })
		return picks
	}
	return rank.Unskipped(n, best, func(p recommend.Pick[S]) S { return p.Song }, skip)
}

// read calls use with the user's id, under both read locks. It does nothing for a user
// without ratings.
func (r *Recommender[U, S]) read(user U, use func(u uint32)) {
	r.readLock()
	defer r.readUnlock()
	if u, present := r.model.UserKeys.IDs[user]; present {
		use(u)
	}
}

// poll calls visit for each of user u's nearest users, with the weight of their targets.
func (r *Recommender[U, S]) poll(u uint32, visit func(voter nearest.Neighbor, weight float64)) {
	near := r.model.Voters(nearest.Normalized, u, voters)
	var total float64
	for _, voter := range near {
		total += nearest.Agreement(voter.Distance)
	}
	for _, voter := range near {
		if agreement := nearest.Agreement(voter.Distance); agreement > 0 {
			visit(voter, voteShare*agreement/total)
		}
	}
}

var tallies = sync.Pool{New: func() any { return new(matrix.Accumulator) }}

// best returns the k best picks for user u, whose vector is x.
//
// To work out x·y for every song would take longer than all the rest. So a song is dropped
// as soon as a bound on its value is below the floor, the least that a pick can have. The
// first bound is |x||y|, and the second comes from the coarse copy of y.
func (r *Recommender[U, S]) best(u uint32, x []float32, k int) (picks []recommend.Pick[S]) {
	m, songs := r.model, r.songs.byID
	votes := tallies.Get().(*matrix.Accumulator)
	defer tallies.Put(votes)
	votes.Clear()
	votes.Grow(len(songs))
	r.poll(u, func(voter nearest.Neighbor, weight float64) {
		for rating := range m.Users.Vectors[voter.ID].All() {
			if int(rating.ID()) < len(songs) { // else it came during this call
				votes.Add(rating.ID(), weight*float64(r.trained.Weights.Target(rating.Score())))
			}
		}
	})

	var top rank.Top
	top.Reset(k)
	query := linalg.NewQuery(x)
	var bounds [linalg.Group]float32
	offer := func(ids []uint32) {
		r.coarse.Bounds(bounds[:], query, ids)
		for i, s := range ids {
			value, floor := votes.Sum(s), max(top.Floor, minValue)
			if value+float64(bounds[i]) < floor {
				continue
			}
			if y := songs[s].Vector; y != nil {
				value += float64(linalg.Dot(x, y))
			}
			if value >= floor && r.eligible(u, s) {
				top.Offer(value, s)
			}
		}
	}
	// The songs with votes come first, and raise the floor. Of the others, only those with
	// a long vector can reach it.
	for ids := range slices.Chunk(votes.IDs(), linalg.Group) {
		offer(ids)
	}
	norm := 1.001 * float64(linalg.Norm(x)) // with a margin for rounding
	var ids [linalg.Group]uint32
	for group := range r.coarse.Groups() {
		long := r.coarse.LongerThan(&ids, group, float32(max(top.Floor, minValue)/norm))
		offer(slices.DeleteFunc(long, votes.Has))
	}
	best := top.Best()
	rank.Sort(best)
	for _, c := range best {
		picks = append(picks, recommend.Pick[S]{Song: m.SongKeys.ByID[c.ID], Value: c.Key})
	}
	return picks
}

func (r *Recommender[U, S]) eligible(u, s uint32) bool {
	return r.model.Songs.Counts[s].Likes > 0 && r.model.Users.Vectors[u].Get(s) == 0
}

// Explain returns what speaks for and against recommending the song to the user,
// strongest in favour first: the votes of the nearest users, and the share of each of the
// user's own songs. Their values add up to that of the pick. A song's Distance is between
// the learned vectors, scaled to length 1. A song that the user has scored, or that nobody
// has liked, has no reasons.
func (r *Recommender[U, S]) Explain(user U, song S) (users []recommend.Reason[U], songs []recommend.Reason[S]) {
	m := r.model
	var solver linalg.Solver
	var y []float32
	r.read(user, func(u uint32) {
		s, known := m.SongKeys.IDs[song]
		if !known || int(s) >= len(r.songs.byID) || !r.eligible(u, s) {
			return
		}
		r.poll(u, func(voter nearest.Neighbor, weight float64) {
			if score := m.Users.Vectors[voter.ID].Get(s); score != 0 {
				users = append(users, recommend.Reason[U]{
					ID: m.UserKeys.ByID[voter.ID], Distance: voter.Distance,
					Score: recommend.Score(score), Value: weight * float64(r.trained.Weights.Target(score)),
				})
			}
		})
		y = r.songs.byID[s].Vector
		if linalg.Norm(y) == 0 {
			return
		}
		for _, own := range r.userEquation(&solver.Equations[0], u, askerRidge) {
			songs = append(songs, recommend.Reason[S]{ID: m.SongKeys.ByID[own.ID()], Score: recommend.Score(own.Score())})
		}
	})
	if len(songs) > 0 {
		r.shareOut(songs, &solver, y)
	}
	return strongestFirst(users), strongestFirst(songs)
}

// shareOut splits x·y among the user's songs, and fills in their distances from y. The solver
// has the user's equation A·x = Σ targetᵢ·yᵢ, with a term for each of those songs. A is
// symmetric, so with A·z = y, song i's share is targetᵢ·(yᵢ·z).
func (r *Recommender[U, S]) shareOut(songs []recommend.Reason[S], solver *linalg.Solver, y []float32) {
	x := solver.FromZero(r.trained.SongGram, userSteps)

	// Keep A, and put y alone on the right.
	e := &solver.Equations[0]
	own := slices.Clone(e.Terms)
	for i := range e.Terms {
		e.Terms[i].Target = 0
	}
	e.Terms = append(e.Terms, linalg.Term{Vector: y, Target: 1})
	z := solver.FromZero(r.trained.SongGram, shareSteps)

	const tiny = math.SmallestNonzeroFloat32 // keeps the divisors above 0
	left, total, length := float64(linalg.Dot(x, y)), tiny, float64(linalg.Norm(y))
	for i, term := range own {
		cosine := float64(linalg.Dot(y, term.Vector)) / max(length*float64(linalg.Norm(term.Vector)), tiny)
		songs[i].Distance = math.Sqrt(max(0, 2-2*cosine))
		songs[i].Value = float64(term.Target) * float64(linalg.Dot(z, term.Vector))
		left -= songs[i].Value
		total += math.Abs(songs[i].Value)
	}
	// Neither solve is exact. What is left over is shared out in proportion.
	for i := range songs {
		songs[i].Value += left * math.Abs(songs[i].Value) / total
	}
}

func strongestFirst[T comparable](reasons []recommend.Reason[T]) []recommend.Reason[T] {
	slices.SortStableFunc(reasons, func(a, b recommend.Reason[T]) int { return cmp.Compare(b.Value, a.Value) })
	return reasons
}

// Changed returns how many scores have been added, changed or removed since training, as a
// share of the ratings that the model had then. Train again when it passes about 0.1.
func (r *Recommender[U, S]) Changed() float64 {
	r.model.RLock()
	defer r.model.RUnlock()
	return float64(r.model.Edits-r.editsAtTraining) / float64(max(1, r.trained.Ratings))
}
