package recommend

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/marrow/marrow/internal/mapkey"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

// A Model holds the scores that users of type U gave to songs of type S. The
// zero Model is empty and has the default [Config]. Copy one with
// [Model.Clone], not by assignment.
type Model[U, S comparable] struct {
	_ nocopy.Marker
	unstored
	handle[U, S]
	config Config
}

// The alias keeps the name of the embedded field unexported.
type handle[U, S comparable] = store.Handle[U, S]

func (m *Model[U, S]) store() *store.Store[U, S] { return store.Of[U, S](&m.handle) }

// A Rating is one user's score for one song.
type Rating[U, S comparable] struct {
	User  U
	Song  S
	Score Score
}

// New returns an empty model, or [ErrInvalid].
func New[U, S comparable](c Config) (*Model[U, S], error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	return &Model[U, S]{config: c}, nil
}

// Rate replaces the user's score for the song and returns the previous one.
// [Unheard] removes it, and a user or song left without any score is forgotten.
// A score outside -1 to 5, or a NaN id, gives [ErrInvalid].
func (m *Model[U, S]) Rate(user U, song S, score Score) (prev Score, err error) {
	if score < Skipped || score > OnRepeat {
		return Unheard, fmt.Errorf("%w: score %d is not from -1 to 5", ErrInvalid, score)
	}
	if mapkey.IsNaN(user) || mapkey.IsNaN(song) {
		return Unheard, fmt.Errorf("%w: an id is NaN", ErrInvalid)
	}
	st := m.store()
	st.Lock()
	defer st.Unlock()
	replaced, ok := st.Rate(user, song, int8(score))
	if !ok {
		return Unheard, ErrTooLarge
	}
	return Score(replaced), nil
}

// Score returns the user's score for the song.
func (m *Model[U, S]) Score(user U, song S) Score {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	u, knownUser := st.UserKeys.IDs[user]
	s, knownSong := st.SongKeys.IDs[song]
	if !knownUser || !knownSong {
		return Unheard
	}
	return Score(st.Users.Vectors[u].Get(s))
}

// DeleteUser removes all of the user's scores, and reports whether there were any.
// The model then holds neither the user's id nor any link between songs that only
// this user made. It is one write, so other calls wait for a time in proportion to
// the number of those scores.
func (m *Model[U, S]) DeleteUser(user U) bool {
	st := m.store()
	st.Lock()
	defer st.Unlock()
	u, present := st.UserKeys.IDs[user]
	if present {
		st.DeleteUser(u)
	}
	return present
}

// Len returns the number of ratings.
func (m *Model[U, S]) Len() int {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	return st.Ratings
}

// Clear removes all ratings and keeps the settings.
func (m *Model[U, S]) Clear() {
	st := m.store()
	st.Lock()
	defer st.Unlock()
	st.Clear()
}

// Clone returns an independent model with the same settings and ratings.
func (m *Model[U, S]) Clone() *Model[U, S] {
	clone := &Model[U, S]{config: m.config}
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	st.CopyTo(clone.store())
	return clone
}

// All yields the ratings as they were when the loop began, so the loop may
// change the model. To save a model, save these. Rating them again in this order
// gives a model that also breaks ties the same way, unless ratings were removed.
func (m *Model[U, S]) All() iter.Seq[Rating[U, S]] {
	return func(yield func(Rating[U, S]) bool) {
		st := m.store()
		st.RLock()
		users := slices.Clone(st.UserKeys.ByID)
		songs := slices.Clone(st.SongKeys.ByID)
		rows := st.UserRows()
		st.RUnlock()
		for u, e := range matrix.InOrderOfSight(rows, rows.Transpose(len(songs))) {
			if !yield(Rating[U, S]{users[u], songs[e.ID()], Score(e.Score())}) {
				return
			}
		}
	}
}

// Refresh brings all that the model caches up to date, on all cores. Calling it
// is optional: after a bulk load it spares the first recommendations that work.
// Other calls, writes included, go on meanwhile. If ctx ends first, Refresh
// returns its error and the model stays usable.
func (m *Model[U, S]) Refresh(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	st := m.store()
	st.Lock()
	st.DropWeights()
	st.Unlock()
	if m.config.Metric == Normalized {
		st.RLock()
		st.UpdateWeights()
		st.RUnlock()
	}
	if m.config.Basis == Users {
		return nil
	}

	var taken atomic.Uint32 // how many songs the workers have taken
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for ctx.Err() == nil {
				s := taken.Add(1) - 1
				exists := m.refreshSong(s)
				if !exists {
					return
				}
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

// refreshSong returns false if s is past the last song.
func (m *Model[U, S]) refreshSong(s uint32) bool {
	st := m.store()
	st.RLock()
	defer st.RUnlock()
	if int(s) >= len(st.Songs.Vectors) {
		return false
	}
	st.RefreshLinks(m.config.metric(), s, m.config.songNeighbors())
	return true
}

// unstored gives a Model, and a pointer to one, methods that read none of its state.
type unstored struct{}

var errNoStoredForm = textform.Refuse("recommend", "Model", "range over All to save it, and call Rate to load it")

// MarshalText returns an error, so that encoding/json cannot lose the ratings in silence.
func (unstored) MarshalText() ([]byte, error) { return nil, errNoStoredForm }

// UnmarshalText returns the error of MarshalText.
func (unstored) UnmarshalText([]byte) error { return errNoStoredForm }

// String names the type, and shows no ids or scores.
func (unstored) String() string { return "recommend.Model{scores not shown}" }

// LogValue is String for log/slog.
func (u unstored) LogValue() slog.Value { return slog.StringValue(u.String()) }
