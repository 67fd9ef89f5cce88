package recommend

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend/internal/nearest"
	"github.com/marrow/marrow/recommend/internal/store"
)

func TestOppositesGetNoVote(t *testing.T) {
	for _, c := range everyConfig() {
		// All love songs 0 and 1 and skip 2, which only the last user, who skips 0, likes.
		rows := slices.Concat([][]Score{{4}}, slices.Repeat([][]Score{{4, 4, -1}}, 10), [][]Score{{-1, 0, 5}})
		m := build(c, rows...)
		same(t, "picks", []int{1}, songsOf(m.Recommend(0, 10, nil)))
		users, songs := m.Explain(0, 2)
		if len(songs) > 0 || slices.ContainsFunc(users, func(r Reason[int]) bool { return r.Value > 0 }) {
			t.Errorf("%+v: votes %v and %v", c, users, songs)
		}
	}
}

func TestSongThatNobodyLikedIsNeverRecommended(t *testing.T) {
	for _, c := range everyConfig() {
		// Songs 0 and 1 are near each other, as the same users skip them.
		m := build(c, []Score{4}, []Score{-1, -1}, []Score{-1, -1})
		same(t, "picks", nil, m.Recommend(0, 10, nil))
		users, songs := m.Explain(0, 1)
		same(t, "votes", 0, len(users)+len(songs))
	}
}

func TestLinkEndsWithTheScoresThatMadeIt(t *testing.T) {
	const hit, spam, asker, fan = -1, -2, -1, -2
	spammers := []int{-10, -11, -12}
	for name, undo := range map[string]func(m *Model[int, int], spammer int){
		"DeleteUser":    func(m *Model[int, int], spammer int) { m.DeleteUser(spammer) },
		"unliking spam": func(m *Model[int, int], spammer int) { testkit.Must(m.Rate(spammer, spam, Unheard)) },
		"skipping spam": func(m *Model[int, int], spammer int) { testkit.Must(m.Rate(spammer, spam, Skipped)) },
		"unliking hit":  func(m *Model[int, int], spammer int) { testkit.Must(m.Rate(spammer, hit, Unheard)) },
	} {
		for _, metric := range []Metric{Normalized, Plain} {
			m := load(testkit.Ratings(nearest.ExactRatings))
			m.config = Config{Metric: metric, Basis: Songs}
			for user := range 500 { // so many that the hit's cached links outlast a few edits
				testkit.Must(m.Rate(1000+user, hit, Loved))
			}
			testkit.Must(m.Rate(asker, hit, Loved))
			testkit.Must(m.Rate(fan, spam, Loved))
			for _, spammer := range spammers {
				testkit.Must(m.Rate(spammer, hit, OnRepeat))
				testkit.Must(m.Rate(spammer, spam, OnRepeat))
			}
			for _, spammer := range spammers {
				same(t, "before "+name, []int{spam}, songsOf(m.Recommend(asker, 10, nil)))
				undo(m, spammer)
			}
			same(t, "after "+name, nil, m.Recommend(asker, 10, nil))
		}
	}
}

func TestDeletedIDsAreCollected(t *testing.T) {
	var m Model[string, string]
	testkit.Must(m.Rate("stays", "waltz", Loved))
	user, song := strings.Repeat("u", 100), strings.Repeat("s", 100)
	left := []weak.Pointer[byte]{weak.Make(unsafe.StringData(user)), weak.Make(unsafe.StringData(song))}
	testkit.Must(m.Rate(user, "waltz", Loved))
	testkit.Must(m.Rate(user, song, Loved))
	same(t, "picks", 1, len(m.Recommend("stays", 1, nil)))
	m.DeleteUser(user)
	runtime.GC()
	for _, p := range left {
		if p.Value() != nil {
			t.Errorf("the id %c... is still in memory", *p.Value())
		}
	}
	runtime.KeepAlive(&m)
}

// A renumbering rewrites every rating, so their product is the cost.
func TestChurnCostsTheSameAtAnySize(t *testing.T) {
	const toggles = 20_000
	for _, users := range []int{20, 200} {
		m := build(Config{}, slices.Repeat([][]Score{slices.Repeat([]Score{Loved}, 100)}, users)...)
		for range toggles {
			testkit.Must(m.Rate(0, -1, Loved))
			testkit.Must(m.Rate(0, -1, Unheard))
		}
		st := m.store()
		if rewritten := int(st.Epoch) * m.Len() / toggles; rewritten > 16 || len(st.Songs.Vectors) > 300+m.Len()/16 {
			t.Errorf("%d users: %d ratings rewritten for each like, and %d ids in use", users, rewritten, len(st.Songs.Vectors))
		}
	}
}

func TestOutlierHasNoVote(t *testing.T) {
	const bot, songs = -1, 5000
	for _, c := range everyConfig() {
		// Users 0 and 1 share song 0. The rest only make small accounts typical.
		m := build(c, slices.Concat([][]Score{{5}, {5, 4}}, slices.Repeat([][]Score{{0, 0, 3}}, 20))...)
		for song := range songs {
			if song != 1 {
				testkit.Must(m.Rate(bot, song, Loved))
			}
		}
		same(t, "another's picks", []int{1}, songsOf(m.Recommend(0, math.MaxInt, nil)))
		same(t, "the outlier's picks", []int{1}, songsOf(m.Recommend(bot, math.MaxInt, nil)))
		same(t, "similar songs", songs-1, len(m.SimilarSongs(0, math.MaxInt)))
	}
}

func TestLargeAccountsVoteWhereTheyAreTypical(t *testing.T) {
	row := slices.Repeat([]Score{Loved}, 4000)
	m := build(Config{Basis: Users}, row[:3999], row)
	same(t, "picks", []int{3999}, songsOf(m.Recommend(0, 10, nil)))
}

// The writer waits for the lock when the count begins, so it gets in at the first yield.
func TestWritersGetInDuringARecommendation(t *testing.T) {
	hold := store.MaxHold
	store.MaxHold = 0
	t.Cleanup(func() { store.MaxHold = hold })
	for name, c := range map[string]struct {
		write   func(st *store.Store[int, int])
		restart bool
	}{
		"a new song":  {func(st *store.Store[int, int]) { st.Rate(1, 9, int8(Loved)) }, false},
		"a lost song": {func(st *store.Store[int, int]) { st.Rate(0, 3, 0) }, false},
		"a lost user": {func(st *store.Store[int, int]) { st.DeleteUser(0) }, true},
		"Clear":       {func(st *store.Store[int, int]) { st.Clear() }, true},
	} {
		st := build(Config{}, []Score{5, 5, 0, 5}, []Score{5, 5, 5}).store()
		st.Read(func(lease *store.Lease) bool {
			go func() {
				st.Lock()
				defer st.Unlock()
				c.write(st)
			}()
			for st.TryRLock() {
				st.RUnlock()
				runtime.Gosched()
			}
			edits := st.Edits
			e := election{index: &st.Index, watched: noSong}
			same(t, "starting again after "+name, c.restart, !e.count(lease))
			same(t, "whether the writer got in", true, st.Edits > edits)
			return true
		})
	}
}

func TestSongThatNobodyLikedDoesNotScaleTheVotes(t *testing.T) {
	// Song 2 is near both of the user's songs, and song 3 only near one.
	m := build(Config{}, []Score{4, 4}, []Score{-1, -1, -1}, []Score{4, 0, 0, 1}, []Score{0, 0, 0, 5})
	users, songs := m.Explain(0, 3)
	same(t, "each kind's share", [2]float64{1, 1}, [2]float64{total(users, nil), total(nil, songs)})
}
