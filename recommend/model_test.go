package recommend

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend/internal/matrix"
	"github.com/marrow/marrow/recommend/internal/store"
)

// textbook follows the package doc's formulas over a dense table.
type textbook struct {
	Config
	scores       map[[2]int]Score // by user and song
	users, songs []int            // in order of first sight
}

func (b *textbook) rate(user, song int, score Score) {
	b.scores[[2]int{user, song}] = score
	maps.DeleteFunc(b.scores, func(_ [2]int, s Score) bool { return s == Unheard })
	update := func(seen []int, id, axis int) []int {
		if !slices.Contains(seen, id) {
			seen = append(seen, id)
		}
		for pair := range b.scores {
			if pair[axis] == id {
				return seen
			}
		}
		return slices.DeleteFunc(seen, func(x int) bool { return x == id })
	}
	b.users, b.songs = update(b.users, user, 0), update(b.songs, song, 1)
}

func (b *textbook) score(user, song int) float64 { return float64(b.scores[[2]int{user, song}]) }

func (b *textbook) unit(x []float64) []float64 {
	if b.Metric == Normalized {
		length := euclid(x, make([]float64, len(x)))
		for i := range x {
			x[i] /= length
		}
	}
	return x
}

func (b *textbook) user(user int) (x []float64) {
	for _, song := range b.songs {
		df := 0.0
		for _, other := range b.users {
			df += math.Min(1, math.Abs(b.score(other, song)))
		}
		x = append(x, b.score(user, song))
		if b.Metric == Normalized {
			x[len(x)-1] *= math.Log(float64(len(b.users)+1) / df)
		}
	}
	return b.unit(x)
}

func (b *textbook) song(song int) (x []float64) {
	for _, user := range b.users {
		x = append(x, b.score(user, song))
	}
	return b.unit(x)
}

func euclid(x, y []float64) (d float64) {
	for i := range x {
		d = math.Hypot(d, x[i]-y[i])
	}
	return d
}

func roughly(a, b float64) int {
	if math.Abs(a-b) < 1e-10 {
		return 0
	}
	return cmp.Compare(a, b)
}

func sharing(x, y []float64) bool {
	for i := range x {
		if x[i]*y[i] != 0 {
			return true
		}
	}
	return false
}

func alike(x, y []float64) bool {
	var dot float64
	for i := range x {
		dot += x[i] * y[i]
	}
	return roughly(dot, 0) > 0
}

func nearestOf(id int, all []int, vector func(int) []float64, k int, admit func(x, y []float64) bool) (near []Neighbor[int]) {
	x := vector(id)
	for _, other := range all {
		if y := vector(other); admit(x, y) && other != id && slices.Contains(all, id) {
			near = append(near, Neighbor[int]{other, euclid(x, y)})
		}
	}
	slices.SortStableFunc(near, func(a, b Neighbor[int]) int { return roughly(a.Distance, b.Distance) })
	return near[:min(k, len(near))]
}

// blend adds one kind of vote to values.
func (b *textbook) blend(values, votes map[int]float64, user int) {
	maps.DeleteFunc(votes, func(song int, v float64) bool {
		liked := slices.ContainsFunc(b.users, func(other int) bool { return b.score(other, song) > 0 })
		return !liked || b.score(user, song) != 0 || roughly(v, 0) == 0
	})
	scale := 1.0
	if totals := slices.Collect(maps.Values(votes)); b.Basis == Both && len(totals) > 0 {
		scale = slices.Max(totals)
		if scale < 0 {
			scale = -slices.Min(totals)
		}
	}
	for song, v := range votes {
		values[song] += v / scale
	}
}

func (b *textbook) recommend(user int) (picks []Pick[int]) {
	values, byUsers, bySongs := map[int]float64{}, map[int]float64{}, map[int]float64{}
	for _, song := range b.songs {
		for _, n := range nearestOf(song, b.songs, b.song, b.SongNeighbors, alike) {
			bySongs[n.ID] += b.score(user, song) / (1 + n.Distance)
		}
	}
	for _, n := range nearestOf(user, b.users, b.user, b.UserNeighbors, alike) {
		weight := 1 / (1 + n.Distance)
		if b.Metric == Normalized {
			weight = math.Pow(max(0, 1-n.Distance*n.Distance/2), 2)
		}
		for _, song := range b.songs {
			byUsers[song] += weight * b.score(n.ID, song)
		}
	}
	if b.Basis != Songs {
		b.blend(values, byUsers, user)
	}
	if b.Basis != Users {
		b.blend(values, bySongs, user)
	}
	for _, song := range b.songs {
		if roughly(values[song], 0) > 0 {
			picks = append(picks, Pick[int]{song, values[song]})
		}
	}
	slices.SortStableFunc(picks, func(a, b Pick[int]) int { return roughly(b.Value, a.Value) })
	return picks
}

// checkSide names the first fact on which a side disagrees with itself, its keys or the other.
func checkSide[T comparable](side, opposite *matrix.Side, keys store.Keys[T], ratings int) error {
	live := 0
	for id, v := range side.Vectors {
		entries, square, likes := slices.Collect(v.All()), 0.0, int32(0)
		for _, e := range entries {
			square += e.Value() * e.Value()
			likes += int32(min(1, max(0, e.Score())))
			if opposite.Vectors[e.ID()].Get(uint32(id)) != e.Score() {
				return fmt.Errorf("the sides disagree on %d and %d", id, e.ID())
			}
		}
		if !slices.IsSorted(entries) || len(entries) != v.Len() || square != side.Squares[id] || likes != side.Counts[id].Likes {
			return fmt.Errorf("vector %d has length %d, square %v and %+v: %v", id, v.Len(), side.Squares[id], side.Counts[id], entries)
		}
		var zero T
		if found, ok := keys.IDs[keys.ByID[id]]; v.Len() > 0 && (!ok || int(found) != id) || v.Len() == 0 && keys.ByID[id] != zero {
			return fmt.Errorf("the key of %d is %v, which leads to %d", id, keys.ByID[id], found)
		}
		live += min(1, len(entries))
		ratings -= len(entries)
	}
	if live != len(keys.IDs) || live != side.Live || ratings != 0 {
		return fmt.Errorf("%d live of %d, %d ids, %d ratings missing", live, len(keys.ByID), len(keys.IDs), ratings)
	}
	return nil
}

func check[U, S comparable](m *Model[U, S]) error {
	st := m.store()
	return cmp.Or(checkSide(&st.Users, &st.Songs, st.UserKeys, st.Ratings), checkSide(&st.Songs, &st.Users, st.SongKeys, st.Ratings))
}

func same[T any](t rapid.TB, what string, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-8), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		config := Config{
			Metric(rapid.IntRange(0, 1).Draw(t, "metric")), Basis(rapid.IntRange(0, 2).Draw(t, "basis")),
			rapid.IntRange(1, 6).Draw(t, "users"), rapid.IntRange(1, 6).Draw(t, "songs"),
		}
		m, b := testkit.Must(New[int, int](config)), &textbook{Config: config, scores: map[[2]int]Score{}}
		id := rapid.IntRange(0, 11)
		t.Repeat(map[string]func(*rapid.T){
			"rate": func(t *rapid.T) {
				r := testkit.Rand(rapid.Uint64().Draw(t, "seed"))
				for range rapid.IntRange(1, 30).Draw(t, "n") {
					user, song, score := r.IntN(12), r.IntN(1+r.IntN(12)), Score(r.IntN(7)-1)
					prev := testkit.Must(m.Rate(user, song, score))
					if float64(prev) != b.score(user, song) || m.Score(user, song) != score {
						t.Fatalf("Rate(%d, %d, %d) = %d", user, song, score, prev)
					}
					b.rate(user, song, score)
				}
			},
			"delete": func(t *rapid.T) {
				user := id.Draw(t, "user")
				same(t, "DeleteUser", slices.Contains(b.users, user), m.DeleteUser(user))
				for song := range 12 {
					b.rate(user, song, Unheard)
				}
			},
			"churn": func(*rapid.T) { // uses up ids until both sides renumber
				for range 50 {
					testkit.Must(m.Rate(-1, -1, Loved))
					m.DeleteUser(-1)
				}
			},
			"clone": func(*rapid.T) {
				original := m
				m = testkit.Moved(m.Clone())
				original.DeleteUser(0)
			},
			"similar": func(t *rapid.T) {
				x, y, k := id.Draw(t, "x"), id.Draw(t, "y"), id.Draw(t, "k")
				same(t, "SimilarUsers", nearestOf(x, b.users, b.user, k, sharing), m.SimilarUsers(x, k))
				same(t, "SimilarSongs", nearestOf(x, b.songs, b.song, k, sharing), m.SimilarSongs(x, k))
				d, ok := m.UserDistance(x, y)
				same(t, "known users", slices.Contains(b.users, x) && slices.Contains(b.users, y), ok)
				if ok {
					same(t, "UserDistance", euclid(b.user(x), b.user(y)), d)
				}
				d, ok = m.SongDistance(x, y)
				same(t, "known songs", slices.Contains(b.songs, x) && slices.Contains(b.songs, y), ok)
				if ok {
					same(t, "SongDistance", euclid(b.song(x), b.song(y)), d)
				}
			},
			"recommend": func(t *rapid.T) {
				user := id.Draw(t, "user")
				want := b.recommend(user)
				same(t, "Recommend", want, m.Recommend(user, math.MaxInt, nil))
				for _, p := range want {
					same(t, "the sum of the reasons", p.Value, total(m.Explain(user, p.Song)))
				}
				want = slices.DeleteFunc(want, func(p Pick[int]) bool { return p.Song%3 > 0 })
				same(t, "Recommend with skip", want[:min(2, len(want))], m.Recommend(user, 2, func(song int) bool { return song%3 > 0 }))
			},
			"": func(t *rapid.T) {
				if err := check(m); err != nil {
					t.Fatal(err)
				}
				got, n := map[[2]int]Score{}, 0
				for r := range m.All() {
					got[[2]int{r.User, r.Song}] = r.Score
					n++
				}
				if !maps.Equal(got, b.scores) || n != len(got) || n != m.Len() {
					t.Fatalf("All yields %d ratings: %v, want %v", n, got, b.scores)
				}
			},
		})
	})
}

func total(users, songs []Reason[int]) (sum float64) {
	for _, r := range slices.Concat(users, songs) {
		sum += r.Value
	}
	return sum
}
