package recommend

import (
	"cmp"
	"slices"

	"github.com/marrow/marrow/recommend/internal/rank"
)

// A Pick is a recommended song. Values compare only within one call.
type Pick[S comparable] struct {
	Song  S
	Value float64
}

// A Reason is one vote behind a pick.
type Reason[T comparable] struct {
	// ID is a user who is Distance from the one asking and gave the pick Score,
	// or a song that is Distance from the pick and got Score from the one asking.
	ID       T
	Distance float64
	Score    Score
	// Value is this vote's share of the pick's value. It is negative for a skip.
	Value float64
}

// Recommend returns up to n songs that the user has not scored and somebody has
// liked, best first. A user without ratings gets none. If skip is not nil, songs
// for which it returns true are left out; it may call the model.
func (m *Model[U, S]) Recommend(user U, n int, skip func(S) bool) []Pick[S] {
	best := func(k int) (picks []Pick[S]) {
		m.elect(user, nil, func(e *election) {
			for _, c := range e.winners(k) {
				picks = append(picks, Pick[S]{m.store().SongKeys.ByID[c.ID], c.Key})
			}
		})
		return picks
	}
	return rank.Unskipped(n, best, func(p Pick[S]) S { return p.Song }, skip)
}

// Explain returns the votes for and against recommending the song to the user,
// strongest in favour first: those of similar users, and those of the user's own
// songs. Their values add up to that of the [Pick]. A song that the user has
// scored, or that nobody has liked, has no votes.
func (m *Model[U, S]) Explain(user U, song S) (users []Reason[U], songs []Reason[S]) {
	m.elect(user, &song, func(e *election) {
		if e.watched != noSong && e.eligible(e.watched) {
			users = reasons(&e.fromUsers, m.store().UserKeys.ByID)
			songs = reasons(&e.fromSongs, m.store().SongKeys.ByID)
		}
	})
	return users, songs
}

func reasons[T comparable](t *tally, keys []T) (out []Reason[T]) {
	slices.SortFunc(t.watched, func(a, b vote) int {
		return cmp.Or(cmp.Compare(b.value, a.value), cmp.Compare(a.voter, b.voter))
	})
	for _, v := range t.watched {
		out = append(out, Reason[T]{keys[v.voter], v.distance, v.score, v.value / t.scale})
	}
	return out
}
