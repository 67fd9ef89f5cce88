package factors

import (
	"slices"

	"github.com/marrow/marrow/recommend/internal/als"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

// A side is the records of all users, or of all songs.
//
// Invariants:
//   - trained has the records of the training, and never gains or loses one.
//   - byID has a record for each id that the model had given out at the last catchUp: the
//     trained one if there is one, and otherwise one that starts empty.
type side struct {
	trained map[fingerprint.Print]*als.Record
	byID    []*als.Record
}

func newSide(records []als.Record) side {
	s := side{trained: make(map[fingerprint.Print]*als.Record, len(records))}
	for i := range records {
		s.trained[records[i].Print] = &records[i]
	}
	return s
}

// appendRecord extends byID by the next id, and returns its record.
func appendRecord[T comparable](s *side, now *matrix.Side, keys []T) *als.Record {
	id := len(s.byID)
	var record *als.Record
	if now.Vectors[id].Len() > 0 { // an unused id has the zero key, which may be another's
		p, _ := fingerprint.Of(keys[id])
		record = s.trained[p]
	}
	if record == nil {
		record = new(als.Record)
	}
	s.byID = append(s.byID, record)
	return record
}

// outdated reports whether more than an eighth of the scores behind a record have changed.
// That is so of an empty record, and of one whose owner was forgotten and has come back.
func outdated(record *als.Record, now matrix.Counts) bool {
	return now.Edits-record.Edits > record.Scores/8
}

// obsolete reports whether a record has missed more edits than its owner now has scores.
// That is so of every owner who was forgotten, even if their key has come back since.
func obsolete(record *als.Record, now *matrix.Side, id uint32) bool {
	return now.Counts[id].Edits-record.Edits > uint32(now.Vectors[id].Len())
}

// readLock takes both read locks. The records then go by the model's present ids, and have
// seen every write that came before the call. Songs that came later may lack one.
func (r *Recommender[U, S]) readLock() {
	r.mu.RLock()
	r.model.RLock()
	for edits := r.model.Edits; r.edits < edits || r.epoch != r.model.Epoch; {
		r.readUnlock()
		r.catchUp()
		r.mu.RLock()
		r.model.RLock()
	}
}

func (r *Recommender[U, S]) readUnlock() {
	r.model.RUnlock()
	r.mu.RUnlock()
}

// catchUp finds a record for each new id, and solves for the songs that are outdated.
func (r *Recommender[U, S]) catchUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.model
	m.Read(func(lease *store.Lease) bool {
		edits := m.Edits
		edited, known := m.EditedSince(r.edits)
		if !known || r.epoch != m.Epoch || r.edits == 0 {
			edited = make([]uint32, len(m.Songs.Vectors)) // any song may have been
			for s := range edited {
				edited[s] = uint32(s)
			}
		}
		if !r.findNewIDs(lease) {
			return false
		}
		for _, s := range edited {
			if m.Songs.Vectors[s].Len() > 0 && outdated(r.songs.byID[s], m.Songs.Counts[s]) {
				r.solveSong(lease, s)
			}
			if lease.Void() {
				return false
			}
		}
		r.edits = edits
		return true
	})
}

// findNewIDs extends both sides by the ids that the model has given out, which after a
// renumbering are all of them. It returns false if the lease became void.
func (r *Recommender[U, S]) findNewIDs(lease *store.Lease) bool {
	m := r.model
	if r.epoch != m.Epoch || len(r.songs.byID) == 0 {
		r.epoch, r.edits = m.Epoch, 0
		r.users.byID, r.songs.byID = nil, nil
		r.coarse = linalg.Coarse{Width: r.trained.SongGram.Width}
	}
	users, songs := len(m.Users.Vectors), len(m.Songs.Vectors)
	r.coarse.Grow(songs)
	for len(r.users.byID) < users && !lease.Void() {
		appendRecord(&r.users, &m.Users, m.UserKeys.ByID)
		lease.Yield()
	}
	for s := len(r.songs.byID); s < songs && !lease.Void(); s++ {
		song := appendRecord(&r.songs, &m.Songs, m.SongKeys.ByID)
		r.coarse.Set(s, song.Vector)
		lease.Yield()
	}
	return !lease.Void()
}

// listeners returns the scores for song s, less those of outliers.
func (r *Recommender[U, S]) listeners(s uint32) []matrix.Entry {
	m, limit := r.model, r.model.OutlierLen()
	all := slices.Concat(m.Songs.Vectors[s].Blocks()...)
	return slices.DeleteFunc(all, func(e matrix.Entry) bool { return m.Users.Vectors[e.ID()].Len() > limit })
}

// solveSong gives song s the vector that suits its present listeners. It gives up if the
// lease becomes void.
func (r *Recommender[U, S]) solveSong(lease *store.Lease, s uint32) {
	edits, listeners := r.model.Songs.Counts[s].Edits, r.listeners(s)
	song := r.songs.byID[s]
	song.Vector = nil // or it would draw new listeners, and so itself, to where it was
	if len(listeners) > 0 {
		var solver linalg.Solver
		e := &solver.Equations[0]
		r.trained.Weights.BeginSong(e, len(listeners))
		for _, rating := range listeners {
			x := r.listenerVector(lease, rating.ID())
			if lease.Void() {
				return
			}
			r.trained.Weights.AddListener(e, x, r.model.Users.Vectors[rating.ID()].Len(), rating.Score())
		}
		song.Vector = solve(lease, &solver, r.trained.UserGram, songSteps)
	}
	song.Scores, song.Edits = uint32(len(listeners)), edits
	r.coarse.Set(int(s), song.Vector)
	lease.Yield()
}

// listenerVector returns the vector with which user u enters a song's equation.
//
// A trained vector serves for as long as it can. The Gram matrices stay as they were
// trained, so if users and songs were both solved again and again, they would drift away.
func (r *Recommender[U, S]) listenerVector(lease *store.Lease, u uint32) []float32 {
	m := r.model
	for len(r.users.byID) <= int(u) { // they came during this catchUp
		appendRecord(&r.users, &m.Users, m.UserKeys.ByID)
	}
	user := r.users.byID[u]
	if user.Vector == nil || obsolete(user, &m.Users, u) || user.Late && outdated(user, m.Users.Counts[u]) {
		var solver linalg.Solver
		r.userEquation(&solver.Equations[0], u, 1)
		*user = als.Record{Scores: uint32(m.Users.Vectors[u].Len()), Edits: m.Users.Counts[u].Edits, Late: true}
		user.Vector = solve(lease, &solver, r.trained.SongGram, userSteps)
		lease.Yield()
	}
	return user.Vector
}

// solve lets go of the model's lock only for a long equation. If it did so for each, a busy
// writer would have the lock most of the time, and could renumber the model again before
// any catchUp came to its end.
func solve(lease *store.Lease, solver *linalg.Solver, gram linalg.Matrix, steps int) (vector []float32) {
	const manyTerms = 2000 // about a millisecond's worth
	if len(solver.Equations[0].Terms) < manyTerms {
		return solver.FromZero(gram, steps)
	}
	lease.Unlocked(func() { vector = solver.FromZero(gram, steps) })
	return vector
}

// userEquation sets e to the equation of user u, with a term for each of their songs that has
// a vector, and returns those songs.
func (r *Recommender[U, S]) userEquation(e *linalg.Equation, u uint32, ridgeShare float32) []matrix.Entry {
	scores, songs := &r.model.Users.Vectors[u], r.songs.byID
	heard := r.trained.Weights.BeginUser(e, scores.Len())
	e.Ridge *= ridgeShare
	used := make([]matrix.Entry, 0, scores.Len())
	for rating := range scores.All() {
		if s := int(rating.ID()); s < len(songs) && songs[s].Vector != nil {
			r.trained.Weights.AddSong(e, heard, songs[s], rating.Score())
			used = append(used, rating)
		}
	}
	return used
}
