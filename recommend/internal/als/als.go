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

// A Model is the result of a training. It never changes.
type Model[U, S comparable] struct {
	Weights            Weights
	Users              Side[U]
	Songs              Side[S]
	Listeners          []uint32 // of each song
	UserGram, SongGram linalg.Matrix
	Ratings            uint64 // how many the snapshot had
}

// A Side is the trained vectors of all users or all songs. A matrix's ids differ from
// one process to the next, and change when it renumbers, so a row is known by the
// fingerprint of its key. A deleted user's key is then not kept here either.
//
// Invariant: prints and rows are inverses, and nothing changes after training.
type Side[T comparable] struct {
	Vectors linalg.Matrix
	prints  []fingerprint.Print
	rows    map[fingerprint.Print]int
	pinned  []T // the keys with addresses in them, which must not be used again
}

// keep returns the rows that have from 1 to maxLen entries, and records their keys.
func (s *Side[T]) keep(rows matrix.Rows, keys []T, maxLen int) (kept matrix.Rows) {
	s.rows = make(map[fingerprint.Print]int, len(rows))
	for id, row := range rows {
		if len(row) == 0 || len(row) > maxLen {
			continue
		}
		p, portable := fingerprint.Of(keys[id])
		if !portable {
			s.pinned = append(s.pinned, keys[id])
		}
		s.rows[p] = len(kept)
		s.prints = append(s.prints, p)
		kept = append(kept, row)
	}
	return kept
}

// Find returns the row of each key, or -1.
func (s *Side[T]) Find(keys []T) []int {
	rows := make([]int, len(keys))
	for i, key := range keys {
		p, _ := fingerprint.Of(key)
		row, trained := s.rows[p]
		if !trained {
			row = -1
		}
		rows[i] = row
	}
	return rows
}

// A Snapshot is a copy of the ratings, by the ids of their matrix.
type Snapshot[U, S comparable] struct {
	Rows       matrix.Rows // by user
	UserKeys   []U
	SongKeys   []S
	OutlierLen int // longer rows are left out
}

// Train learns the vectors, and calls progress after each round unless that is nil.
func Train[U, S comparable](ctx context.Context, from Snapshot[U, S], factors, rounds int, progress func(done, rounds int), errs *Errors) (*Model[U, S], error) {
	m := new(Model[U, S])
	users, songs := m.renumber(from)
	m.Weights = newWeights(users, songs)
	if err := m.allocate(len(users), len(songs), factors, errs); err != nil {
		return nil, err
	}
	x, y := m.Users.Vectors, m.Songs.Vectors
	random := rand.New(rand.NewPCG(1, 2))
	for u := range users {
		for i := range factors { // the padding beyond them stays 0 throughout
			x.Row(u)[i] = float32(0.1 * random.NormFloat64())
		}
	}

	workers := new(linalg.Workers)
	for round := 1; round <= rounds; round++ {
		m.updateUserGram(ctx, workers)
		solveAll(ctx, workers, m.UserGram, y, songs, func(s int, e *linalg.Equation) {
			m.Weights.BeginSong(e, len(songs[s]))
			for _, rating := range songs[s] {
				m.Weights.AddListener(e, x.Row(int(rating.ID())), len(users[rating.ID()]), rating.Score())
			}
		})
		m.updateSongGram(ctx, workers)
		if round < rounds { // new songs are solved against the users that the last songs saw
			solveAll(ctx, workers, m.SongGram, x, users, func(u int, e *linalg.Equation) {
				weight := m.Weights.BeginUser(e, len(users[u]))
				for _, rating := range users[u] {
					m.Weights.AddSong(e, weight, y.Row(int(rating.ID())), m.Listeners[rating.ID()], rating.Score())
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
	return m, nil
}

// renumber returns the ratings by user and by song. It leaves out outliers and
// unused ids, numbers the rest afresh, and records whose each row is.
func (m *Model[U, S]) renumber(from Snapshot[U, S]) (users, songs matrix.Rows) {
	for _, row := range from.Rows {
		m.Ratings += uint64(len(row))
	}
	users = m.Users.keep(from.Rows, from.UserKeys, from.OutlierLen)
	songs = m.Songs.keep(users.Transpose(len(from.SongKeys)), from.SongKeys, math.MaxInt)
	for _, listeners := range songs {
		m.Listeners = append(m.Listeners, uint32(len(listeners)))
	}
	return songs.Transpose(len(users)), songs
}

func (m *Model[U, S]) allocate(users, songs, factors int, errs *Errors) error {
	width := (factors + linalg.Align - 1) / linalg.Align * linalg.Align
	if size := uint64(width) * (4*uint64(users) + 5*uint64(songs)); size > math.MaxInt || !memlimit.Allows(size) {
		return fmt.Errorf("%w: %d bytes of vectors", errs.TooLarge, size)
	}
	m.Users.Vectors = linalg.NewMatrix(users, width)
	m.Songs.Vectors = linalg.NewMatrix(songs, width)
	return nil
}

// Every unheard song is in a user's equation too, and every other user in a song's. That
// part is the same for all, so it is summed once, as a Gram matrix.

func (m *Model[U, S]) updateUserGram(ctx context.Context, workers *linalg.Workers) {
	m.UserGram = workers.Gram(ctx, m.Users.Vectors, func(int) float32 { return 1 })
}

func (m *Model[U, S]) updateSongGram(ctx context.Context, workers *linalg.Workers) {
	m.SongGram = workers.Gram(ctx, m.Songs.Vectors, func(s int) float32 { return m.Weights.unheard(m.Listeners[s]) })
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
