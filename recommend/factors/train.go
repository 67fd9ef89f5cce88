package factors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

var (
	// ErrInvalid reports a setting that has no meaning.
	ErrInvalid = errors.New("factors: invalid argument")
	// ErrTooLarge reports vectors that would pass the limit that GOMEMLIMIT sets.
	ErrTooLarge = errors.New("factors: too large")
	// ErrCorrupt reports saved vectors that are damaged.
	ErrCorrupt = errors.New("factors: corrupt data")
	// ErrUnsupported reports a later version's format, or ids that cannot be saved.
	ErrUnsupported = errors.New("factors: unsupported")
)

// Config holds the settings of a training. A field left at zero takes its default.
type Config struct {
	Factors int // the length of a vector: 128 by default, and at most 1,024
	Rounds  int // 15 by default
}

const maxFactors = 1024

// Train learns vectors from the ratings that m has when it is called, on all cores. It
// holds up the model's writers only while it copies those ratings. On one kind of
// processor, the same model gives the same vectors whatever the number of cores.
// It returns [ErrInvalid], [ErrTooLarge] or, if ctx ends first, that error.
func Train[U, S comparable](ctx context.Context, m *recommend.Model[U, S], c Config) (*Recommender[U, S], error) {
	return TrainWith(ctx, m, c, nil)
}

// TrainWith is [Train], and calls progress after each round, unless that is nil.
func TrainWith[U, S comparable](ctx context.Context, m *recommend.Model[U, S], c Config, progress func(done, rounds int)) (*Recommender[U, S], error) {
	if c.Factors < 0 || c.Factors > maxFactors || c.Rounds < 0 {
		return nil, fmt.Errorf("%w: %d factors and %d rounds", ErrInvalid, c.Factors, c.Rounds)
	}
	factors, rounds := cmp.Or(c.Factors, 128), cmp.Or(c.Rounds, 15)
	r := &Recommender[U, S]{model: store.Of[U, S](m)}
	users, songs := r.copyRatings()
	r.weights = newWeights(users, songs)
	if err := r.allocate(len(users), len(songs), factors); err != nil {
		return nil, err
	}
	x, y := r.users.vectors, r.songs.vectors
	random := rand.New(rand.NewPCG(1, 2))
	for u := range users {
		for i := range factors { // the padding beyond them stays 0 throughout
			x.Row(u)[i] = float32(0.1 * random.NormFloat64())
		}
	}

	workers := new(linalg.Workers)
	for round := 1; round <= rounds; round++ {
		r.updateUserGram(ctx, workers)
		solveAll(ctx, workers, r.userGram, y, songs, func(s int, e *linalg.Equation) {
			r.weights.beginSong(e, len(songs[s]))
			for _, rating := range songs[s] {
				r.weights.addListener(e, x.Row(int(rating.ID())), len(users[rating.ID()]), rating.Score())
			}
		})
		r.updateSongGram(ctx, workers)
		if round < rounds { // new songs are solved against the users that the last songs saw
			solveAll(ctx, workers, r.songGram, x, users, func(u int, e *linalg.Equation) {
				weight := r.weights.beginUser(e, len(users[u]))
				for _, rating := range users[u] {
					r.weights.addSong(e, weight, y.Row(int(rating.ID())), r.listeners[rating.ID()], rating.Score())
				}
			})
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if progress != nil {
			progress(round, rounds)
		}
	}
	r.catchUp()
	return r, nil
}

// copyRatings returns the ratings by user and by song. It leaves out outliers and
// unused ids, numbers the rest afresh, and records whose each row is.
func (r *Recommender[U, S]) copyRatings() (users, songs matrix.Rows) {
	m := r.model
	m.RLock()
	users = m.UserRows()
	userKeys, songKeys := slices.Clone(m.UserKeys.ByID), slices.Clone(m.SongKeys.ByID)
	limit := m.OutlierLen()
	r.ratings, r.editsAtStart = uint64(m.Ratings), m.Edits
	m.RUnlock()

	songs = r.users.keep(users, userKeys, limit).Transpose(len(songKeys))
	songs = r.songs.keep(songs, songKeys, math.MaxInt)
	for _, listeners := range songs {
		r.listeners = append(r.listeners, uint32(len(listeners)))
	}
	return songs.Transpose(len(r.users.prints)), songs
}

func (r *Recommender[U, S]) allocate(users, songs, factors int) error {
	width := (factors + linalg.Align - 1) / linalg.Align * linalg.Align
	if size := uint64(width) * (4*uint64(users) + 5*uint64(songs)); size > math.MaxInt || !memlimit.Allows(size) {
		return fmt.Errorf("%w: %d bytes of vectors", ErrTooLarge, size)
	}
	r.summary = summary{users, songs}
	r.users.vectors = linalg.NewMatrix(users, width)
	r.songs.vectors = linalg.NewMatrix(songs, width)
	return nil
}

// Every unheard song is in a user's equation too, and every other user in a song's. That
// part is the same for all, so it is summed once, as a Gram matrix.

func (r *Recommender[U, S]) updateUserGram(ctx context.Context, workers *linalg.Workers) {
	r.userGram = workers.Gram(ctx, r.users.vectors, func(int) float32 { return 1 })
}

func (r *Recommender[U, S]) updateSongGram(ctx context.Context, workers *linalg.Workers) {
	r.songGram = workers.Gram(ctx, r.songs.vectors, func(s int) float32 { return r.weights.unheard(r.listeners[s]) })
}

// solveAll takes two steps from each vector towards the solution of its equation.
// The next round changes the equations, so more would be wasted.
func solveAll(ctx context.Context, workers *linalg.Workers, gram, vectors linalg.Matrix, ratings matrix.Rows, build func(row int, e *linalg.Equation)) {
	// A job is a run of rows: long, so that cores seldom write near each other, but with
	// few ratings, so that no core gets all the hits.
	bounds, cost := []int{0}, 0
	for row := range ratings {
		cost += 16 + len(ratings[row])
		if cost >= 4096 && (row+1)%linalg.Batch == 0 || row+1 == len(ratings) {
			bounds = append(bounds, row+1)
			cost = 0
		}
	}
	workers.Run(ctx, len(bounds)-1, func(s *linalg.Solver, job int) {
		for from := bounds[job]; from < bounds[job+1]; from += linalg.Batch {
			batch := vectors.Rows(from, min(from+linalg.Batch, len(ratings)))
			for i := range batch.Len() {
				build(from+i, &s.Equations[i])
			}
			s.Solve(gram, batch, 2)
		}
	})
}
