package factors

import (
	"bytes"
	"runtime"
	"testing"
	"weak"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/store"
)

// renumber uses up ids until the model gives out new ones.
func renumber(m *model) {
	st := store.Of[int, int](m)
	for epoch := st.Epoch; st.Epoch == epoch; {
		rate(m, -1, recommend.Loved, -1)
		m.DeleteUser(-1)
	}
}

// moveSong takes song 0 from all its listeners, and gives it as many in genre 1. If forget
// is true it is without listeners in between.
func moveSong(m *model, forget bool) {
	var listeners []int
	for each := range m.All() {
		if each.Song == 0 {
			listeners = append(listeners, each.User)
		}
	}
	for _, user := range listeners {
		if !forget {
			rate(m, 100+user, recommend.Loved, 0)
		}
		rate(m, user, recommend.Unheard, 0)
	}
	for _, user := range listeners {
		rate(m, 100+user, recommend.Loved, 0)
	}
}

func TestSongFollowsItsListeners(t *testing.T) {
	for name, change := range map[string]func(t *testing.T, m *model) *Recommender[int, int]{
		"forgotten and scored again": func(t *testing.T, m *model) *Recommender[int, int] {
			r := train(t, m, small)
			moveSong(m, true)
			return r
		},
		"moved and renumbered": func(t *testing.T, m *model) *Recommender[int, int] {
			r := train(t, m, small)
			moveSong(m, false)
			r.Recommend(0, 1, nil)
			renumber(m)
			return r
		},
		"moved during training": func(t *testing.T, m *model) *Recommender[int, int] {
			return testkit.Must(TrainWith(t.Context(), m, small, func(done, _ int) {
				if done == 1 {
					moveSong(m, false)
				}
			}))
		},
		"moved and saved": func(t *testing.T, m *model) *Recommender[int, int] {
			r := train(t, m, small)
			moveSong(m, false)
			return testkit.Must(Load(m, bytes.NewReader(saved(r))))
		},
		"moved, cleared and filled again": func(t *testing.T, m *model) *Recommender[int, int] {
			r := train(t, m, small)
			moveSong(m, false)
			ratings := m.Clone()
			m.Clear()
			r.Recommend(0, 1, nil)
			for each := range ratings.All() {
				rate(m, each.User, each.Score, each.Song)
			}
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := genres(20)
			r := change(t, m)
			rate(m, 900, recommend.Loved, 1, 2, 3)
			rate(m, 901, recommend.Loved, 101, 102, 103)
			if before, now := values(r, 900)[0], values(r, 901)[0]; now < 0.2 || before > now/4 {
				t.Errorf("the song is worth %v in its old genre, and %v in its new one", before, now)
			}
		})
	}
}

func TestReturningUserStartsAfresh(t *testing.T) {
	m := genres(20)
	r := train(t, m, small)
	m.DeleteUser(0)
	rate(m, 0, recommend.Loved, 101, 102, 103, 104, 105, 150) // as many scores, in another genre
	if before, now := values(r, 1)[150], values(r, 101)[150]; before > 0 || now == 0 {
		t.Errorf("their new song is worth %v in their old genre, and %v in their new one", before, now)
	}
}

// Solving for users and songs by turns, against the same Gram matrices, spoils both.
func TestTrainedUserKeepsTheirVector(t *testing.T) {
	m := genres(20)
	r := train(t, m, small)
	want := r.users.byID[0].Vector
	rate(m, 0, recommend.Loved, 50, 51, 52)
	r.Recommend(1, 1, nil)
	same(t, "vector", want, r.users.byID[0].Vector)
}

func TestDeletedUserIsNeitherNamedNorSaved(t *testing.T) {
	const user, ownSong = 50, 60
	m := genres(5)
	rate(m, user, recommend.Loved, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ownSong)
	r := train(t, m, small)
	pick := r.Recommend(0, 1, nil)[0].Song
	named := func() bool {
		users, _ := r.Explain(0, pick)
		for _, reason := range users {
			if reason.ID == user {
				return true
			}
		}
		return false
	}
	userPrint, _ := fingerprint.Of(user)
	songPrint, _ := fingerprint.Of(ownSong)
	data := saved(r)
	vector := data[bytes.Index(data, userPrint[:])+fingerprint.Size:][:4*small.Factors]
	same(t, "named before", true, named())

	m.DeleteUser(user)
	same(t, "named", false, named())
	for _, trace := range [][]byte{userPrint[:], songPrint[:], vector} {
		same(t, "saved", false, bytes.Contains(saved(r), trace))
	}
	rate(m, user, recommend.Loved, 100)
	same(t, "the old vector is saved once the id is back", false, bytes.Contains(saved(r), vector))
}

func TestDeletedPointerIsCollected(t *testing.T) {
	var m recommend.Model[*[100]byte, int]
	user := new([100]byte)
	left := weak.Make(user)
	testkit.Must(m.Rate(user, 1, recommend.Loved))
	r := testkit.Must(Train(t.Context(), &m, small))
	m.DeleteUser(user)
	runtime.GC()
	same(t, "the id is in memory", false, left.Value() != nil)
	runtime.KeepAlive(r)
}
