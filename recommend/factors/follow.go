package factors

import (
	"slices"

	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

// A view has the vectors by the model's ids, as they are in one epoch of it.
// A nil vector stands for zeros.
type view struct {
	epoch, edits uint64 // the model's, when the view last caught up
	users        [][]float32
	songs        []song
	coarse       linalg.Coarse // the songs' vectors again
}

type song struct {
	vector    []float32
	listeners uint32 // when the vector was solved
	dueAt     uint32 // the song's count of edits at which it is out of date
}

// setSong records a vector that was right when the song's count of edits was as given.
func (v *view) setSong(s int, vector []float32, listeners, edits uint32) {
	v.songs[s] = song{vector, listeners, edits + 1 + listeners/8}
	v.coarse.Set(s, vector)
}

// catchUp brings the view up to every write that came before the call.
func (r *Recommender[U, S]) catchUp() {
	if r.upToDate() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m, v := r.model, &r.view
	m.Read(func(lease *store.Lease) bool {
		if v.epoch != m.Epoch {
			*v = view{epoch: m.Epoch}
		}
		edits := m.Edits
		edited, known := m.EditedSince(v.edits)
		if !known || len(v.songs) == 0 {
			edited = make([]uint32, len(m.Songs.Vectors)) // any may be
			for s := range edited {
				edited[s] = uint32(s)
			}
		}
		r.findNewIDs(lease)
		newUsers := map[uint32][]float32{}
		for _, s := range edited {
			if !lease.Void() && int32(m.Songs.Counts[s].Edits-v.songs[s].dueAt) >= 0 {
				r.solveSong(lease, int(s), newUsers)
			}
		}
		v.edits = edits
		return !lease.Void()
	})
}

func (r *Recommender[U, S]) upToDate() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	r.model.RLock()
	defer r.model.RUnlock()
	return r.view.edits == r.model.Edits && r.view.epoch == r.model.Epoch
}

// findNewIDs extends the view by the ids that the model has given out. An unused id has
// the zero key and may find that key's vector, but with no scores it is never read.
func (r *Recommender[U, S]) findNewIDs(lease *store.Lease) {
	m, v := r.model, &r.view
	userKeys := slices.Clone(m.UserKeys.ByID[len(v.users):])
	songKeys := slices.Clone(m.SongKeys.ByID[len(v.songs):])
	var userRows, songRows []int
	lease.Unlocked(func() {
		userRows, songRows = r.trained.Users.Find(userKeys), r.trained.Songs.Find(songKeys)
		v.coarse.Width = r.trained.Songs.Vectors.Width
		v.coarse.Grow(len(songRows))
	})
	for _, row := range userRows {
		v.users = append(v.users, nil)
		if row >= 0 {
			v.users[len(v.users)-1] = r.trained.Users.Vectors.Row(row)
		}
	}
	for _, row := range songRows {
		lease.Yield()
		if lease.Void() {
			return
		}
		s := len(v.songs)
		edits := m.Songs.Counts[s].Edits
		v.songs = append(v.songs, song{dueAt: edits})
		if row >= 0 { // it has had at least as many edits since training as listeners came or went
			then, now := r.trained.Listeners[row], uint32(m.Songs.Vectors[s].Len())
			v.setSong(s, r.trained.Songs.Vectors.Row(row), then, edits-(max(then, now)-min(then, now)))
		}
	}
}

// solveSong gives song s the vector that suits its present listeners. Those who have
// no trained vector get one from their scores, which is remembered in newUsers.
func (r *Recommender[U, S]) solveSong(lease *store.Lease, s int, newUsers map[uint32][]float32) {
	m, v := r.model, &r.view
	edits, limit := m.Songs.Counts[s].Edits, m.OutlierLen()
	listeners := slices.DeleteFunc(slices.Collect(m.Songs.Vectors[s].All()), func(e matrix.Entry) bool {
		return m.Users.Vectors[e.ID()].Len() > limit
	})
	if len(listeners) == 0 {
		v.setSong(s, nil, 0, edits)
		lease.Yield()
		return
	}
	var solver linalg.Solver
	e := &solver.Equations[0]
	r.trained.Weights.BeginSong(e, len(listeners))
	for _, rating := range listeners {
		u := rating.ID()
		x := newUsers[u]
		if int(u) < len(v.users) && v.users[u] != nil {
			x = v.users[u]
		} else if x == nil {
			x = r.solveUser(lease, u, 1)
			newUsers[u] = x
		}
		if lease.Void() {
			return
		}
		r.trained.Weights.AddListener(e, x, max(1, m.Users.Vectors[u].Len()), rating.Score())
	}
	lease.Unlocked(func() { v.setSong(s, solver.FromZero(r.trained.UserGram, 10), uint32(len(listeners)), edits) })
}

// solveUser returns the vector that suits user u's present scores.
func (r *Recommender[U, S]) solveUser(lease *store.Lease, u uint32, ridgeShare float32) (x []float32) {
	var solver linalg.Solver
	r.userEquation(&solver.Equations[0], u, ridgeShare)
	lease.Unlocked(func() { x = solver.FromZero(r.trained.SongGram, 8) })
	return x
}

// userEquation has a term for each of user u's songs that has a vector, and returns those songs.
func (r *Recommender[U, S]) userEquation(e *linalg.Equation, u uint32, ridgeShare float32) []matrix.Entry {
	scores, songs := &r.model.Users.Vectors[u], r.view.songs
	heard := r.trained.Weights.BeginUser(e, scores.Len())
	e.Ridge *= ridgeShare
	used := make([]matrix.Entry, 0, scores.Len())
	for rating := range scores.All() {
		if s := int(rating.ID()); s < len(songs) && songs[s].vector != nil {
			r.trained.Weights.AddSong(e, heard, songs[s].vector, songs[s].listeners, rating.Score())
			used = append(used, rating)
		}
	}
	return used
}
