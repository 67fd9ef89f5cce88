// Package als trains vectors by alternating least squares, and saves them. Each round
// holds the users' vectors still and solves for the songs', and then the other way round.
// weights.go has the loss and the equations.
package als

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
)

// MaxFactors is the longest vector.
const MaxFactors = 1024

// Errors holds the sentinels of the public package, which this one's errors wrap.
type Errors struct{ Corrupt, Unsupported, TooLarge error }

// A Model is the result of a training.
type Model struct {
	Weights      Weights
	Users, Songs []Record
	Ratings      uint64 // how many there were

	// Every unheard song is in a user's equation too, and every other user in a song's. That
	// part is the same for all, so it is summed once, as a Gram matrix.
	UserGram, SongGram linalg.Matrix
}

// A Record is the vector of one user or song.
type Record struct {
	// Print says whose it is. A matrix's ids would not do, as they differ from one process
	// to the next and change when it renumbers. Keys would outlive a deleted user.
	Print  fingerprint.Print
	Vector []float32 // nil stands for zeros. It may be replaced, but is never written to.
	Scores uint32    // how many it was solved from; not kept for a trained user
	Edits  uint32    // the [matrix.Counts] of that moment, which is not saved
	Late   bool      // whether it was solved after the training
}

// A Training is a copy of the ratings, and the settings to learn from them with.
type Training struct {
	Rows            matrix.Rows // by user
	SongIDs         int         // how many the rows may refer to
	OutlierLen      int         // longer rows are left out
	Factors, Rounds int
	Progress        func(done, rounds int) // may be nil
}

// Run learns the vectors. It also returns the id behind each record, from which the
// caller fills in Print and Edits.
func (t Training) Run(ctx context.Context, errs *Errors) (m *Model, userIDs, songIDs []uint32, err error) {
	// Outliers and unused ids get no vector, and the others are numbered without gaps.
	users, userIDs := keep(t.Rows, t.OutlierLen)
	songs, songIDs := keep(users.Transpose(t.SongIDs), math.MaxInt)
	users = songs.Transpose(len(users))

	m = &Model{Weights: newWeights(users, songs)}
	x, y, err := m.allocate(len(users), len(songs), t.Factors, errs)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, row := range t.Rows {
		m.Ratings += uint64(len(row))
	}
	for s := range songs {
		m.Songs[s].Scores = uint32(len(songs[s]))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for u := range users {
		for i := range t.Factors { // the padding beyond them stays 0 throughout
			x.Row(u)[i] = float32(0.1 * random.NormFloat64())
		}
	}

	workers := new(linalg.Workers)
	for round := 1; round <= t.Rounds; round++ {
		m.updateUserGram(ctx, workers, x)
		solveAll(ctx, workers, m.UserGram, y, songs, func(s int, e *linalg.Equation) {
			m.Weights.BeginSong(e, len(songs[s]))
			for _, rating := range songs[s] {
				m.Weights.AddListener(e, x.Row(int(rating.ID())), len(users[rating.ID()]), rating.Score())
			}
		})
		m.updateSongGram(ctx, workers, y)
		if round < t.Rounds { // new songs are solved against the users that the last songs saw
			solveAll(ctx, workers, m.SongGram, x, users, func(u int, e *linalg.Equation) {
				heard := m.Weights.BeginUser(e, len(users[u]))
				for _, rating := range users[u] {
					m.Weights.AddSong(e, heard, &m.Songs[rating.ID()], rating.Score())
				}
			})
		}
		if err := ctx.Err(); err != nil {
			return nil, nil, nil, err
		}
		if t.Progress != nil {
			t.Progress(round, t.Rounds)
		}
	}
	return m, userIDs, songIDs, nil
}

// keep returns the rows that have from 1 to maxLen entries, and their ids.
func keep(rows matrix.Rows, maxLen int) (kept matrix.Rows, ids []uint32) {
	for id, row := range rows {
		if len(row) > 0 && len(row) <= maxLen {
			kept = append(kept, row)
			ids = append(ids, uint32(id))
		}
	}
	return kept, ids
}

// allocate makes the records, whose vectors are the rows of x for users and of y for songs.
func (m *Model) allocate(users, songs, factors int, errs *Errors) (x, y linalg.Matrix, err error) {
	width := (factors + linalg.Align - 1) / linalg.Align * linalg.Align
	size := uint64(width) * (4*uint64(users) + 5*uint64(songs)) // songs are in a linalg.Coarse too
	if size > math.MaxInt || !memlimit.Allows(size) {
		return x, y, fmt.Errorf("%w: %d bytes of vectors", errs.TooLarge, size)
	}
	x, y = linalg.NewMatrix(users, width), linalg.NewMatrix(songs, width)
	m.Users, m.Songs = recordsOf(x), recordsOf(y)
	return x, y, nil
}

func recordsOf(vectors linalg.Matrix) []Record {
	records := make([]Record, vectors.Len())
	for i := range records {
		records[i].Vector = vectors.Row(i)
	}
	return records
}

func (m *Model) updateUserGram(ctx context.Context, workers *linalg.Workers, x linalg.Matrix) {
	m.UserGram = workers.Gram(ctx, x, func(int) float32 { return 1 })
}

func (m *Model) updateSongGram(ctx context.Context, workers *linalg.Workers, y linalg.Matrix) {
	m.SongGram = workers.Gram(ctx, y, func(s int) float32 { return m.Weights.unheard(m.Songs[s].Scores) })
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
