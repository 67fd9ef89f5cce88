// Package recommend compares marrow's neighbour search with a plain inverted
// index and heap, and package factors with itself and with the model.
package recommend

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
)

const (
	neighbors     = 50
	lastFMRatings = 74_294
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "recommend", Work: "each user's 50 nearest; " + source(), Peer: "inverted index",
		Size: lastFMRatings, Other: lastFMRatings / 10, Ours: model, Theirs: invertedIndex, Agree: sameNeighbors,
	},
	{
		Package: "factors", Work: "train, per rating and round, one core; " + source(), Peer: "its own Go twin",
		Size: lastFMRatings, Rounds: 3, Ours: training(1, isa.Best, fewRounds), Theirs: training(1, isa.Portable, fewRounds), Agree: twinAgrees,
	},
	{
		Package: "factors", Work: "train, per rating and round, two cores; " + source(), Peer: "itself on one core",
		Size: lastFMRatings, Rounds: 3, Ours: training(2, isa.Best, allRounds), Theirs: training(1, isa.Best, allRounds), Agree: coresAgree,
	},
	{
		Package: "factors", Work: "ten picks for a user; " + source(), Peer: "recommend.Model",
		Size: lastFMRatings, Vector: true, Ours: picksByFactors, Theirs: picksByModel, Agree: picksOverlap,
	},
}

func source() string {
	if os.Getenv("MARROW_DATA") == "" {
		return "74k made-up ratings"
	}
	return "Last.fm"
}

// ratings returns the first n ratings, with users and songs numbered from 0, and
// the number of users.
func ratings(n int) (all []testkit.Rating, users int) {
	dir := os.Getenv("MARROW_DATA")
	if dir == "" {
		all = testkit.Ratings(n)
		return all, int(all[n-1].User) + 1
	}
	ids := map[int32]int32{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(filepath.Join(dir, "lastfm", "train.tsv"))))) {
		var r testkit.Rating
		testkit.Must(fmt.Sscan(line, &r.User, &r.Song, &r.Score))
		if _, seen := ids[r.User]; !seen {
			ids[r.User] = int32(len(ids))
		}
		r.User = ids[r.User]
		all = append(all, r)
		if len(all) == n {
			break
		}
	}
	return all, len(ids)
}

func load(all []testkit.Rating) *recommend.Model[int32, int32] {
	m := new(recommend.Model[int32, int32])
	for _, r := range all {
		testkit.Must(m.Rate(r.User, r.Song, recommend.Score(r.Score)))
	}
	return m
}

func model(n int) measure.Round {
	all, users := ratings(n)
	m := load(all)
	return measure.Timed(users, func() (total int) {
		for u := range users {
			total += len(m.SimilarUsers(int32(u), neighbors))
		}
		return total
	})
}

func invertedIndex(n int) measure.Round {
	all, users := ratings(n)
	x := newIndex(all, users)
	return measure.Timed(users, func() (total int) {
		for u := range users {
			total += len(x.nearest(int32(u)))
		}
		return total
	})
}

// sameNeighbors compares distances, since the sides break ties in different ways.
func sameNeighbors(n int) error {
	all, users := ratings(n)
	m, x := load(all), newIndex(all, users)
	same := func(a recommend.Neighbor[int32], b weighted) bool { return math.Abs(a.Distance-b.value) < 1e-6 }
	for u := range int32(users) {
		if ours, theirs := m.SimilarUsers(u, neighbors), x.nearest(u); !slices.EqualFunc(ours, theirs, same) {
			return fmt.Errorf("user %d: %v, but the index finds %v", u, ours, theirs)
		}
	}
	return nil
}
