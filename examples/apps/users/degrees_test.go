//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/examples/apps/users/internal/edges"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/internal/testkit"
)

// degrees asks ten targets at a time, and fails if that takes over five queries.
func (c client) degrees(in *instance, from int64, targets []int64) map[int64]string {
	c.tb.Helper()
	all := map[int64]string{}
	for batch := range slices.Chunk(targets, 10) {
		route := f("GET /users/%d/degrees?to=%s", from, strings.ReplaceAll(strings.Trim(f("%d", batch), "[]"), " ", ","))
		queries := in.reads(func() {
			for id, d := range parse[struct{ Degrees map[int64]json.RawMessage }](c.tb, c.want(200, route)).Degrees {
				all[id] = string(d)
			}
		})
		if queries > 5 {
			c.tb.Fatalf("%s took %d queries", route, queries)
		}
	}
	return all
}

func TestDegreesAgainstBreadthFirstSearch(t *testing.T) {
	const users = 60
	friendsOf, random := map[int64][]int64{}, testkit.Rand(2)
	var file strings.Builder
	for range 80 {
		a, b := random.Int64N(users), random.Int64N(1+random.Int64N(users)) // low ids are hubs
		if a != b {
			friendsOf[a], friendsOf[b] = append(friendsOf[a], b), append(friendsOf[b], a)
			file.WriteString(f("%d %d\n", a, b))
		}
	}
	everywhere(t, func(t *testing.T, s *site) {
		s.mustImport(file.String())
		a := s.start()
		loner := a.join("loner")
		everyone := append(slices.Sorted(maps.Keys(friendsOf)), loner.id)
		for i, from := range everyone {
			distance := map[int64]int{from: 0}
			for queue := []int64{from}; len(queue) > 0; queue = queue[1:] {
				for _, id := range friendsOf[queue[0]] {
					if _, seen := distance[id]; !seen {
						distance[id], queue = distance[queue[0]]+1, append(queue, id)
					}
				}
			}
			targets, want := slices.Delete(slices.Clone(everyone), i, i+1), map[int64]string{}
			for _, id := range targets {
				want[id] = `"more"`
				if distance[id] >= 1 && distance[id] <= 3 {
					want[id] = f("%d", distance[id])
				}
			}
			same(t, f("degrees from %d", from), loner.degrees(a, from, targets), want)
		}
	})
}

// The graph is SNAP's ego-Facebook (McAuley and Leskovec, 2012).
func TestEgoFacebook(t *testing.T) {
	text, err := os.ReadFile(testkit.Data(t, "friends/ego-facebook.txt"))
	check(t, err)
	if testing.Short() {
		t.Skip("imports 88,234 friendships for each set-up")
	}
	everywhere(t, func(t *testing.T, s *site) {
		same(t, "the report", s.mustImport(string(text)),
			"added 4039 users and 88234 friendships; passed over 0 repeated, 0 self, 0 existing and 0 blocked\n")
		a := s.start()
		ada := a.join("ada")
		same(t, "friends of 107", len(ada.ids("GET /users/107/friends", 1000)), 1045)

		var targets []int64
		for id := range int64(4038) {
			targets = append(targets, id+1)
		}
		at := map[string][]int64{}
		for id, d := range ada.degrees(a, 0, targets) {
			at[d] = append(at[d], id)
		}
		same(t, "users at 1, 2, 3 and more", []int{len(at["1"]), len(at["2"]), len(at["3"]), len(at[`"more"`])}, []int{347, 1171, 1742, 519 + 117 + 142})

		for user, want := range map[int64][][2]int64{
			0:    {{348, 4}, {414, 3}, {1684, 3}, {428, 2}, {549, 2}},
			107:  {{513, 19}, {400, 18}, {559, 18}, {373, 17}, {492, 17}},
			1000: {{1366, 9}, {1141, 8}, {1236, 8}, {1709, 8}, {1090, 7}},
		} {
			candidates := at["2"] // for user 0, all who have a mutual friend
			if user != 0 {
				candidates = []int64{want[0][0], want[1][0], want[2][0], want[3][0], want[4][0]}
			}
			var got [][2]int64
			for _, id := range candidates {
				got = append(got, [2]int64{id, int64(*parse[friends.Page](t, ada.want(200, f("GET /users/%d/mutual/%d", user, id))).Total)})
			}
			slices.SortFunc(got, func(x, y [2]int64) int { return cmp.Or(cmp.Compare(y[1], x[1]), cmp.Compare(x[0], y[0])) })
			same(t, f("most mutual friends with %d", user), got[:5], want)
			var suggested [][2]int64
			for _, s := range a.logInAs(user).suggestions(1000)[:5] {
				suggested = append(suggested, [2]int64{s.ID, s.Mutual})
			}
			same(t, f("suggestions for %d", user), suggested, want)
		}
	})
}

// BenchmarkDegrees searches from a user with 100,000 friends to ten with 5,000
// each. Those friends have 20 more among their own side, and all must be read:
// only two targets are as near as 3.
func BenchmarkDegrees(b *testing.B) {
	near := int64(testkit.Size(100_000, 200))
	each := near / 20
	const first = 11 // after the user, 0, and the targets
	random := testkit.Rand(3)
	var all []edges.Edge
	for i := range near + 10*each {
		owner, side, size := int64(0), int64(first), near
		if i >= near {
			owner, side, size = 1+(i-near)/each, first+near, 10*each
		}
		all = append(all, edges.Edge{A: owner, B: first + i})
		for range 10 {
			all = append(all, edges.Edge{A: first + i, B: side + random.Int64N(size)})
		}
	}
	all = append(all, edges.Edge{A: first, B: first + near}, edges.Edge{A: first + near - 1, B: first + near + 10*each - 1})
	var file strings.Builder
	for _, e := range all {
		file.WriteString(f("%d %d\n", e.A, e.B))
	}
	targets, want := []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, map[int64]string{1: "3", 10: "3"}
	for _, id := range targets[1:9] {
		want[id] = `"more"`
	}
	for _, setUp := range setUps[:2] {
		b.Run("db="+setUp, func(b *testing.B) {
			s := newSite(b, setUp)
			s.mustImport(file.String())
			a := s.start()
			ada := a.join("ada")
			for b.Loop() {
				same(b, "degrees", ada.degrees(a, 0, targets), want)
			}
		})
	}
}
