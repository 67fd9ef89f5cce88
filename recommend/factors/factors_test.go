package factors

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"
	"weak"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/als"
	"github.com/marrow/marrow/recommend/internal/linalg"
)

type model = recommend.Model[int, int]

var small = Config{Factors: 20}

func rate(m *model, user int, score recommend.Score, songs ...int) {
	for _, song := range songs {
		testkit.Must(m.Rate(user, song, score))
	}
}

// genres has users and songs numbered 100g + i, for three genres g that share nothing.
// Each user likes half of a genre's 12 songs.
func genres(users int) *model {
	m, r := new(model), testkit.Rand(1)
	for genre := range 3 {
		for user := range users {
			for _, song := range r.Perm(12)[:6] {
				rate(m, 100*genre+user, recommend.Score(1+r.IntN(5)), 100*genre+song)
			}
		}
	}
	return m
}

func load(ratings []testkit.Rating) *model {
	m := new(model)
	for _, r := range ratings {
		rate(m, int(r.User), recommend.Score(r.Score), int(r.Song))
	}
	return m
}

func train(t testing.TB, m *model, c Config) *Recommender[int, int] {
	return testkit.Must(Train(t.Context(), m, c))
}

func values(r *Recommender[int, int], user int) map[int]float64 {
	bySong := map[int]float64{}
	for _, p := range r.Recommend(user, math.MaxInt, nil) {
		bySong[p.Song] = p.Value
	}
	return bySong
}

func same[T any](t rapid.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-5), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantGenre(t *testing.T, r *Recommender[int, int], user, genre int) {
	t.Helper()
	picks := r.Recommend(user, math.MaxInt, nil)
	if len(picks) == 0 || slices.ContainsFunc(picks, func(p recommend.Pick[int]) bool { return p.Song/100 != genre }) {
		t.Errorf("user %d of genre %d gets %v", user, genre, picks)
	}
}

func TestUnrelatedSongsAreNotPicked(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, users := range []int{3, 10, 60} {
			for _, c := range []Config{{}, small} {
				r := train(t, genres(users), c)
				for genre := range 3 {
					wantGenre(t, r, 100*genre+1, genre)
				}
			}
		}
	})
}

// The loss in als/weights.go is least where its gradient is 0. It is worked out here
// over the dense table and from the formulas alone.
func TestTrainingMinimisesTheLoss(t *testing.T) {
	m := genres(5)
	rate(m, 0, recommend.Skipped, 100, 101, 200)
	r := train(t, m, Config{Factors: 6, Rounds: 300})
	userLens, songLens := map[int]float64{}, map[int]float64{}
	for each := range m.All() {
		userLens[each.User]++
		songLens[each.Song]++
	}
	raw := func(s recommend.Score) float64 { return max(-0.25, math.Cbrt(float64(s))) }
	n, gU, gI, meanSquare := float64(m.Len()), 1.0, 1.0, 0.0
	for each := range m.All() {
		gU *= math.Pow(userLens[each.User], 1/n)
		gI *= math.Pow(songLens[each.Song], 1/n)
		meanSquare += raw(each.Score) * raw(each.Score) / n
	}
	c := (1 + 0.5*n/1000) * (1 + 2*math.Sqrt(n/gI/gU))

	gradients := map[[3]int]float64{} // by side, key and factor
	for user, nU := range userLens {
		for song, nI := range songLens {
			x, y := r.users.byID[r.model.UserKeys.IDs[user]].Vector, r.songs.byID[r.model.SongKeys.IDs[song]].Vector
			weight, miss := math.Pow(nI/gI, 0.25), -raw(m.Score(user, song))/math.Sqrt(meanSquare)
			if miss != 0 {
				weight += 2 * math.Sqrt(n/gI/nU)
			}
			for i := range x {
				miss += float64(x[i] * y[i])
			}
			for i := range x {
				gradients[[3]int{0, user, i}] += weight*miss*float64(y[i]) + c*math.Sqrt(gU)*float64(x[i])/float64(len(songLens))
				gradients[[3]int{1, song, i}] += weight*miss*float64(x[i]) + c*math.Sqrt(nI)*float64(y[i])/float64(len(userLens))
			}
		}
	}
	for where, gradient := range gradients {
		if !(math.Abs(gradient) < 0.002) {
			t.Fatalf("the gradient at %v is %v", where, gradient)
		}
	}
	wantGenre(t, r, 201, 2) // so the vectors are not all 0
}

func TestNewScoresUsersAndSongsCountAtOnce(t *testing.T) {
	m := genres(20)
	r := train(t, m, small)
	same(t, "Changed", 0, r.Changed())
	same(t, "a user without ratings", nil, r.Recommend(900, 10, nil))
	rate(m, 900, recommend.Loved, 101, 102)
	wantGenre(t, r, 900, 1)

	for _, fan := range []int{100, 101, 102, 900} {
		rate(m, fan, recommend.OnRepeat, 150)
	}
	_, songs := r.Explain(103, 150)
	if len(songs) == 0 || songs[0].Value <= 0 || values(r, 103)[150] == 0 || values(r, 3)[150] != 0 {
		t.Errorf("the new song's reasons are %v, and the picks %v and %v", songs, values(r, 103), values(r, 3))
	}
	rate(m, 901, recommend.Loved, 150) // a new user who knows only the new song
	wantGenre(t, r, 901, 1)
	same(t, "Changed", 7.0/360, r.Changed())

	rate(m, 902, recommend.Loved, 201, 250) // a new song that only a new user knows
	if _, songs := r.Explain(200, 250); len(songs) == 0 || songs[0].Value <= 0 {
		t.Errorf("reasons: %v", songs)
	}
}

func TestNewSongCountsHoweverManyWritesFollow(t *testing.T) {
	for _, writes := range []int{0, 255, 256, 257, 600} {
		m := genres(20)
		r := train(t, m, small)
		rate(m, 100, recommend.Loved, 150)
		for i := range writes {
			rate(m, 900, recommend.Score(1+i%2), 900)
		}
		if _, songs := r.Explain(101, 150); len(songs) == 0 {
			t.Errorf("after %d writes the song has no vector", writes)
		}
	}
}

func TestSkipCountsAgainst(t *testing.T) {
	m := new(model)
	for user := range 20 { // all like song 0, and either 1 and 2, or 3 and 4
		rate(m, user, recommend.Loved, 0, 1+user%2*2, 2+user%2*2)
	}
	r := train(t, m, small)
	rate(m, 99, recommend.Loved, 0)
	before := values(r, 99)
	rate(m, 99, recommend.Skipped, 1)
	if after := values(r, 99); after[2] >= before[2] || after[2] >= after[4] || after[1] != 0 {
		t.Errorf("before %v, and after %v", before, after)
	}
}

func TestSongThatNobodyLikedIsNeverPicked(t *testing.T) {
	m := genres(20)
	for user := range 20 {
		rate(m, user, recommend.Skipped, 50, 51)
	}
	r := train(t, m, small)
	rate(m, 900, recommend.Skipped, 0, 1, 2, 50) // so song 51 is what suits them best
	same(t, "its value", 0, values(r, 900)[51])
	rate(m, 901, recommend.Finished, 51)
	same(t, "picked once it is liked", true, values(r, 900)[51] > 0)
}

// A song's share is what the pick would be worth if all other targets were 0.
func TestSharesOfOwnSongs(t *testing.T) {
	m := genres(20)
	r := train(t, m, small)
	rate(m, 0, recommend.Loved, 100) // which has nothing to do with the pick
	pick := r.Recommend(0, 1, nil)[0].Song
	_, songs := r.Explain(0, pick)
	same(t, "reasons", 7, len(songs))
	for _, reason := range songs {
		var solver linalg.Solver
		e, ids := &solver.Equations[0], r.model.SongKeys.IDs
		for i, rating := range r.userEquation(e, r.model.UserKeys.IDs[0], askerRidge) {
			if rating.ID() != ids[reason.ID] {
				e.Terms[i].Target = 0
			}
		}
		want := linalg.Dot(solver.FromZero(r.trained.SongGram, 40), r.songs.byID[ids[pick]].Vector)
		if math.Abs(reason.Value-float64(want)) > 1e-3 {
			t.Errorf("%+v: want the value %v", reason, want)
		}
	}
}

func TestDeletedSpammerLosesItsHold(t *testing.T) {
	var m recommend.Model[string, int]
	for each := range genres(5).All() {
		testkit.Must(m.Rate(string(rune(each.User)), each.Song, each.Score))
	}
	spammer := strings.Repeat("s", 100)
	left := weak.Make(unsafe.StringData(spammer))
	for _, song := range []int{0, 1, 2, 3, 4, 5, 999} {
		testkit.Must(m.Rate(spammer, song, recommend.OnRepeat))
	}
	testkit.Must(m.Rate(string(rune(200)), 999, recommend.Finished))
	r := testkit.Must(Train(t.Context(), &m, small))
	spam := func() []recommend.Pick[int] {
		return r.Recommend("\x00", 1, func(song int) bool { return song != 999 })
	}
	before := spam()[0].Value
	m.DeleteUser(spammer)
	if after := spam(); len(after) > 0 && after[0].Value > before/5 {
		t.Errorf("the value %v only falls to %v", before, after[0].Value)
	}
	runtime.GC()
	same(t, "the id is in memory", false, left.Value() != nil)
	runtime.KeepAlive(r)
}

func TestOutlierTeachesNothing(t *testing.T) {
	m := genres(20)
	want := saved(train(t, m, small))
	for song := range 3500 {
		rate(m, -1, recommend.Loved, 1+song*2)
	}
	r := train(t, m, small)
	const headerEnd = 5 + 12 + 16
	same(t, "vectors", string(want[headerEnd:len(want)-4]), string(saved(r)[headerEnd:len(want)-4]))
	wantGenre(t, r, 0, 0)
	if len(r.Recommend(-1, 5, nil)) != 5 {
		t.Error("the outlier gets no picks")
	}
}

// Whatever is written, picks are eligible, ranked, explained, and the start of the whole ranking.
func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		m := new(model)
		r := testkit.Must(Train(context.Background(), m, small))
		id := rapid.IntRange(0, 9)
		t.Repeat(map[string]func(*rapid.T){
			"rate": func(t *rapid.T) {
				random := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
				for range rapid.IntRange(1, 20).Draw(t, "n") {
					rate(m, random.IntN(10), recommend.Score(random.IntN(7)-1), random.IntN(15))
				}
			},
			"delete": func(t *rapid.T) { m.DeleteUser(id.Draw(t, "user")) },
			"churn": func(*rapid.T) { // uses up ids until the model renumbers
				for range 50 {
					rate(m, -1, recommend.Loved, -1)
					m.DeleteUser(-1)
				}
			},
			"train": func(*rapid.T) { r = testkit.Must(Train(context.Background(), m, Config{Factors: 5, Rounds: 2})) },
			"recommend": func(t *rapid.T) {
				user, liked := id.Draw(t, "user"), map[int]bool{}
				for each := range m.All() {
					liked[each.Song] = liked[each.Song] || each.Score > 0
				}
				all := r.Recommend(user, math.MaxInt, nil)
				for i, p := range all {
					if !liked[p.Song] || m.Score(user, p.Song) != 0 || !(p.Value > 0) || p.Value > all[max(0, i-1)].Value {
						t.Fatalf("pick %d of %v", i, all)
					}
					users, songs := r.Explain(user, p.Song)
					for _, reason := range slices.Concat(users, songs) {
						p.Value -= reason.Value
					}
					same(t, "what the reasons leave", 0, p.Value)
				}
				same(t, "the first two", all[:min(2, len(all))], r.Recommend(user, 2, nil))
				all = slices.DeleteFunc(all, func(p recommend.Pick[int]) bool { return p.Song%2 == 0 })
				same(t, "with skip", all, r.Recommend(user, 99, func(song int) bool { return song%2 == 0 }))
			},
		})
	})
}

func TestShortListsAreTheStartOfTheRanking(t *testing.T) {
	// With few factors |x||y| is a close bound, and in small accounts few songs get a vote.
	m, random := new(model), testkit.Rand(1)
	for user := range 1000 {
		rate(m, user, recommend.Loved, random.IntN(600), random.IntN(600), random.IntN(600))
	}
	r := train(t, m, Config{Factors: 2, Rounds: 3})
	for user := range 30 {
		all := r.Recommend(user, math.MaxInt, nil)
		same(t, "picks", all[:min(5, len(all))], r.Recommend(user, 5, nil))
	}
}

func TestVectorsFollowTheirIDsThroughRenumbering(t *testing.T) {
	m := new(model)
	rate(m, -1, recommend.Loved, -1) // takes the first ids, so that all others move
	for each := range genres(20).All() {
		rate(m, each.User, each.Score, each.Song)
	}
	r := train(t, m, small)
	want := values(r, 105)
	for range 300 {
		m.DeleteUser(-1)
		rate(m, -1, recommend.Loved, -1)
	}
	same(t, "renumbered", true, r.model.Epoch > 0)
	same(t, "values", want, values(r, 105))
	m.Clear()
	same(t, "after Clear", nil, r.Recommend(105, 10, nil))
}

func TestSameVectorsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	m := load(testkit.Ratings(4000))
	var all []string
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		all = append(all, string(saved(train(t, m, Config{Factors: 32, Rounds: 2}))))
	}
	same(t, "different results", 1, len(slices.Compact(all)))
}

func TestProgressAndContext(t *testing.T) {
	m := genres(5)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls [][2]int
	_, err := TrainWith(ctx, m, small, func(done, rounds int) {
		rate(m, 900, recommend.Loved, done) // would never return if training held the lock
		calls = append(calls, [2]int{done, rounds})
		if done == 2 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
	same(t, "calls", [][2]int{{1, 15}, {2, 15}}, calls)
}

func TestBadArguments(t *testing.T) {
	m := load(testkit.Ratings(2000))
	for _, c := range []Config{{Factors: -1}, {Factors: als.MaxFactors + 1}, {Rounds: -1}} {
		if _, err := Train(t.Context(), m, c); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	testkit.LimitMemory(t, 1<<20)
	if _, err := Train(t.Context(), m, Config{Factors: als.MaxFactors}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the memory limit: %v", err)
	}
}

func TestConcurrentUse(t *testing.T) {
	m := genres(20)
	r := train(t, m, small)
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for i := range 300 {
				user := 1000 + worker
				rate(m, user, recommend.Loved, i%12, 1000+i)
				for _, p := range r.Recommend(user, 3, nil) {
					r.Explain(user, p.Song)
					if m.Score(user, p.Song) != recommend.Unheard {
						t.Errorf("user %d was recommended a song they had scored", user)
					}
				}
				m.DeleteUser(user)
			}
			saved(train(t, m, small))
		})
	}
	wg.Wait()
	wantGenre(t, r, 100, 1)
}

func TestPrintingAndJSON(t *testing.T) {
	r := train(t, genres(20), small)
	testkit.PrintsAs(t, r, "factors.Recommender{60 users, 36 songs}")
	testkit.RefusesJSON(t, r)
	testkit.CopyIsReported[Recommender[int, int]](t)
}
