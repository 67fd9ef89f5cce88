//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/feed"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/internal/testkit"
)

func (c client) post(text string) { c.want(201, "POST /posts", f(`{"text":%q}`, text)) }

// star returns edges from one user to n others, who have ids from first on.
func star(user int64, first, n int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(f("%d %d\n", user, first+i))
	}
	return text.String()
}

func TestFeed(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		me, followed, friend, both, stranger := b.join("me"), a.join("followed"), a.join("friend"), a.join("both"), a.join("stranger")
		me.sees("GET /feed", `{"posts":[]}`)
		followed.post("a") // before the follow
		me.want(204, "PUT /following/2")
		me.want(204, "PUT /following/4")
		stranger.want(204, "PUT /following/1")
		befriendBoth(me, friend)
		befriendBoth(me, both)
		friend.post("b")
		both.post("c")
		s.pass(2 * time.Hour)
		followed.post("e")
		s.pass(-time.Hour) // time orders a feed, not id
		friend.post("d")
		stranger.post("x")
		me.post("y")
		for _, limit := range []int{1, 2, 50} {
			same(t, "the feed", me.posts("GET /feed", limit), "edcba")
		}
		same(t, "an hour", me.posts("GET /feed", 2, "since=2026-03-01T13:00:00Z&until=2026-03-01T14:00:00Z"), "d")
		same(t, "queries", b.reads(func() { me.want(200, "GET /feed") }), 1)

		friend.want(204, "DELETE /posts/2")
		me.want(204, "DELETE /following/4")
		same(t, "after a delete and an unfollow of a friend", me.posts("GET /feed", 2), "edca")
		both.want(204, "DELETE /friends/1")
		followed.want(204, "PUT /blocks/1")
		same(t, "after an unfriend and a block", me.posts("GET /feed", 2), "d")
		friend.want(204, "DELETE /me", confirmed)
		same(t, "in the end", me.posts("GET /feed", 2), "")
	})
}

func TestFeedOfAuthorsWhoArePulled(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		me, famous, prolific, plain := a.join("me"), a.join("famous"), a.join("prolific"), a.join("plain")
		me.want(204, "PUT /following/2")
		me.want(204, "PUT /following/4")
		famous.post("a")
		s.mustImport(star(famous.id, 100, feed.MaxPushedReaders))
		a.exec(f(`INSERT INTO posts (owner, body, created) WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			SELECT 3, '', i FROM n`, feed.MaxPushedPosts))
		befriendBoth(me, prolific)
		for i, author := range []client{plain, famous, famous, famous, prolific, plain, famous} {
			author.post(string(rune('b' + i)))
		}
		same(t, "rows, for a, b and g", a.count("feed"), 3)
		const recent = "since=2026-01-01T00:00:00Z"
		for _, limit := range []int{1, 2, 50} {
			same(t, "the feed", me.posts("GET /feed", limit, recent), "hgfedcba")
		}
		same(t, "a friend's feed", a.logInAs(100).posts("GET /feed", 2), "hedca")
		same(t, "queries", a.reads(func() { me.want(200, "GET /feed") }), 1)

		famous.want(204, "PUT /blocks/1")
		me.want(204, "DELETE /friends/3")
		same(t, "after a block and an unfriend", me.posts("GET /feed", 2), "gb")
	})
}

// suggestions follows the cursor to the end.
func (c client) suggestions(limit int) []friends.Suggestion {
	c.tb.Helper()
	all := []friends.Suggestion{}
	cursor := ""
	for {
		page := parse[struct {
			Suggestions []friends.Suggestion
			Next        string
		}](c.tb, c.want(200, f("GET /suggestions?limit=%d&cursor=%s", limit, cursor)))
		all = append(all, page.Suggestions...)
		cursor = page.Next
		if cursor == "" {
			return all
		}
	}
}

func TestSuggestionsAreWorkedOutAhead(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		me, gone := a.join("me"), a.join("gone")
		s.mustImport("1 10\n1 11\n1 12\n10 11\n10 20\n10 21\n11 21\n12 21\n11 22\n12 22\n12 2\n")
		a.runJobs()
		me.at(b).want(200, "GET /users/1") // caches the session and the blocks
		for range 2 {
			check(t, a.Friends.Precompute(t.Context()))
		}
		want := []friends.Suggestion{{ID: 21, Mutual: 3}, {ID: 22, Mutual: 2}, {ID: 2, Mutual: 1}, {ID: 20, Mutual: 1}}
		same(t, "queries", b.reads(func() { same(t, "suggestions", me.at(b).suggestions(1), want) }), 0)

		gone.want(204, "DELETE /me", confirmed)
		same(t, "queries once stale", b.reads(func() { same(t, "suggestions", me.at(b).suggestions(2), slices.Delete(want, 2, 3)) }), 1)
	})
}

func TestFriendOfThousandsCountsForNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		me, hub, last := a.join("me"), a.join("hub"), a.join("last")
		s.mustImport(star(hub.id, 100, friends.MaxCounted-1) + "1 2\n")
		a.runJobs()
		same(t, "at the limit", len(me.suggestions(1000)), 1000)
		befriendBoth(hub, last)
		same(t, "past it", len(me.suggestions(1000)), 0)
		last.want(204, "DELETE /me", confirmed)
		same(t, "at it again", len(me.suggestions(1000)), 1000)
	})
}

// BenchmarkFeed has a reader follow 200 authors with 100 posts each, and 20 who
// are pulled and have 5,000 each. The first of those has a million followers.
func BenchmarkFeed(b *testing.B) {
	followers, scale := testkit.Size(1_000_000, 2000), testkit.Size(100, 2)
	for _, setUp := range setUps[:2] {
		b.Run("db="+setUp, func(b *testing.B) {
			s := newSite(b, setUp)
			a := s.start()
			upTo := func(n int) string {
				return f("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) ", n)
			}
			a.exec(`INSERT INTO users (id, username, username_fold, created) `+upTo(followers+1)+`SELECT i, '', CAST(i AS TEXT), 0 FROM n`,
				`INSERT INTO follows SELECT id, 1 FROM users WHERE id > 1`,
				`INSERT INTO posts (owner, body, created) `+upTo(200*scale)+`SELECT 21 + i % 200, 'pushed', 5 * i FROM n`,
				`INSERT INTO posts (owner, body, created) `+upTo(1000*scale)+`SELECT 1 + i % 20, 'pulled', i FROM n`,
				`INSERT INTO pulled_authors SELECT id FROM users WHERE id <= 20`,
				`ANALYZE`)
			reader, famous := a.logInAs(1000), a.logInAs(1)
			for id := 2; id <= 220; id++ {
				reader.want(204, f("PUT /following/%d", id))
			}
			b.Run("op=read", func(b *testing.B) {
				for b.Loop() {
					reader.want(200, "GET /feed")
				}
			})
			b.Run("op=post", func(b *testing.B) {
				for b.Loop() {
					famous.post("hello")
				}
			})
		})
	}
}
