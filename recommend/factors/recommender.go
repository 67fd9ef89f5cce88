package factors

import (
	"cmp"
	"math"
	"slices"
	"sync"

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
	mu   sync.RWMutex // guards view, and is taken before the model's lock
	view view

	summary
	model        *store.Store[U, S]
	trained      *als.Model[U, S]
	editsAtStart uint64 // the model's count of edits, less those since training
}

const (
	voters     = 50    // how many of the nearest users vote
	voteShare  = 0.1   // what their mean target is multiplied by
	askerRidge = 0.5   // the share of λᵤ that applies to the user who asks
	minValue   = 0.005 // above what an unfinished solve leaves between unrelated songs
)

// Recommend returns up to n songs that the user has not scored and somebody has liked,
// best first. A user without ratings gets none. If skip is not nil, songs for which
// it returns true are left out; it may call the recommender and the model.
func (r *Recommender[U, S]) Recommend(user U, n int, skip func(S) bool) []recommend.Pick[S] {
	best := func(k int) (picks []recommend.Pick[S]) {
		r.read(user, func(u uint32, x []float32, _ *store.Lease) { picks = r.best(u, x, k) })
		return picks
	}
	return rank.Unskipped(n, best, func(p recommend.Pick[S]) S { return p.Song }, skip)
}

// read calls use with the user's id and vector, under both read locks, unless the user has
// no ratings. It starts again if the model renumbers meanwhile.
func (r *Recommender[U, S]) read(user U, use func(u uint32, x []float32, lease *store.Lease)) {
	attempt := func() (done bool) {
		r.mu.RLock()
		defer r.mu.RUnlock()
		r.model.Read(func(lease *store.Lease) bool {
			u, present := r.model.UserKeys.IDs[user]
			done = !present
			if present && r.view.epoch == r.model.Epoch {
				x := r.solveUser(lease, u, askerRidge)
				if !lease.Void() && r.model.Users.Vectors[u].Len() > 0 {
					use(u, x, lease)
					done = !lease.Void()
				}
			}
			return true // another attempt must catch up first
		})
		return done
	}
	for done := false; !done; done = attempt() {
		r.catchUp()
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

const batch = 256 // how many songs are scored at a time

var tallies = sync.Pool{New: func() any { return new(matrix.Accumulator) }}

// best returns the k best picks for user u, whose vector is x.
func (r *Recommender[U, S]) best(u uint32, x []float32, k int) (picks []recommend.Pick[S]) {
	m, v := r.model, &r.view
	votes := tallies.Get().(*matrix.Accumulator)
	defer tallies.Put(votes)
	votes.Clear()
	votes.Grow(len(v.songs))
	r.poll(u, func(voter nearest.Neighbor, weight float64) {
		for rating := range m.Users.Vectors[voter.ID].All() {
			if int(rating.ID()) < len(v.songs) { // else it came during this call
				votes.Add(rating.ID(), weight*float64(r.trained.Weights.Target(rating.Score())))
			}
		}
	})

	var top rank.Top
	top.Reset(k)
	query := linalg.NewQuery(x)
	var bounds [batch]float32
	offer := func(songs []uint32) {
		v.coarse.Bounds(bounds[:], query, songs) // which spares nearly all their exact products
		for i, s := range songs {
			value, floor := votes.Sum(s), max(top.Floor, minValue)
			if value+float64(bounds[i]) < floor {
				continue
			}
			if y := v.songs[s].vector; y != nil {
				value += float64(linalg.Dot(x, y))
			}
			if value >= floor && r.eligible(u, s) {
				top.Offer(value, s)
			}
		}
	}
	// The songs with votes come first, and raise the floor. As x·y is at most |x||y|, only
	// a long vector can lift another song above it.
	for songs := range slices.Chunk(votes.IDs(), batch) {
		offer(songs)
	}
	norm := 1.001 * float64(linalg.Norm(x)) // with a margin for rounding
	var ids [batch]uint32
	for from := 0; from < len(v.songs); from += batch {
		long := v.coarse.LongerThan(ids[:], from, float32(max(top.Floor, minValue)/norm))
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
	r.read(user, func(u uint32, x []float32, lease *store.Lease) {
		users, songs = nil, nil
		s, known := m.SongKeys.IDs[song]
		if !known || int(s) >= len(r.view.songs) || !r.eligible(u, s) {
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
		if r.view.coarse.Norms[s] > 0 {
			songs = r.shares(lease, u, x, s)
		}
	})
	return strongestFirst(users), strongestFirst(songs)
}

// shares splits x·y among the user's songs. The user's equation is A·x = Σ targetᵢ·yᵢ, and
// A is symmetric. So with A·z = y, song i's share is targetᵢ·(yᵢ·z).
func (r *Recommender[U, S]) shares(lease *store.Lease, u uint32, x []float32, s uint32) (songs []recommend.Reason[S]) {
	var solver linalg.Solver
	e, y := &solver.Equations[0], r.view.songs[s].vector
	for i, rating := range r.userEquation(e, u, askerRidge) {
		lengths := max(float64(r.view.coarse.Norms[s])*float64(r.view.coarse.Norms[rating.ID()]), math.SmallestNonzeroFloat32)
		cosine := float64(linalg.Dot(y, e.Terms[i].Vector)) / lengths
		songs = append(songs, recommend.Reason[S]{
			ID: r.model.SongKeys.ByID[rating.ID()], Distance: math.Sqrt(max(0, 2-2*cosine)),
			Score: recommend.Score(rating.Score()), Value: float64(e.Terms[i].Target),
		})
		e.Terms[i].Target = 0
	}
	e.Terms = append(e.Terms, linalg.Term{Vector: y, Target: 1})
	lease.Unlocked(func() {
		z := solver.FromZero(r.trained.SongGram, 16)
		// Neither solve is exact. What is left over is shared out in proportion.
		left, total := float64(linalg.Dot(x, y)), math.SmallestNonzeroFloat32
		for i := range songs {
			songs[i].Value *= float64(linalg.Dot(z, e.Terms[i].Vector))
			left -= songs[i].Value
			total += math.Abs(songs[i].Value)
		}
		for i := range songs {
			songs[i].Value += left * math.Abs(songs[i].Value) / total
		}
	})
	return songs
}

func strongestFirst[T comparable](reasons []recommend.Reason[T]) []recommend.Reason[T] {
	slices.SortStableFunc(reasons, func(a, b recommend.Reason[T]) int { return cmp.Compare(b.Value, a.Value) })
	return reasons
}

// Changed returns how many scores have been added, changed or removed since training, as a
// share of the ratings that the model had then. Train again when it passes about 0.1.
func (r *Recommender[U, S]) Changed() float64 {
	return float64(r.editsSinceTraining()) / float64(max(1, r.trained.Ratings))
}

func (r *Recommender[U, S]) editsSinceTraining() uint64 {
	r.model.RLock()
	defer r.model.RUnlock()
	return r.model.Edits - r.editsAtStart
}
