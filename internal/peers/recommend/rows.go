// Package recommend compares marrow's neighbour search with a plain inverted
// index and heap.
package recommend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
)

const (
	neighbors     = 50
	lastFMRatings = 74_294
)

// Rows lists the comparisons.
var Rows = []measure.Row{{
	Package: "recommend", Work: "each user's 50 nearest, two cores against one; " + source(), Peer: "inverted index, one core",
	Size: lastFMRatings, Other: lastFMRatings / 10, Ours: model, Theirs: invertedIndex,
}}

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
		if all = append(all, r); len(all) == n {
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
	return measure.Timed(users, func() int {
		var found [2]int
		var workers sync.WaitGroup
		for first := range found {
			workers.Go(func() {
				total := 0
				for u := first; u < users; u += len(found) {
					total += len(m.SimilarUsers(int32(u), neighbors))
				}
				found[first] = total
			})
		}
		workers.Wait()
		return found[0] + found[1]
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
