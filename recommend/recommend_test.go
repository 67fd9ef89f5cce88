package recommend

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend/internal/nearest"
)

// build rates a table with a row for each user and a column for each song.
func build(c Config, rows ...[]Score) *Model[int, int] {
	m := testkit.Must(New[int, int](c))
	for user, row := range rows {
		for song, score := range row {
			testkit.Must(m.Rate(user, song, score))
		}
	}
	return m
}

func load(ratings []testkit.Rating) *Model[int, int] {
	m := new(Model[int, int])
	for _, r := range ratings {
		testkit.Must(m.Rate(int(r.User), int(r.Song), Score(r.Score)))
	}
	return m
}

func everyConfig() (all []Config) {
	for _, metric := range []Metric{Normalized, Plain} {
		for _, basis := range []Basis{Both, Users, Songs} {
			all = append(all, Config{Metric: metric, Basis: basis})
		}
	}
	return all
}

func songsOf(picks []Pick[int]) (songs []int) {
	for _, p := range picks {
		songs = append(songs, p.Song)
	}
	return songs
}

func TestBadArguments(t *testing.T) {
	for _, c := range []Config{{Metric: 2}, {Metric: -1}, {Basis: 3}, {Basis: -1}, {UserNeighbors: -1}, {SongNeighbors: -1}} {
		if _, err := New[int, int](c); !errors.Is(err, ErrInvalid) {
			t.Errorf("New(%+v): %v", c, err)
		}
	}
	var m Model[float64, int]
	for _, r := range []Rating[float64, int]{{1, 1, -2}, {1, 1, 6}, {math.NaN(), 1, Loved}} {
		if _, err := m.Rate(r.User, r.Song, r.Score); !errors.Is(err, ErrInvalid) || m.Len() != 0 {
			t.Errorf("Rate(%v): %v", r, err)
		}
	}
}

func TestTwinsAndStrangers(t *testing.T) {
	for _, c := range everyConfig() {
		m := build(c, []Score{5, 3, 1}, []Score{5, 3, 1}, []Score{5, 3, 0, 2}, []Score{0, 0, 0, 0, 4})
		near := m.SimilarUsers(0, math.MaxInt)
		if len(near) != 2 || near[0] != (Neighbor[int]{1, 0}) || near[1].ID != 2 {
			t.Errorf("%+v: neighbours %v", c, near)
		}
		if d, ok := m.UserDistance(0, 3); !ok || d <= near[1].Distance {
			t.Errorf("%+v: a stranger is at %v", c, d)
		}
		if picks := m.Recommend(0, 10, nil); len(picks) != 1 || picks[0].Song != 3 || math.IsInf(picks[0].Value, 0) {
			t.Errorf("%+v: picks %v", c, picks)
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	for _, c := range everyConfig() {
		m := build(c, []Score{5, 3}, []Score{4, 4, 2})
		same(t, "a user without ratings", nil, m.Recommend(7, 10, nil))
		same(t, "before", []int{2}, songsOf(m.Recommend(0, 10, nil)))
		testkit.Must(m.Rate(0, 2, Skipped))
		same(t, "all songs known", nil, m.Recommend(0, 10, nil))
	}
}

func TestSkipCountsAgainstSimilarSongs(t *testing.T) {
	for _, c := range everyConfig() {
		// Songs 1 and 2 go together, as do 3 and 4.
		m := build(c, []Score{5}, []Score{5, 2, 2}, []Score{5, 0, 0, 2, 2})
		same(t, "at a tie", []int{1, 2, 3, 4}, songsOf(m.Recommend(0, 10, nil)))
		testkit.Must(m.Rate(0, 1, Skipped))
		same(t, "after the skip", []int{3, 4, 2}, songsOf(m.Recommend(0, 10, nil)))
	}
}

func TestCallbacksMayUseTheModel(t *testing.T) {
	m := build(Config{}, []Score{5}, []Score{5, 4, 3})
	picks := m.Recommend(0, 5, func(song int) bool { return testkit.Must(m.Rate(9, song, Saved)) == Unheard && song == 1 })
	same(t, "picks", []int{2}, songsOf(picks))
	for r := range m.All() {
		testkit.Must(m.Rate(r.User, r.Song, Unheard))
	}
	same(t, "Len", 0, m.Len())
}

func TestReloadKeepsTheOrderOfSight(t *testing.T) {
	m := load(testkit.Shuffled(testkit.Ratings(2000)))
	var again Model[int, int]
	for r := range m.All() {
		testkit.Must(again.Rate(r.User, r.Song, r.Score))
	}
	same(t, "users", m.store().UserKeys.ByID, again.store().UserKeys.ByID)
	same(t, "songs", m.store().SongKeys.ByID, again.store().SongKeys.ByID)
}

func TestLagIsBounded(t *testing.T) {
	ratings := testkit.Ratings(2 * nearest.ExactRatings)
	m, r := load(ratings), testkit.Rand(1)
	edit := func(n int) {
		for want := m.store().Edits + uint64(n); m.store().Edits < want; {
			testkit.Must(m.Rate(r.IntN(200), r.IntN(2000), Score(1+r.IntN(5))))
		}
	}
	first := m.Recommend(0, 10, nil)[0].Song

	testkit.Must(m.Rate(0, first, Loved))
	testkit.Must(m.Rate(-1, first, Loved))
	if slices.Contains(songsOf(m.Recommend(0, 10, nil)), first) || len(m.Recommend(-1, 10, nil)) != 10 {
		t.Error("a new rating does not count at once")
	}
	for _, n := range m.SimilarUsers(0, 10) {
		d, _ := m.UserDistance(0, n.ID)
		same(t, "a neighbour's distance", d, n.Distance)
	}

	edit(m.Len()/100 + 5)
	same(t, "past the bound", m.Clone().Recommend(0, 50, nil), m.Recommend(0, 50, nil))

	edit(20)
	if err := m.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	same(t, "after Refresh", m.Clone().Recommend(0, 50, nil), m.Recommend(0, 50, nil))
}

func TestForgottenSongIsNotRecommended(t *testing.T) {
	m := load(testkit.Ratings(2 * nearest.ExactRatings))
	for user := range 100 { // enough listeners for the neighbours of song -1 to be cached
		testkit.Must(m.Rate(user, -1, Loved))
	}
	testkit.Must(m.Rate(-1, -1, Loved))
	for user := range 30 {
		testkit.Must(m.Rate(user, -2, Loved))
	}
	for _, want := range []bool{true, false} {
		same(t, "recommended", want, slices.Contains(songsOf(m.Recommend(-1, math.MaxInt, nil)), -2))
		for user := range 30 {
			testkit.Must(m.Rate(user, -2, Unheard))
		}
	}
}

func TestOnlyTheStrongestSongsOfAVeryActiveUserVote(t *testing.T) {
	m := testkit.Must(New[int, int](Config{Basis: Songs, SongNeighbors: math.MaxInt}))
	for song := range maxVotingSongs + 2 {
		testkit.Must(m.Rate(0, song, Loved))
	}
	for song, score := range []Score{Finished, Skipped, Loved} {
		testkit.Must(m.Rate(0, song, score))
		testkit.Must(m.Rate(1, song, Loved))
	}
	testkit.Must(m.Rate(1, -1, Loved))
	if _, songs := m.Explain(0, -1); len(songs) != 2 || songs[0].ID != 2 || songs[1].ID != 1 || songs[1].Value >= 0 {
		t.Errorf("voters: %v", songs)
	}
}

func TestRefreshStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := load(testkit.Ratings(1000)).Refresh(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Refresh: %v", err)
	}
}

func TestConcurrentUse(t *testing.T) {
	m := load(testkit.Ratings(nearest.ExactRatings + 1000))
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range 15 {
				user := 15*worker + i
				for _, p := range m.Recommend(user, 3, nil) {
					if testkit.Must(m.Rate(user, p.Song, Saved)) != Unheard {
						t.Errorf("user %d was recommended a song they had scored", user)
					}
				}
				m.SimilarUsers(user, 5)
				m.DeleteUser(100 + user)
			}
			if err := m.Refresh(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if err := check(m); err != nil {
		t.Error(err)
	}
	m.Clear()
	same(t, "after Clear", nil, m.Recommend(0, 3, nil))
}

func TestSkipThatRefusesNearlyEverything(t *testing.T) {
	m := load(testkit.Ratings(2000))
	all := m.Recommend(0, math.MaxInt, nil)
	want := []Pick[int]{all[3], all[len(all)-1]}
	asked := 0
	same(t, "picks", want, m.Recommend(0, 3, func(song int) bool {
		asked++
		return !slices.Contains(songsOf(want), song)
	}))
	same(t, "calls of skip", len(all), asked)
}

func TestPrintingAndJSON(t *testing.T) {
	m := build(Config{}, []Score{5})
	testkit.PrintsAs(t, m, "recommend.Model{scores not shown}")
	testkit.RefusesJSON(t, m)
	testkit.CopyIsReported[Model[int, int]](t)
}

func TestNewScoresChangeAUsersLengthAtOnce(t *testing.T) {
	m := load(testkit.Ratings(2 * nearest.ExactRatings))
	m.Recommend(0, 1, nil)
	for song := range 40 {
		testkit.Must(m.Rate(0, 50+song, OnRepeat))
	}
	users, _ := m.Explain(0, m.Recommend(0, 1, nil)[0].Song)
	for _, voter := range users {
		if d, _ := m.UserDistance(0, voter.ID); math.Abs(d-voter.Distance) > 0.005 {
			t.Errorf("user %d votes from %v, but is at %v", voter.ID, voter.Distance, d)
		}
	}
}

func TestCachesDoNotOutliveARenumbering(t *testing.T) {
	m := build(Config{}, []Score{Loved})
	for _, r := range testkit.Ratings(nearest.ExactRatings + 1000) {
		testkit.Must(m.Rate(int(r.User), 1+int(r.Song), Score(r.Score)))
	}
	toggle := func(m *Model[int, int]) { // uses up song 0's id, which at first is the lowest
		testkit.Must(m.Rate(0, 0, Unheard))
		testkit.Must(m.Rate(0, 0, Loved))
	}
	ahead := m.Clone()
	for toggle(ahead); ahead.store().Epoch == 0; toggle(ahead) {
		toggle(m)
	}
	m.Recommend(1, 10, nil)
	toggle(m)
	same(t, "picks", ahead.Recommend(1, 10, nil), m.Recommend(1, 10, nil))
}
